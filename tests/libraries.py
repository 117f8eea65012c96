"""Helpers for the tests against libraries that need torch. `.ci/torch` runs those."""

import importlib.util
import os

import cv2
import numpy as np
import pytest

from foveal.detectors.runtime import import_quietly


def library(name):
    """Import it with its usage reports off, or skip the test."""
    if not (importlib.util.find_spec(name) and importlib.util.find_spec("torch")):
        pytest.skip(f"needs {name} and torch; see .ci/torch", allow_module_level=True)
    # On a GPU, TF32 would round more coarsely than a random network can bear.
    os.environ["NVIDIA_TF32_OVERRIDE"] = "0"
    return import_quietly(name)


def picture(width, height, seed=0):
    """Smooth colours, which every way of resampling agrees on."""
    coarse = np.random.default_rng(seed).integers(0, 256, (6, 6, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def enliven(network, side):
    """Fit the batch norms of a random network, whose output would else ignore its input."""
    import torch

    network.eval()
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.train().momentum = 1.0
    pictures = np.stack([picture(side, side, seed) for seed in range(4)])
    with torch.no_grad():
        network(torch.from_numpy(pictures).permute(0, 3, 1, 2) / 255)
    return network.eval()


def assert_holds(found, xyxy, scores, labels, view, pixels=0.5, score=0.003):
    """Each of the library's own ten best boxes is in `found`, with the same class and score."""
    limit = np.tile(view.shape[1::-1], 2)
    xyxy, scores = np.array(xyxy.tolist()).clip(0, limit), np.array(scores.tolist())
    assert len(xyxy) >= 3
    for row in np.argsort(-scores)[:10]:
        near = np.abs(found.xyxy.clip(0, limit) - xyxy[row]).max(axis=1) < pixels
        assert np.abs(found.scores[near, int(labels[row])] - scores[row]).min(initial=1) < score
