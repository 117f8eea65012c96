"""The pictures in a page, within a budget of bytes.

A scene that fits is stored whole, and the page cuts views and crops from it. A larger one is
stored small, with a patch for each window, and one picture for the patches of a call. If those must
shrink too, objects get crops of their own.
"""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from foveal.core.pixels import resize
from foveal.core.record import Objects
from foveal.geometry import boxes
from foveal.geometry.boxes import Size, Window
from foveal.outputs.replay import jpeg
from foveal.outputs.replay.document import address
from foveal.outputs.replay.history import History
from foveal.outputs.replay.mosaic import Mosaic
from foveal.protocols import Scene

#: The most pixels in one picture, and along its side, that phones can show.
MOST_PIXELS, LONGEST = 16_000_000, 16_000
#: The whole scene has at least this side, which fills a screen.
SCREEN = 1920
#: Shares of the budget: for a scene that is stored small, and at most for the crops.
BASE_SHARE, CROP_SHARE = 0.25, 0.25
#: A patch or a crop must be this much sharper than what the page has there already.
SHARPER = 1.15
#: A crop holds this much more than its object's box, and has a side within these limits.
CONTEXT, CROP_SIDES = 1.4, (40, 192)
#: Objects take about this many times the bytes of as much of their surroundings.
CROP_RATE = 2
SHEET, THUMBNAIL = 1024, 160
#: An entry of `patches` takes as much of the page as this many bytes of a picture.
PATCH_BYTES = 40

#: A crop's pixels, and its window of the scene.
Crop = tuple[np.ndarray, list[float]]
#: Boxes in a picture, each with the window of the scene that it shows.
Places = Sequence[tuple[Window, Sequence[float]]]


class ImageStore:
    """
    Attributes:
        patches: each is a picture's index, the x, y, width and height of a part of it, and the
            window of the scene that this shows. The first is the whole scene.
        views: for each call, its picture's index; empty if views can be cut from the scene.
    """

    def __init__(self, objects: Objects, scene: Scene, history: History, budget: float) -> None:
        self._objects, self._scene, self._history = objects, scene, history
        self._pictures: list[bytes] = []
        self.patches: list[list[float]] = []
        self.views: list[int] = []
        footprints = [footprint for call in history.calls for footprint in call.footprints]
        #: By look, as are the next two.
        self._windows = np.array([footprint.window for footprint in footprints])
        self._resolutions = np.minimum([footprint.zoom for footprint in footprints], 1)
        self._steps = [step for step, call in enumerate(history.calls) for _ in call.looks]
        self._encoder = jpeg.BudgetEncoder(budget, jpeg.rate_of(_sample(scene)))
        base = self._add_scene(1.0 if history.windowed else 0.4)
        self.thumbnail = address(jpeg.encode(resize(base, _within(scene.size, THUMBNAIL)), 60))
        if history.windowed:
            self._add_windows(base.shape[1] / scene.size[0])
        else:
            self._add_crops(base.shape[1] / scene.size[0])
            self._add_views()

    def as_dict(self) -> dict[str, Any]:
        pictures = [address(content) for content in self._pictures]
        return {"pictures": pictures, "patches": self.patches, "views": self.views}

    def _add(
        self, read: Callable[[Size], np.ndarray], size: Size, share: float, places: Places = ()
    ) -> np.ndarray:
        """`places` are in a picture of `size`, which may be stored smaller."""
        content, pixels = self._encoder.fit(read, size, share)
        scale = np.tile(np.divide(pixels.shape[1::-1], size), 2)
        for part, window in places:
            x0, y0, x1, y1 = np.rint(part * scale).astype(int).tolist()
            if x0 < x1 and y0 < y1:
                self.patches.append([len(self._pictures), x0, y0, x1 - x0, y1 - y0, *window])
        self._pictures.append(content)
        return pixels

    def _add_scene(self, share: float) -> np.ndarray:
        size, encoder = self._scene.size, self._encoder
        largest = min(math.sqrt(MOST_PIXELS / math.prod(size)), LONGEST / max(size), 1)
        affordable = jpeg.AIM * share * encoder.left / (encoder.rate * jpeg.GROWTH[0])
        scale = min(max(SCREEN / max(size), self._resolutions.min()), largest)
        if largest == 1 and math.prod(size) <= affordable:
            scale = 1
        elif (self._resolutions > SHARPER * scale).any():
            share = BASE_SHARE
        window, stored = (0, 0, *size), jpeg.scaled(size, scale)
        read = functools.partial(self._scene.read, window)
        return self._add(read, stored, share, [((0, 0, *stored), window)])

    def _add_crops(self, base: float) -> None:
        """Crops straight from the scene, for a retina whose views are no patches of it."""
        crops, limits = [], np.array([0, 0, *self._scene.size])
        for _, box, resolution in self._crops_wanted(np.ones(len(self._windows))):
            x0, y0, x1, y1 = boxes.clip(box, limits).round().astype(int).tolist()
            if resolution > SHARPER * base and x0 < x1 and y0 < y1:
                size = jpeg.scaled((x1 - x0, y1 - y0), resolution)
                crops.append((self._scene.read((x0, y0, x1, y1), size), [x0, y0, x1, y1]))
        self._add_sheets(crops, CROP_SHARE)

    def _add_views(self) -> None:
        calls, retina = self._history.calls, self._history.retina
        for step, call in enumerate(calls):
            self.views.append(len(self._pictures))
            read = functools.partial(resize, call.render(retina, self._scene))
            self._add(read, call.pack.view_size, 1 / (len(calls) - step))

    def _add_windows(self, base: float) -> None:
        """A patch for each look that saw more than the scene's picture, of resolution `base`."""
        sharper = (self._resolutions > SHARPER * base).nonzero()[0].tolist()
        groups = [list(own) for _, own in itertools.groupby(sharper, self._steps.__getitem__)]
        mosaics = [Mosaic(self._scene, self._windows[g], self._resolutions[g]) for g in groups]
        areas = [math.prod(mosaic.size) for mosaic in mosaics]
        encoder, crops = self._encoder, []
        encoder.left -= PATCH_BYTES * len(sharper)
        wanted, reserve = defaultdict(list), 0.0
        if sum(areas) * encoder.rate > encoder.left:
            for look, box, resolution in self._crops_wanted(self._resolutions):
                wanted[look].append((box, resolution))
                reserve += _crop_pixels(box, resolution) * CROP_RATE * encoder.rate + PATCH_BYTES
        encoder.left -= reserve
        for i, (looks, mosaic) in enumerate(zip(groups, mosaics, strict=True)):
            views = {k: mosaic.view(k) for k, look in enumerate(looks) if look in wanted}
            read = functools.partial(mosaic.read, views=views)
            places = list(zip(mosaic.slots, mosaic.windows, strict=True))
            stored = self._add(read, mosaic.size, areas[i] / sum(areas[i:]), places)
            for k, view in views.items():
                kept = self._resolutions[looks[k]] * stored.shape[1] / mosaic.size[0]
                due = (each for each in wanted[looks[k]] if each[1] > SHARPER * max(kept, base))
                crops += [_cut(view, mosaic.windows[k], *each) for each in due]
        encoder.left += reserve
        self._add_sheets(crops, 1.0)

    def _crops_wanted(self, resolutions: np.ndarray) -> Iterator[tuple[int, np.ndarray, float]]:
        """The sharpest look, window and resolution of each crop that fits, the surest first."""
        objects, encoder = self._objects, self._encoder
        room = CROP_SHARE * encoder.left / (CROP_RATE * encoder.rate)  # in pixels
        side = np.clip(math.sqrt(2 * room / max(len(objects), 1)), *CROP_SIDES)
        for xyxy, seen in zip(objects.xyxy, map(list, objects.looks), strict=True):
            if seen and room > 0:
                shared = boxes.shared_area(self._windows[seen], xyxy)
                whole = shared / max(boxes.areas(xyxy), 1e-9)
                look = seen[int((resolutions[seen] * whole**4).argmax())]
                box = boxes.from_centres(boxes.centres(xyxy), CONTEXT * boxes.sides(xyxy))
                resolution = min(resolutions[look], side / max(boxes.sides(box).max(), 1))
                room -= _crop_pixels(box, resolution)
                yield look, box, resolution

    def _add_sheets(self, crops: list[Crop], share: float) -> None:
        sheets = list(_sheets(crops))
        self._encoder.left -= PATCH_BYTES * len(crops)
        for i, (sheet, places) in enumerate(sheets):
            own = share * sheet.size / sum(later.size for later, _ in sheets[i:])
            self._add(functools.partial(resize, sheet), (sheet.shape[1], len(sheet)), own, places)


def _crop_pixels(box: np.ndarray, resolution: float) -> float:
    """With its padding in a sheet."""
    return float((boxes.sides(box) * resolution + 4).prod())


def _within(size: Size, side: int) -> Size:
    return jpeg.scaled(size, min(side / max(size), 1))


def _sample(scene: Scene) -> np.ndarray:
    """Strips from all over the scene, at its own resolution."""
    width, height = min(scene.size[0], 512), min(scene.size[1], 32)
    xs = np.linspace(0, scene.size[0] - width, 16).astype(int)[np.arange(16) * 7 % 16].tolist()
    ys = np.linspace(0, scene.size[1] - height, 16).astype(int).tolist()
    windows = ((x, y, x + width, y + height) for x, y in zip(xs, ys, strict=True))
    return np.vstack([scene.read(window, (width, height)) for window in windows])


def _cut(view: np.ndarray, window: Window, box: np.ndarray, resolution: float) -> Crop:
    size, origin = np.array(view.shape[1::-1]), np.array(window[:2])
    scale = size / boxes.sides(np.array(window))
    start = np.clip(((box[:2] - origin) * scale).astype(int), 0, size - 1)
    end = np.clip(np.ceil((box[2:] - origin) * scale).astype(int), start + 1, size)
    part = view[start[1] : end[1], start[0] : end[0]]
    pixels = resize(part, jpeg.scaled(end - start, min(resolution / scale[0], 1))).copy()
    return pixels, (np.array([start, end]) / scale + origin).ravel().round(1).tolist()


def _sheets(crops: list[Crop]) -> Iterator[tuple[np.ndarray, Places]]:
    """Crops set in rows by height, each on JPEG's grid of 8 px so that none bleeds into another."""
    waiting = sorted(crops, key=lambda crop: len(crop[0]))
    while waiting:
        sheet, places = np.full((SHEET, SHEET, 3), 128, np.uint8), []
        x = y = right = bottom = 0
        while waiting:
            pixels, window = waiting[-1]
            height, width = pixels.shape[:2]
            padded = np.pad(pixels, [(0, -height % 8), (0, -width % 8), (0, 0)], "edge")
            if x + padded.shape[1] > SHEET:
                x, y = 0, bottom
            if y + len(padded) > SHEET:
                break
            sheet[y : y + len(padded), x : x + padded.shape[1]] = padded
            places.append(((x, y, x + width, y + height), window))
            x, bottom = x + padded.shape[1], max(bottom, y + len(padded))
            right = max(right, x)
            waiting.pop()
        yield sheet[:bottom, :right], places
