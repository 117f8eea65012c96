"""The Dirichlet fit, the fusion rules and a retina, each alone on plain arrays."""

import numpy as np

import foveal

rng = np.random.default_rng(0)

scores = rng.dirichlet([6, 2, 1], size=500)
print("fitted alpha:", foveal.fit_dirichlet(scores).round(1))

for rule in ("naive-bayes", "sum", "kaplan"):
    print(f"{rule} after five boxes:", foveal.fuse(scores[:5], rule).round(2))

noise = rng.integers(0, 256, (240, 320, 3), np.uint8)
view = foveal.foveate(noise, (40, 120), fovea=(40, 20), levels=4)
print(f"contrast: {view[110:130, 30:50].std():.0f} in the fovea, {view[:, -20:].std():.0f} far out")
