"""A user's own belief and policy, which know only the names that `foveal` exports."""

import numpy as np
import pytest
import spots

import foveal
from foveal.errors import UsageError

WHOLE = (0, 0, *spots.SIZE), (640, 427)
WINDOWS = [foveal.Gaze((0, 0, 320, 320), (640, 640)), foveal.Gaze(*WHOLE)]
FIXATIONS = [foveal.FixatedGaze(*WHOLE, point) for point in [(100, 100), (480, 320)]]


class Boxes:
    """Keeps every box of the latest look."""

    def __init__(self):
        self.looks = []

    def update(self, look, view=None):
        self.looks.append(look)

    def objects(self, min_confidence=0.0):
        gaze, found = self.looks[-1].gaze, self.looks[-1].detections
        scale = (gaze.window[2] - gaze.window[0]) / gaze.view_size[0]
        xyxy, scores = found.xyxy * scale + np.tile(gaze.window[:2], 2), found.scores.astype(float)
        labels, best = [found.names[k] for k in scores.argmax(axis=1)], scores.max(axis=1)
        seen = [(len(self.looks) - 1,)] * len(found)
        return foveal.Objects(xyxy, labels, best, scores / best[:, None], found.names, seen)

    def progress(self):
        return foveal.Progress(len(self.objects()), 0.0, 0.95, 1.0)


class InTurn:
    def __init__(self, gazes):
        self.left = list(gazes)

    def choose(self, belief):
        while self.left:
            yield foveal.Choice(self.left.pop(0))


def nearest(belief, gazes):
    return [-np.hypot(*gaze.fixation) for gaze in gazes]


@pytest.mark.parametrize(
    "parts",
    [
        lambda: {"policy": InTurn(WINDOWS)},
        lambda: {"policy": InTurn(WINDOWS), "belief": Boxes()},
        lambda: {"retina": "laplacian:fovea=900", "belief": Boxes(), "looks": 2},
        lambda: {"retina": "laplacian:fovea=900", "belief": Boxes(), "policy": nearest, "looks": 2},
        lambda: {"retina": "laplacian:fovea=900", "belief": Boxes(), "policy": InTurn(FIXATIONS)},
    ],
)
def test_they_search_and_their_result_is_saved_and_opened(parts, tmp_path):
    result = foveal.explore(spots.picture(), detector=spots.find, **parts())
    assert result.detector_calls == 2
    saved, *_ = result.save(tmp_path, "json,picture,csv,html")
    spots.assert_found(foveal.Result.load(saved).objects)


def test_a_part_is_told_which_method_it_lacks():
    class Blind:
        update = render = print

    with pytest.raises(UsageError, match="with `objects`, `progress`, not"):
        foveal.Explorer(spots.SIZE, belief=Blind(), policy=InTurn(WINDOWS))
    with pytest.raises(UsageError, match="with `locate`, not"):
        foveal.Explorer(spots.SIZE, retina=Blind(), policy=InTurn(WINDOWS))


def test_a_belief_from_another_explorer_goes_on_with_its_own_cells():
    belief = foveal.Explorer(spots.SIZE).belief
    spots.assert_found(foveal.explore(spots.picture(), detector=spots.find, belief=belief).objects)
