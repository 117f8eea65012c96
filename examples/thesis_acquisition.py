"""Try an acquisition function of your own beside the thesis's.

python examples/thesis_acquisition.py PHOTO
"""

import sys

import numpy as np

import foveal
from foveal.policies.gains import entropy


def doubt_brought_into_focus(belief, gazes):
    """For each candidate gaze, the entropy of the cells that it would see more sharply than yet."""
    cells = belief.grid.centres
    best = belief.retina.resolution(belief.gazes, cells).max(axis=0)
    sharper = np.maximum(belief.retina.resolution(gazes, cells) - best, 0)
    return sharper @ entropy(belief.probabilities())


for name, policy in [("KL gain", "kl"), ("mine", doubt_brought_into_focus)]:
    result = foveal.explore(sys.argv[1], preset="thesis", policy=policy, looks=4)
    path = " ".join("({:.0f}, {:.0f})".format(*look.gaze.fixation) for look in result.looks)
    print(f"{name}: looked at {path}, and found {sorted(set(result.objects.labels))}")
