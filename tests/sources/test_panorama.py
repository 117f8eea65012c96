import globes
import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from scipy.spatial.transform import Rotation

import foveal
from foveal.errors import InputError
from foveal.geometry.sphere import WHOLE
from foveal.sources.panorama import place

SPHERE = {"ProjectionType": "equirectangular"}
CROPPED = SPHERE | {
    **{"FullPanoWidthPixels": 7200, "CroppedAreaLeftPixels": 1800},
    **{"FullPanoHeightPixels": 3600, "CroppedAreaTopPixels": 1200},
    **{"CroppedAreaImageWidthPixels": 4000, "CroppedAreaImageHeightPixels": 1000},
}


def packet(fields, elements=False):
    if elements:
        listed = ">" + "".join(f"<GPano:{k}>{v}</GPano:{k}>" for k, v in fields.items())
    else:
        listed = "".join(f' GPano:{k}="{v}"' for k, v in fields.items()) + ">"
    start = '<x:xmpmeta><rdf:Description xmlns:GPano="http://ns.google.com/photos/1.0/panorama/"'
    return f"{start}{listed}</rdf:Description></x:xmpmeta>".encode()


def placed(path, size, xmp, wanted=None):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", xmp.decode())
    carried = {".png": {"pnginfo": text}, ".tif": {"tiffinfo": {700: xmp}}}
    Image.new("RGB", size).save(path, **carried.get(path.suffix, {"xmp": xmp}))
    return place(path, size, path.name, wanted)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize("elements", [False, True])
def test_gpano_metadata_makes_a_panorama(tmp_path, suffix, elements):
    path = tmp_path / f"a{suffix}"
    assert placed(path, (200, 100), packet(SPHERE, elements)) == WHOLE
    with Image.open(path) as image:
        assert place(image, image.size, "a", None) == WHOLE
    assert place(path, (200, 100), "a", False) is None


def test_a_cropped_panorama_has_its_place_even_if_it_was_shrunk(tmp_path):
    assert placed(tmp_path / "a.jpg", (400, 100), packet(CROPPED)) == (-90, 110, -20, 30)


@pytest.mark.parametrize(
    ("size", "fields"),
    [
        ((200, 100), {}),
        ((200, 100), SPHERE | {"UsePanoramaViewer": "False"}),
        ((200, 100), {"ProjectionType": "cylindrical"}),
        ((150, 100), SPHERE),
        ((150, 100), CROPPED),
        ((400, 100), CROPPED | {"FullPanoWidthPixels": 0}),
        ((400, 100), CROPPED | {"CroppedAreaTopPixels": "nan"}),
    ],
)
def test_other_images_stay_flat(tmp_path, size, fields):
    assert placed(tmp_path / "a.jpg", size, packet(fields)) is None


def test_a_refusal_says_why(tmp_path):
    with pytest.raises(InputError, match=r"a\.jpg can't be a panorama: it is 150×100 px.*2 times"):
        placed(tmp_path / "a.jpg", (150, 100), b"", wanted=True)
    with pytest.raises(InputError, match="cylindrical"):
        placed(tmp_path / "a.jpg", (200, 100), packet({"ProjectionType": "cylindrical"}), True)


def test_a_span_makes_a_strip():
    pixels = np.zeros((100, 600, 3), np.uint8)
    assert place(pixels, (600, 100), "a", None, span=360) == (-180, 180, -30, 30)
    with pytest.raises(InputError, match="360° high"):
        place(pixels, (100, 100), "a", None, span=360)


def tilted_panorama(size, pitch, roll, posts):
    """Upright red posts, 3° by 12°, at each (yaw, pitch), by the Photo Sphere specification.

    There x is right, y forward and z up, and R_X(pitch) R_Y(roll) turns the image into the world.
    """
    across = np.radians((np.arange(size[0]) + 0.5) * 360 / size[0] - 180)
    up = np.radians(90 - (np.arange(size[1])[:, None] + 0.5) * 180 / size[1])
    axes = np.sin(across) * np.cos(up), np.cos(across) * np.cos(up), np.sin(up) + 0 * across
    turn = Rotation.from_euler("XY", [pitch, roll], degrees=True).as_matrix()
    x, y, z = np.tensordot(turn, axes, 1)
    yaws, pitches = np.degrees(np.arctan2(x, y)), np.degrees(np.arcsin(z.clip(-1, 1)))
    masks = [(abs(yaws - a) < 1.5) & (abs(pitches - b) < 6) for a, b in posts]
    pixels = np.full((*size[::-1], 3), 90, np.uint8)
    pixels[np.any(masks, axis=0)] = 255, 0, 0
    return pixels, masks


@pytest.mark.parametrize(
    ("pitch", "roll", "cropped"), [(20, 0, 0), (0, -30, 0), (-25, 40, 0), (0, 180, 0), (12, 15, 1)]
)
def test_a_tilted_panorama_is_seen_level(tmp_path, pitch, roll, cropped):
    posts = [(-60, 5), (10, -8), (75, 12)]
    pixels, masks = tilted_panorama((1440, 720), pitch, roll, posts)
    fields = SPHERE | {"PosePitchDegrees": pitch, "PoseRollDegrees": f"{roll:.1f}"}
    part = np.s_[200:520, 320:1120] if cropped else np.s_[:, :]
    if cropped:
        fields = CROPPED | fields | {"CroppedAreaLeftPixels": 1600, "CroppedAreaTopPixels": 1000}
        fields["CroppedAreaImageHeightPixels"] = 1600
    Image.fromarray(pixels[part]).save(path := tmp_path / "a.jpg", xmp=packet(fields), quality=95)
    result = foveal.explore(path, detector=globes.red_detector, recall=1)
    order = result.objects.angles[:, 0].argsort()
    np.testing.assert_allclose(result.objects.angles[order, :2], posts, atol=0.5)
    np.testing.assert_allclose(result.objects.angles[:, 3], 12, atol=0.5)
    assert result.objects.angles[:, 2].max() < 5  # rolled by 15°, a post would be 6° wide
    for box, mask in zip(result.objects.xyxy[order], masks, strict=True):
        y, x = mask[part].nonzero()
        np.testing.assert_allclose(box, [x.min(), y.min(), x.max() + 1, y.max() + 1], atol=4)
    saved, *_ = result.save(tmp_path, "json,picture,html" if cropped else "json")
    assert foveal.Result.load(saved).method["panorama"][4:] == [pitch, roll]
