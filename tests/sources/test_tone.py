import numpy as np
import pytest
import pyvips
import spots
import tifffile

from foveal.sources import open_scene

PLAIN = spots.picture()[::2, ::2]
NOISE = np.random.default_rng(0).random(PLAIN.shape)


def pixels(source):
    scene = open_scene(source)
    return scene.read((0, 0, *scene.size), scene.size).astype(int)


@pytest.mark.parametrize("brightness", [1, 0.3])
@pytest.mark.parametrize(
    ("factor", "kind"),
    [(f, "u2") for f in (1, 4, 16, 4095 / 255, 256, 257)]
    + [(257, ">u2"), (16, "i2"), (1, "i4"), (1 / 255, "f4"), (1 / 255, "f8"), (1, "f4")],
)
def test_widened_data_comes_back_exactly(tmp_path, factor, kind, brightness):
    plain = (PLAIN * brightness).astype(np.uint8)
    wide = (plain * float(factor)).astype(kind)
    tifffile.imwrite(tmp_path / "a.tif", wide, photometric="rgb")
    np.testing.assert_array_equal(pixels(wide), plain)
    np.testing.assert_array_equal(pixels(tmp_path / "a.tif"), plain)


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_deep_data_is_scaled_by_its_own_depth(tmp_path, bits):
    deep = ((PLAIN + NOISE) * 2 ** (bits - 8)).astype(np.uint16)
    deep[5, 5], deep[9, 9] = 65535, 60000  # hot pixels
    pyvips.Image.new_from_array(deep, interpretation="rgb16").pngsave(tmp_path / "a", compression=0)
    assert np.abs(pixels(tmp_path / "a") - PLAIN)[20:].max() <= 1


@pytest.mark.parametrize(("offset", "gain"), [(29000, 2.3), (-1, 2 / 255), (280, 0.1), (0, 1e-6)])
def test_narrow_and_signed_ranges_keep_their_contrast(offset, gain):
    shown = pixels((offset + gain * (PLAIN + NOISE)).astype(np.float32))
    assert np.ptp(shown) > 200
    assert np.corrcoef(shown.ravel(), PLAIN.ravel())[0, 1] > 0.999


def test_a_small_warm_object_sets_the_top_of_a_thermal_image():
    thermal = (29000 + 20 * NOISE[..., 0]).astype(np.uint16)
    thermal[50:55, 50:55] = 29400
    shown = pixels(thermal)
    assert shown[52, 52, 0] == 255
    assert np.median(shown) < 20


def test_clouds_do_not_leave_the_ground_black():
    ground = (4 * (PLAIN + NOISE)).astype(np.uint16)
    ground[:30] = 15000
    assert pixels(ground)[30:].mean() > 35


def test_a_dark_window_stays_dark():
    deep = (16 * (PLAIN + NOISE)).astype(np.uint16)
    deep[:100, 300:400] = 160
    assert (open_scene(deep).read((300, 0, 400, 100), (50, 50)) == 10).all()


@pytest.mark.parametrize("gap", ["nan", "masked"])
def test_gaps_are_no_data_and_leave_the_scale_alone(gap):
    values = (PLAIN / 255).astype(np.float32)
    values[:, 240:] = np.nan if gap == "nan" else -7777
    values = values if gap == "nan" else np.ma.masked_equal(values, -7777)
    np.testing.assert_array_equal(pixels(values)[:, :240], PLAIN[:, :240])
    assert open_scene(values).valid((0, 0, 480, 320), (2, 1)).tolist() == [[True, False]]
