"""The Dirichlet fit, the fusion rules and a retina, each alone on plain arrays."""

import numpy as np

import foveal
from foveal.calibration.dirichlet import fit_score_model

rng = np.random.default_rng(0)

scores = rng.dirichlet([6, 2, 1], size=500)
print("fitted alpha:", foveal.fit_dirichlet(scores).round(1))

for rule in ("naive-bayes", "sum", "kaplan"):
    print(f"{rule} after five boxes:", foveal.fuse(scores[:5], rule).round(2))

# Modified Kaplan is Kaplan's rule on an observation model's likelihood. Here each box's
# true class is its first, and its distance from the fixation is in fovea radii.
distance = rng.uniform(0, 15, len(scores))
model = fit_score_model(scores, np.zeros(len(scores), int), distance, ["cat", "dog", "fox"])
print("modified kaplan:", foveal.fuse(model.likelihood(scores[:5], distance[:5])).round(2))

noise = rng.integers(0, 256, (240, 320, 3), np.uint8)
view = foveal.foveate(noise, (40, 120), fovea=(40, 20), levels=4)
print(f"contrast: {view[110:130, 30:50].std():.0f} in the fovea, {view[:, -20:].std():.0f} far out")
