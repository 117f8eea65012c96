"""What each cell looks like, and how like that is to the places where objects were found.

A descriptor is a few bytes of colour and contrast. It only steers the search: it gives no box, and
has no part in any confidence.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from foveal.core import pixels
from foveal.geometry.boxes import Size
from foveal.geometry.grid import Grid
from foveal.geometry.transforms import Transform

#: A descriptor is made from this many pixels across each cell, its texels.
TEXELS = 8
#: Its channels: the cell's own, then the same over its neighbours.
CHANNELS = 2 * 15
#: A contrast c is stored as this many times log(1 + c / 1.5), which fills a byte.
LOG_STEPS = 48
LOGARITHM = np.rint(LOG_STEPS * np.log1p(np.arange(256) / 1.5)).astype(np.uint8)
#: Added to each channel's variance, so that one which hardly varies doesn't count as telling.
NOISE = 9.0


def texel_size(grid: Grid) -> Size:
    return TEXELS * grid.shape[0], TEXELS * grid.shape[1]


def texels_from_view(grid: Grid, view: Transform, shown: np.ndarray) -> np.ndarray:
    """A grid's texels, as far as a view shows them."""
    shrink = min(TEXELS / (grid.cell.mean() * view.zoom), 1)
    size = np.maximum(np.multiply(view.view_size, shrink), 1).astype(int)
    places = view.from_plane(np.tile(grid.in_plane(view), 2))[:, :2] * size / view.view_size - 0.5
    coarse = places.astype(np.float32).reshape(*grid.shape[::-1], 2)
    small, fine = pixels.resize(shown, tuple(size.tolist())), cv2.resize(coarse, texel_size(grid))
    return cv2.remap(small, fine, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def describe(texels: np.ndarray) -> np.ndarray:
    """(`CHANNELS`, cells) uint8 from RGB texels."""
    shape = texels.shape[1] // TEXELS, texels.shape[0] // TEXELS

    def mean(image: np.ndarray) -> np.ndarray:
        return cv2.resize(image, shape, interpolation=cv2.INTER_AREA)

    def peak(image: np.ndarray) -> np.ndarray:
        widened = cv2.dilate(image, np.ones((TEXELS, TEXELS), np.uint8))
        return widened[TEXELS // 2 :: TEXELS, TEXELS // 2 :: TEXELS]

    colours = cv2.cvtColor(texels, cv2.COLOR_RGB2YCrCb)
    fine, coarse = cv2.blur(colours, (2, 2)), cv2.blur(colours, (TEXELS, TEXELS))
    light, fine_light, coarse_light = (cv2.extractChannel(x, 0) for x in (colours, fine, coarse))
    wide_light = cv2.blur(light, (3 * TEXELS, 3 * TEXELS))
    contrasts = [
        peak(cv2.subtract(fine, coarse)),  # small blobs, above and below their ground
        peak(cv2.subtract(coarse, fine)),
        peak(cv2.subtract(coarse_light, wide_light)),  # large ones
        peak(cv2.subtract(wide_light, coarse_light)),
        mean(cv2.absdiff(light, cv2.blur(light, (3, 3)))),  # fine and coarse grain
        mean(cv2.absdiff(fine_light, coarse_light)),
    ]
    tones = [mean(colours), peak(fine_light), peak(cv2.bitwise_not(fine_light))]
    own = np.dstack([LOGARITHM[np.dstack(contrasts)], *tones])
    around = cv2.GaussianBlur(own, (0, 0), 1.2)
    return np.ascontiguousarray(np.dstack([own, around]).reshape(-1, CHANNELS).T)


@dataclass(frozen=True)
class Moments:
    """The weight, sum and sum of outer products of some descriptors."""

    weight: float
    first: np.ndarray
    second: np.ndarray

    @classmethod
    def of(cls, descriptors: np.ndarray) -> "Moments":
        x = descriptors.astype(float)
        return cls(x.shape[1], x.sum(axis=1), x @ x.T)

    def __add__(self, other: "Moments") -> "Moments":
        weight = self.weight + other.weight
        return Moments(weight, self.first + other.first, self.second + other.second)

    def whitening(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean m, and a matrix W by which W (x − m) has unit covariance."""
        mean = self.first / self.weight
        covariance = self.second / self.weight - np.outer(mean, mean) + NOISE * np.eye(len(mean))
        return mean, np.linalg.inv(np.linalg.cholesky(covariance))


def texture(descriptors: np.ndarray, scene: Moments) -> dict[str, np.ndarray]:
    """What a cell's descriptor says before anything is found, as features."""
    mean, whitening = scene.whitening()
    x = descriptors.astype(np.float32)
    white = whitening.astype(np.float32) @ (x - mean.astype(np.float32)[:, None])
    own, around = x[: CHANNELS // 2] / LOG_STEPS, x[CHANNELS // 2 :] / LOG_STEPS
    blob = np.maximum(own[0], own[3])
    return {
        "blob": blob,
        "blob_contrast": blob - np.maximum(around[0], around[3]),
        "grain": around[8] - around[9],
        "rarity": np.log1p(np.einsum("ij,ij->j", white, white)),
    }


def likeness(descriptors: np.ndarray, scene: Moments, examples: np.ndarray) -> np.ndarray:
    """How far each cell lies towards each of some mean descriptors, (examples, cells).

    It is Fisher's discriminant between an example and the whole scene, in standard deviations.
    """
    mean, whitening = scene.whitening()
    towards = (examples - mean) @ whitening.T
    towards = towards / (np.linalg.norm(towards, axis=1, keepdims=True) + 0.1) @ whitening
    offsets = (towards @ mean)[:, None].astype(np.float32)
    return towards.astype(np.float32) @ descriptors.astype(np.float32) - offsets
