import itertools

import numpy as np
import pytest
from worlds import NAMES, World, scattered

from foveal import Look
from foveal.geometry import boxes
from foveal.retinas.zoom import ZoomRetina, tiles
from foveal.tracking.association import assign
from foveal.tracking.fusion import Fuser


@pytest.mark.parametrize("seed", range(30))
def test_the_assignment_is_the_best_of_all_that_use_no_row_twice(seed):
    rng = np.random.default_rng(seed)
    a, b = np.divmod(rng.choice(4 * 5, seed % 10, replace=False), 5)
    worth = dict(zip(zip(a, b, strict=True), rng.uniform(0.05, 3, len(a)), strict=True))

    def allowed(pairs):
        return len({i for i, _ in pairs}) == len({j for _, j in pairs}) == len(pairs)

    subsets = (pairs for count in range(5) for pairs in itertools.combinations(worth, count))
    best = max(filter(allowed, subsets), key=lambda pairs: sum(map(worth.get, pairs)))
    assert set(zip(*assign(a, b, np.array([*worth.values()])), strict=True)) == set(best)


@pytest.mark.parametrize("seed", range(3))
def test_a_tracks_sources_are_all_the_boxes_of_its_object(seed):
    size, long = (1500, 1000), (100, 900, 1400, 960)  # which comes in pieces, to be joined
    world = World([*scattered(9, 50, seed, (1500, 850)).xyxy, long], size=size)
    retina, fuser, owners = ZoomRetina(size), Fuser(np.ones_like), []
    for call, window in enumerate(np.random.default_rng(seed).permutation(tiles(size, (500, 500)))):
        found, view = world.see(gaze := retina.gaze(window)), retina.locate(gaze)
        fuser.update(Look(gaze, found, view, call), found.scores, len(NAMES))
        shared = boxes.shared_area(view.to_world(found.xyxy)[:, None], world.xyxy)
        owners += [(owner, [call, row]) for row, owner in enumerate(shared.argmax(axis=1))]
    tracks = fuser.tracks
    ids = (tracks.parent == np.arange(len(tracks))).nonzero()[0][::-1]
    shown = boxes.iou(tracks.xyxy[ids], world.xyxy).argmax(axis=1)
    assert sorted(shown) == list(range(10))
    assert [sources.tolist() for sources in tracks.sources(ids)] == [
        [source for owner, source in owners if owner == number] for number in shown
    ]
    assert tracks.sources(ids[:0]) == []
