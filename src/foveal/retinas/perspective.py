"""Perspective views cut from an equirectangular scene."""

import math
from dataclasses import replace

import cv2
import numpy as np

from foveal.core import pixels
from foveal.geometry import sphere
from foveal.geometry.boxes import Size
from foveal.geometry.sphere import Equirectangular, Pinhole
from foveal.protocols import Scene

#: What lies beyond a panorama that isn't whole, the grey that detectors know as padding.
BLANK = (114, 114, 114)
#: The most pixels in a halved copy that is kept. Sharper views of a larger scene read a window.
MOST_KEPT = 40 * 10**6
#: OpenCV samples from no image with a longer side.
LONGEST = 32_000
#: A view's place in the image is worked out every so many pixels, and interpolated between.
STEP = 8
#: That errs by under 0.1 px while the nearer pole is this many view pixels outside the view.
POLE_CLEARANCE = 100


class Cutter:
    """Keeps halved copies of one scene, so that every pixel counts towards a wide view."""

    def __init__(self, scene: Scene, image: Equirectangular) -> None:
        self.scene, self._image = scene, image
        held = getattr(scene, "pixels", None)
        usable = held is not None and max(scene.size) <= LONGEST
        self._copies: dict[int, np.ndarray] = {0: np.ascontiguousarray(held)} if usable else {}

    def __call__(self, view: Pinhole, size: Size) -> np.ndarray:
        level = max(math.floor(math.log2(self._image.focal / view.focal)), 0)
        level = min(level, min(self._image.size).bit_length() - 1)
        source = self._copy(level)
        if source is None:
            return self._from_window(view, size, level)
        places = _places(view, size, replace(self._image, size=source.shape[1::-1]))
        return _sample(source, places, self._image.wraps, self._image.bounds)

    def _copy(self, level: int) -> np.ndarray | None:
        width, height = (side >> level for side in self._image.size)
        if level not in self._copies and width * height <= MOST_KEPT and width <= LONGEST:
            finer = self._copies.get(max((k for k in self._copies if k < level), default=-1))
            self._copies[level] = (
                self.scene.read((0, 0, *self._image.size), (width, height))
                if finer is None
                else pixels.resize(finer, (width, height))
            )
        return self._copies.get(level)

    def _from_window(self, view: Pinhole, size: Size, level: int) -> np.ndarray:
        """Read the part of the scene that the view shows, in two pieces if it has the seam."""
        image, (width, height) = self._image, self._image.size
        x, y = _places(view, size, image)
        x0, x1 = math.floor(x.min()) - 2, math.ceil(x.max()) + 3
        y0, y1 = max(math.floor(y.min()) - 2, 0), min(math.ceil(y.max()) + 3, height)
        # Near a pole a view spans the whole width, of which it needs few pixels.
        across, down = min(0.5**level, 8 * max(size) / (x1 - x0)), 0.5**level
        shape = max(round((y1 - y0) * down), 1), round((x1 - x0) * across), 3
        part, scale = np.full(shape, BLANK, np.uint8), shape[1] / (x1 - x0)
        for shift in (-width, 0, width) if image.wraps else (0,):
            start, end = max(x0, shift), min(x1, shift + width)
            left, right = round((start - x0) * scale), round((end - x0) * scale)
            if right > left and y1 > y0:
                window = start - shift, y0, end - shift, y1
                part[:, left:right] = self.scene.read(window, (right - left, shape[0]))
        x, y = (x + 0.5 - x0) * scale - 0.5, (y + 0.5 - y0) * (shape[0] / max(y1 - y0, 1)) - 0.5
        return _sample(part, (x, y), False, image.bounds)


def _places(view: Pinhole, size: Size, image: Equirectangular) -> tuple[np.ndarray, np.ndarray]:
    """Where each pixel of a view lies in an image, as OpenCV counts: x and y, (height, width).

    x runs on past the seam, so that it can be interpolated.
    """
    yaw, pitch = map(float, image.angles(view.frame[2]))
    # In the image's frame a view may be rolled: if the image is tilted, or at a pole.
    cos, sin = (sphere.frames(yaw, pitch)[:2] @ image.frame @ view.frame[0]).tolist()
    reach_up = abs(sin) * view.reach[0] + abs(cos) * view.reach[1]
    clear = abs(pitch) + math.atan(reach_up + POLE_CLEARANCE / view.focal) < math.pi / 2
    step, rim = (STEP, 1) if clear else (1, 0)
    u, v = (
        ((np.arange(-rim, -(-side // step) + rim, dtype=np.float32) + 0.5) * step - side / 2)
        / float(view.focal)
        for side in size
    )
    v = v[:, None]
    if not math.isclose(cos, 1, rel_tol=1e-12):
        u, v = cos * u - sin * v, sin * u + cos * v
    # The ray (u, v, 1), pitched. The view's yaw only adds to each ray's.
    up = math.sin(pitch) - v * math.cos(pitch)
    ahead = math.cos(pitch) + v * math.sin(pitch)
    yaws = np.arctan2(u, ahead) + float(image.nearest(np.array(yaw)))
    x, y = image.pixels(yaws, np.arctan2(up, np.sqrt(u * u + ahead * ahead)))
    x -= 0.5
    y -= 0.5
    if not image.wraps:  # the far side of a view may be the near side of the image
        turn, middle = 2 * math.pi * image.focal, image.size[0] / 2
        strayed = np.abs(x - middle).max() > turn / 2
    if clear:
        x, y = (
            cv2.resize(coarse, None, fx=step, fy=step)[step : step + size[1], step : step + size[0]]
            for coarse in (x, y)
        )
    if not image.wraps and strayed:
        x = x - turn * np.rint((x - middle) / turn)
    return x, y


def _sample(
    source: np.ndarray, places: tuple[np.ndarray, np.ndarray], wraps: bool, bounds: sphere.Bounds
) -> np.ndarray:
    x, y = places
    last = len(source) - 1
    if bounds[3] >= 90:
        np.maximum(y, 0, out=y)
    if bounds[2] <= -90:
        np.minimum(y, last, out=y)
    mode = cv2.BORDER_WRAP if wraps else cv2.BORDER_CONSTANT
    view = cv2.remap(source, x, y, cv2.INTER_LINEAR, borderMode=mode, borderValue=BLANK)
    if wraps and bounds[2:] != (-90, 90):
        view[(y < 0) | (y > last)] = BLANK
    return view
