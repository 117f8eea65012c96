"""What every retina with a fovea must do, then each one's own equations."""

import blocks
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree
from scipy.spatial.distance import mahalanobis

import foveal
from foveal.errors import UsageError
from foveal.geometry import boxes
from foveal.retinas import receptive
from foveal.retinas.named import FIXATING, fixating_retina
from foveal.retinas.tessellated import cortical
from foveal.sources.array import ArrayScene

every_retina = pytest.mark.parametrize("name", FIXATING)


def noise(width, height, grain=3):
    coarse = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    return np.ascontiguousarray(coarse.repeat(grain, 0).repeat(grain, 1)[:height, :width])


@every_retina
@pytest.mark.parametrize("size", [(1, 1), (3, 200), (97, 61), (900, 500)])
def test_a_flat_image_stays_flat_at_any_size_and_fixation(name, size):
    retina = fixating_retina(name, size, input_size=160)
    scene = ArrayScene(np.full((size[1], size[0], 3), (200, 100, 7), np.uint8))
    for point in [(0, 0), size, np.divide(size, 3)]:
        gaze = retina.gaze(point)
        view = retina.render(scene, gaze)
        assert view.dtype == np.uint8 and view.shape == (*gaze.view_size[::-1], 3)
        assert np.abs(view - np.array([200, 100, 7])).max() <= 1


@every_retina
@pytest.mark.parametrize("field", ["", ":field=200x150"])
def test_a_box_in_the_view_maps_back_onto_its_object(name, field):
    pixels, xyxy, _ = blocks.picture(1, count=1)
    retina = fixating_retina(name + field, blocks.SIZE, input_size=400)
    gaze = retina.gaze(boxes.centres(xyxy)[0] + (12, -5))
    found = blocks.detect(retina.render(ArrayScene(pixels), gaze))
    assert boxes.iou(retina.to_scene(gaze, found.xyxy), xyxy).item() > 0.85


@every_retina
def test_resolution_falls_with_distance_as_the_detail_does(name):
    retina = fixating_retina(name, (640, 480))
    gaze = retina.gaze((40, 240))
    points = np.array([[40, 240], [140, 240], [300, 240], [600, 240.0]])
    (resolution,) = retina.resolution([gaze], points)
    assert 0.9 < resolution[0] <= 1.01 and (np.diff(resolution) < 0).all()
    view = retina.render(ArrayScene(noise(640, 480, grain=1)), gaze).astype(float)
    row = len(view) // 2
    assert view[row - 9 : row + 9, 25:55].std() > 1.1 * view[row - 9 : row + 9, -40:-10].std()


@every_retina
def test_a_second_scene_is_not_shown_the_first(name):
    retina = fixating_retina(name, (64, 48), input_size=None)
    gaze = retina.gaze((9, 9))
    retina.render(ArrayScene(noise(64, 48)), gaze)
    assert not retina.render(ArrayScene(np.zeros((48, 64, 3), np.uint8)), gaze).any()


def test_a_scene_of_another_size_is_refused():
    retina = fixating_retina("laplacian", (64, 48))
    with pytest.raises(UsageError, match="for a scene of"):
        retina.render(ArrayScene(noise(48, 64)), retina.gaze((9, 9)))


@pytest.mark.parametrize(
    ("levels", "sigma", "fovea"), [(5, 1, (30, 30)), (3, 1.5, (50, 12)), (1, 1, (8, 8))]
)
def test_laplacian_foveation_is_the_formula(levels, sigma, fovea):
    image, (u, v) = noise(203, 151, grain=7), (31, 120)
    blurs = [0, *(sigma * 2**k for k in range(levels))]
    stack = [gaussian_filter(image.astype(float), (blur, blur, 0)) for blur in blurs]
    y, x = np.mgrid[:151, :203]
    squared = (((x - u) / fovea[0]) ** 2 + ((y - v) / fovea[1]) ** 2)[..., None]
    bands = (np.exp(-squared / 2 / 4**k) * (stack[k] - stack[k + 1]) for k in range(levels))
    view = foveal.foveate(image, (u, v), levels=levels, sigma=sigma, fovea=fovea)
    error = np.abs(view - stack[-1] - sum(bands))
    assert error.max() < 3 and error.mean() < 0.45


def test_distance_is_mahalanobis_in_pixels_of_the_frame():
    retina = fixating_retina("laplacian:fovea=40x20", (1280, 960))
    (distance,) = retina.distance([retina.gaze((100, 200))], np.array([[500.0, 80]]))
    inverse = np.diag([1 / 40**2, 1 / 20**2])
    assert distance == pytest.approx([mahalanobis([50, 100], [250, 40], inverse)])


def test_turning_or_scaling_the_image_shifts_its_log_polar_cortex():
    y, x = np.mgrid[:201, :201] - 100

    def cortex(scale, turn):
        wave = np.sin(3 * np.log(np.hypot(x, y) / scale + 1e-3) + 2 * (np.arctan2(y, x) - turn))
        image = np.dstack([128 + 100 * wave] * 3).astype(np.uint8)
        return foveal.foveate(image, (100, 100), retina="log-polar", cortex=True).astype(int)

    step = fixating_retina("log-polar", (201, 201)).step
    plain, moved = cortex(1, 0), cortex(np.exp(10 * step), 20 * step)
    assert np.abs(np.roll(plain, (10, 20), (0, 1)) - moved)[100:150].max() < 6


def test_tessellated_nodes_lie_as_far_apart_as_their_acuity_says():
    retina = fixating_retina("tessellated:spacing=2", (320, 240))
    gaps = KDTree(retina.nodes).query(retina.nodes[:-200], 2)[0][:, 1]
    ratio = gaps * retina.acuity(np.hypot(*retina.nodes[:-200].T) / 30)
    assert ratio.min() > 0.85 and ratio.max() < 1.15


def test_a_receptive_field_is_a_gaussian_blur_read_at_its_centre():
    image = noise(60, 50)
    (value,) = receptive.sample(image, np.array([[30.0, 20]]), np.array([[4.0, 2]]))
    blurred = gaussian_filter(image.astype(float), (2, 4, 0), truncate=receptive.REACH)
    assert value == pytest.approx(blurred[20, 30], abs=0.01)


def test_cortical_coordinates_are_those_printed():
    x, y = offsets = np.random.default_rng(0).normal(0, 50, (2, 99))
    left = np.arctan2(y, x - 9) - np.sign(np.arctan2(y, x - 9)) * np.pi
    radius, angle = cortical(offsets.T, 9)
    assert radius == pytest.approx(np.where(x > 0, np.hypot(x + 9, y), -np.hypot(x - 9, y)))
    assert angle == pytest.approx(np.where(x > 0, np.arctan2(y, x + 9), left))


def test_each_half_of_the_cortex_shows_its_half_of_the_field():
    image = np.zeros((120, 160, 3), np.uint8)
    image[:, :80, 0] = image[:, 80:, 2] = 255
    left, right = np.hsplit(foveal.foveate(image, retina="tessellated", cortex=True), 2)
    assert left[..., 0].sum() > 20 * left[..., 2].sum()
    assert right[..., 2].sum() > 20 * right[..., 0].sum()


@pytest.mark.parametrize("size", [(640, 480), (200, 100), (3840, 2160)])
def test_the_compact_view_is_smaller_and_its_warp_is_undone(size):
    retina = fixating_retina("compact", size)
    gaze = retina.gaze(np.multiply(size, (0.2, 0.7)))
    assert np.prod(gaze.view_size) < 0.37 * np.prod(size) and max(gaze.view_size) <= 640
    xyxy = np.random.default_rng(0).random((20, 4)) * (size * 2)
    assert retina.to_scene(gaze, retina.to_view(gaze, xyxy)) == pytest.approx(xyxy)
    small = boxes.from_centres(xyxy[:, :2], np.full(2, 1e-3))
    measured = boxes.sizes(retina.to_view(gaze, small)) / 1e-3
    assert retina.resolution([gaze], xyxy[:, :2])[0] == pytest.approx(measured, rel=0.02)


@pytest.mark.parametrize("size, shrink", [((90, 70), 0.6), ((301, 9), 0.1), ((2, 1), 0.6)])
def test_a_compact_pixel_is_the_mean_of_what_falls_in_it(size, shrink):
    image, retina = noise(*size), fixating_retina("compact", size, shrink=shrink, fovea=9)
    gaze = retina.gaze(np.multiply(size, (0.3, 0.9)))
    picks = []
    for axis, length in enumerate(gaze.view_size):
        fine = np.outer((np.arange(200 * length) + 0.5) / 200, np.ones(4))
        sources = retina.to_scene(gaze, fine)[:, axis].astype(int).reshape(length, 200)
        picks.append([np.bincount(row, minlength=size[axis]) / 200 for row in sources])
    wanted = np.einsum("ux,vy,yxc->vuc", *picks, image, optimize=True)
    assert foveal.foveate(image, gaze.fixation, retina="compact", shrink=shrink, fovea=9) == (
        pytest.approx(wanted, abs=3)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixation": (65, 5)}, "outside the image"),
        ({"fixation": (np.nan, 5)}, "outside the image"),
        ({"retina": "laplace"}, "Did you mean 'laplacian'"),
        ({"retina": "laplacian:level=3"}, "Did you mean 'levels'"),
        ({"retina": "compact", "levels": 3}, "Unknown setting"),
        ({"retina": "laplacian:levels=many"}, "can't be 'many'"),
        ({"retina": "laplacian:field=0"}, "field"),
        ({"retina": "compact:shrink=2"}, "shrink"),
        ({"retina": "tessellated:spacing=0"}, "spacing"),
        ({"levels": 0}, "levels"),
        ({"fovea": (30, -1)}, "fovea"),
        ({"fovea": 1e9}, "fovea"),
        ({"fovea": "wide"}, "fovea is one number or two"),
        ({"field": (9, 9, 9)}, "field is one number or two"),
        ({"fixation": (1, 2, 3)}, "x and y"),
        ({"cortex": True}, "cortical image"),
    ],
)
def test_a_wrong_setting_is_refused(options, message):
    with pytest.raises(UsageError, match=message):
        foveal.foveate(noise(64, 48), **options)


def test_one_number_gives_a_square_field():
    image = noise(64, 48)
    assert (foveal.foveate(image, field=20, fovea=1e4) == image[14:34, 22:42]).all()


@pytest.mark.parametrize("name", ["log-polar", "tessellated"])
def test_a_retina_too_large_for_memory_is_refused(name):
    with pytest.raises(UsageError, match="That retina has over"):
        fixating_retina(name, (3840, 2160), fovea=2000, input_size=None)


def test_painting_gives_each_pixel_the_weighted_mean_of_the_fields_over_it():
    values = np.float32([[200, 0, 10], [0, 100, 250]])
    centres, sigmas = np.array([[2.0, 3], [6, 4]]), np.array([[3.0, 2], [2.5, 4]])
    points = np.dstack(np.meshgrid(range(9), range(7)))[:, :, None]
    weights = np.exp(-0.5 * (((points - centres) / sigmas) ** 2).sum(axis=-1))
    expected = weights @ values / weights.sum(axis=-1, keepdims=True)
    assert receptive.paint(values, centres, sigmas, (9, 7)) == pytest.approx(expected, abs=0.501)
