import numpy as np
import pytest
import pyvips
import spots
import tifffile

from foveal.sources import decode, open_scene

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


@pytest.fixture(params=["in memory", "by window"])
def saved(request, tmp_path, monkeypatch):
    if request.param == "by window":
        monkeypatch.setattr(decode, "MOST_HELD_TILED", 0)
        monkeypatch.setenv("FOVEAL_CACHE", str(tmp_path / "cache"))

    def saved(samples):
        kind = "rgb" if samples.ndim == 3 else "minisblack"
        tifffile.imwrite(tmp_path / "a.tif", samples, tile=(128, 128), photometric=kind)
        return tmp_path / "a.tif"

    return saved


@pytest.mark.parametrize(
    ("fill", "kind"),
    [(-10000, "i2"), (-32767, "i2"), (-99999, "i4"), (-9999, "f4"), (-3.4e38, "f4"), (1e36, "f8")],
)
@pytest.mark.parametrize("place", [np.s_[:, 240:], np.s_[40:280, 250:470]])
def test_untagged_fill_is_no_data(saved, fill, kind, place):
    samples = PLAIN.astype(kind) * 16
    samples[place] = fill
    path = saved(samples)
    np.testing.assert_array_equal(pixels(path)[:, :240], PLAIN[:, :240])
    assert open_scene(path).valid((0, 50, 460, 250), (3, 1)).tolist() == [[True, True, False]]


@pytest.mark.parametrize("fill", [0, 1, 65535, 60000])
def test_a_border_leaves_a_thermal_images_contrast(saved, fill):
    thermal = (29000 + 200 * NOISE[..., 0]).astype(np.uint16)
    thermal[50:60, 50:60], thermal[:, 400:] = 30000, fill
    shown = pixels(path := saved(thermal))
    assert (shown[55, 55, 0], shown[100:, :400].max()) == (255, 51)
    assert open_scene(path).valid((320, 0, 480, 320), (2, 1)).tolist() == [[True, False]]


@pytest.mark.parametrize("animal", [(2, 2), (1, 2)])
@pytest.mark.parametrize(
    ("ground", "spread", "hot", "kind"),
    [
        (51500, 270, 52600, "u2"),
        (7000, 100, 12000, "u2"),
        (29000, 100, 65535, "u2"),
        (10, 4, 35, "f4"),
        (-20, 5, 30, "f4"),
    ],
)
def test_small_hot_objects_stand_out_in_a_large_image(saved, ground, spread, hot, kind, animal):
    noise = np.random.default_rng(0).random((1000, 1300))
    thermal = (ground + spread * noise).astype(kind)
    thermal[701:, 901:][: animal[0], : animal[1]] = hot
    shown = open_scene(saved(thermal)).read((801, 601, 1001, 801), (200, 200))
    assert shown[100, 100, 0] > 240
    assert shown[:100].max() < 128


def test_a_plain_background_is_not_fill():
    spotted = np.zeros((200, 200), np.uint16)
    spotted[10:20, 10:20], spotted[50:60, 50:60] = 50000, 60000
    assert pixels(spotted)[[15, 55], [15, 55], 0].tolist() == [195, 233]


def test_the_thermal_samples(data):
    small = pixels(data / "awkward/thermal_small_animals.tif")[..., 0]
    assert (small == 255).sum() == (small >= 128).sum() == 12
    bordered = pixels(path := data / "awkward/thermal_zero_border.tif")[..., 0]
    assert (bordered == 255).sum() == (bordered >= 64).sum() == 432
    assert (~open_scene(path).valid((0, 0, 640, 512), (640, 512))).sum() == 44480
