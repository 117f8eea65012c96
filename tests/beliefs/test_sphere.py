import numpy as np
import pytest
from globes import SIZE, Globe, apart, direction, strewn

from foveal import Detections, Explorer
from foveal.geometry.cube import Atlas


def watch(globe, poses, **options):
    explorer = Explorer(SIZE, panorama=True, **options)
    for pose in poses:
        gaze = explorer.retina.gaze(pose)
        explorer.tell(gaze, globe.see(gaze))
    return explorer


def test_the_atlas_has_an_inverse():
    rays = np.random.default_rng(0).normal(size=(500, 3))
    rays = np.vstack([rays, [[1, 1, 1], [0, -1, 0], [1, 0, 1], [-1, 0, -1]]])
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    atlas = Atlas(1273.2)
    assert np.allclose(atlas.directions(atlas.points(rays).astype(np.float32)), rays, atol=2e-5)


@pytest.mark.parametrize("pitch", [0, 35, 90])
def test_a_view_covers_its_solid_angle_at_any_latitude(pitch):
    explorer = Explorer((16000, 8000), panorama=True)
    world, view = (
        explorer.retina.world,
        explorer.retina.locate(explorer.retina.gaze((45, pitch, 80))),
    )
    near = [world.faces[index] for index in world.near(view)]
    share = sum(face.area[face.under(view)[0]].sum() for face in near)
    share /= sum(face.area.sum() for face in world.faces)
    # A square pyramid of side a holds 4 asin(sin²(a/2)). Cells at its rim don't count.
    assert share == pytest.approx(np.arcsin(np.sin(np.radians(39.4)) ** 2) / np.pi, rel=0.02)


@pytest.mark.parametrize("place", [(180, 0), (-179, 50), (45, 0), (135, 35.3), (30, 90), (0, -87)])
def test_an_object_is_one_on_the_seam_a_cubes_edge_or_a_pole(place):
    globe = Globe([(*place, 8)])
    rng = np.random.default_rng(0)
    poses = rng.uniform((-12, -12, 40), (12, 12, 90), (6, 3)) + np.array([*place, 0])
    objects = watch(globe, poses).objects
    assert globe.matches(objects)
    assert objects.looks == [tuple(range(6))]


def test_pieces_on_each_side_of_the_seam_are_joined():
    globe = Globe([(180, 20, 16)])
    assert globe.matches(watch(globe, [(163, 20, 40), (-163, 20, 40)]).objects)


def test_a_tall_object_stays_tall_when_it_is_seen_sideways():
    explorer = Explorer(SIZE, panorama=True)
    # Upright at a yaw of 90° and a pitch of 70°, then on its side to the right of the zenith.
    for pose, box in [((90, 70, 90), (310, 290, 330, 350)), ((0, 90, 90), (402, 309, 470, 331))]:
        explorer.tell(explorer.retina.gaze(pose), Detections([box], [[0.9]], ["person"]))
    assert np.allclose(explorer.objects.angles, [[90, 70, 3.6, 10.7]], atol=0.3)


@pytest.mark.parametrize("order", [1, -1])
def test_a_sharp_look_that_sees_nothing_counts_against_a_box_only_where_it_looked(order):
    def confidence(second):
        explorer = Explorer(SIZE, panorama=True, min_confidence=0)
        looks = [((180, 0, 100), Globe([(178, 20, 5)])), (second, Globe([]))]
        for pose, globe in looks[::order]:
            gaze = explorer.retina.gaze(pose)
            explorer.tell(gaze, globe.see(gaze))
        return explorer.objects.confidence[0]

    beside, opposite = confidence((-175, -20, 30)), confidence((-2, -20, 30))
    assert confidence((-175, 20, 30)) < beside - 0.2
    assert opposite == pytest.approx(beside)


def test_turning_the_world_turns_the_result():
    globe = strewn(12, 5)
    turned = Globe(globe.discs + np.array([133, 0, 0]))
    before, after = (
        g.explore().objects.angles + np.array([k, 0, 0, 0]) for g, k in [(globe, 133), (turned, 0)]
    )
    assert len(before) == len(after) == 12
    assert apart(before, after).min(axis=1).max() < 0.2


def test_what_has_not_been_in_view_is_expected_to_be_like_the_rest():
    globe = strewn(60, 6)
    faces = [(0, 0, 100), (180, 0, 100), (0, 90, 100), (90, 0, 100), (-90, 0, 100), (0, -90, 100)]
    half, whole = (watch(globe, faces[:count]).belief.progress() for count in (3, 6))
    assert half.found < 45 and whole.found == 60
    total = whole.found + whole.expected_missed
    assert half.found + half.expected_missed == pytest.approx(total, rel=0.3)


def test_featureless_places_are_told_from_busy_ones():
    explorer = Explorer(SIZE, panorama=True)
    view = np.full((640, 640, 3), 128, np.uint8)
    view[:, 320:] = np.random.default_rng(0).integers(0, 256, (80, 40, 3)).repeat(8, 0).repeat(8, 1)
    explorer.tell(explorer.retina.gaze((45, 0, 80)), Detections([], [], ["person"]), view=view)
    plain, busy = (
        block.texture["blob"][(block.grid.directions @ direction(yaw, 0)).argmax()]
        for block, yaw in zip(map(explorer.belief.block, (0, 1)), (25, 65), strict=True)
    )
    assert busy > plain + 2
