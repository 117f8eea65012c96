"""A belief's maps, as the grids of bytes that the page holds."""

import cv2
import numpy as np

from foveal.core.record import Snapshot
from foveal.explorer import Explorer
from foveal.outputs.replay.frames import Frames, levels
from foveal.policies.fixations import FixationPolicy, RandomOrder
from foveal.protocols import Belief
from foveal.retinas.fixating import fixations

#: The gain map is blurred by this many cells, since a look takes in many at once.
BLUR = 0.8
#: A semantic map's shares are kept in this many steps.
SHARE_LEVELS = 50


class MapRecorder:
    """
    Args:
        named_policy: False if the policy is the user's own, which isn't run again.

    Attributes:
        maps: those there are of `gain`, and of a semantic map's `share` and top class. That is
            counted from 1, in the two bytes `labelLow` and `labelHigh`.
    """

    def __init__(self, named_policy: bool) -> None:
        self._named_policy = named_policy
        self.maps: dict[str, Frames] = {}

    def add(self, snapshot: Snapshot, explorer: Explorer) -> None:
        given, policy, grids = snapshot.maps, explorer.policy, {}
        if (
            self._named_policy
            and isinstance(policy, FixationPolicy)
            and not isinstance(policy.acquisition, RandomOrder)
        ):
            grids["gain"] = levels(_candidate_values(policy, explorer.belief))
        elif "gain" in given:
            grids["gain"] = levels(cv2.GaussianBlur(given["gain"], (0, 0), BLUR))
        if "label" in given:
            grids["labelHigh"], grids["labelLow"] = np.divmod(given["label"] + 1, 256)
            grids["share"] = np.rint(given["share"] * SHARE_LEVELS)
        for name, grid in grids.items():
            if name not in self.maps:
                self.maps[name] = Frames(grid.shape, slack=int(name == "gain"))
            self.maps[name].add(grid.astype(np.uint8))


def _candidate_values(policy: FixationPolicy, belief: Belief) -> np.ndarray:
    """As a grid, from 0 for the least to 1 for the most."""
    values, made = policy.values(belief), set(() if policy.repeats else policy.made)
    excess = (values - values.min()) * [gaze not in made for gaze in policy.candidates]
    columns = len(np.unique(fixations(policy.candidates)[:, 0]))
    # Squared, as values differ little from one candidate to the next.
    return ((excess / max(excess.max(), 1e-30)) ** 2).reshape(-1, columns)
