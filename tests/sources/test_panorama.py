import numpy as np
import pytest
from PIL import Image, PngImagePlugin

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
