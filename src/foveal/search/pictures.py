"""Pictures and animations of a run, and of a route, drawn with OpenCV and Pillow alone."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

from foveal.search.run import Run, Trace
from foveal.storage import animation
from foveal.storage.files import replacing

Colour = tuple[int, int, int]
INK, FAINT, PAPER = (33, 37, 41), (222, 226, 230), (255, 255, 255)
PATH, BELIEF, TARGET, START = (28, 100, 214), (255, 146, 43), (214, 31, 105), (43, 138, 62)
VIEW = (21, 170, 191)
CELLS = np.array([PAPER, INK, FAINT], np.uint8)  # free, occupied, unknown
SIDE, MARGIN, HEADER, CHART = 640, 16, 58, 150  # pixels
MAX_ANIMATED = 80  # frames


class TopView:
    """A run's world seen from above. A map is drawn as its image lies, less any unknown border."""

    def __init__(self, world: dict[str, Any]) -> None:
        self.world, self._size = world, np.array(world["size"])
        low, high = np.zeros(2), self._size
        if "cells" in world:
            known = np.argwhere(world["cells"] != 2)[:, ::-1]
            cell = self._size[0] / world["cells"].shape[1]
            low, high = known.min(axis=0) * cell, (known.max(axis=0) + 1) * cell
        self.scale = (SIDE - 2 * MARGIN) / (high - low).max()  # pixels to a unit
        self.height = round((high - low)[1] * self.scale) + 2 * MARGIN
        self._corner = (low + high) / 2 + np.array([-SIDE, self.height]) / 2 / self.scale
        self.base = np.full((self.height, SIDE, 3), 255, np.uint8)
        if "cells" in world:
            self.base = self._resample(CELLS[world["cells"]], cv2.INTER_LINEAR, FAINT)

    def draw(self, trace: Trace, step: int, target: Sequence[float] | None) -> NDArray:
        """The world, the posterior and the view at `step`, the path so far and the target."""
        image = self.base.copy()
        if trace.views:
            self._view(image, trace.views[step])
        if (grid := trace.frames.get(step)) is not None:
            level = self._resample(np.sqrt(grid / max(grid.max(), 1e-30)), cv2.INTER_NEAREST, 0)
            share = 0.6 * level * (self.base[..., 0] == 255)
            image = cv2.blendLinear(image, np.full_like(image, BELIEF), 1 - share, share)
        if "segments" in self.world:
            self._flatland(image)
        path = trace.path(step)
        self._line(image, path, PATH, 2 if len(path) < 1000 else 1)
        self._line(image, [trace.poses[step][:2], trace.goals[step]], PATH, 1)
        self._dot(image, trace.poses[0][:2], START, 6, -1)
        self._dot(image, trace.poses[step][:2], PATH, 5, -1)
        if target is not None and len(target) > 2:
            self._line(image, [target[:2], target[2:4]], TARGET, 5)
        elif target is not None:
            self._dot(image, target, TARGET, 8, 2)
        return image

    def place(self, points: ArrayLike) -> NDArray:
        """Points of the world in pixels."""
        x, y, yaw = self.world["origin"]
        turn = np.array([[math.cos(yaw), -math.sin(yaw)], [math.sin(yaw), math.cos(yaw)]])
        return ((np.asarray(points) - (x, y)) @ turn - self._corner) * (1, -1) * self.scale

    def _flatland(self, image: NDArray) -> None:
        segments = self.world["segments"]
        self._line(image, [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)], FAINT, 1)
        for segment, shades in zip(segments, greys(segments), strict=True):
            span = math.dist(segment[:2], segment[2:4]) * self.scale
            pieces = 1 if segment[4] == segment[5] else 2 + int(span)
            ends = np.linspace(segment[:2], segment[2:4], pieces + 1)
            for k, grey in enumerate(np.linspace(shades[0], shades[1], pieces).tolist()):
                self._line(image, ends[k : k + 2], (grey, grey, grey), 2)

    def _view(self, image: NDArray, runs: NDArray) -> None:
        seen = np.zeros(self.world["cells"].shape, np.uint8)
        for row, column, count in runs:
            seen[row, column : column + count] = 1
        inside = self._resample(seen, cv2.INTER_NEAREST, 0).view(bool)
        image[inside] = 0.6 * image[inside] + 0.4 * np.array(VIEW)

    def _resample(self, grid: NDArray, method: int, outside: Any) -> NDArray:
        across, up = self._size / grid.shape[1::-1] * self.scale
        left, top = self._corner * self.scale
        matrix = np.array([[across, 0, across / 2 - left], [0, -up, top - up / 2]])
        return cv2.warpAffine(grid, matrix, (SIDE, self.height), flags=method, borderValue=outside)

    def _pixels(self, points: ArrayLike) -> NDArray:
        """Sixteenths of a pixel, which is how OpenCV takes fractions."""
        return np.rint(self.place(points) * 16).astype(np.int32)

    def _line(self, image: NDArray, points: ArrayLike, colour: Colour, width: int) -> None:
        cv2.polylines(image, [self._pixels(points)], False, colour, width, cv2.LINE_AA, 4)

    def _dot(self, image: NDArray, at: ArrayLike, colour: Colour, radius: int, width: int) -> None:
        cv2.circle(image, self._pixels(at).tolist(), radius * 16, colour, width, cv2.LINE_AA, 4)


def greys(segments: NDArray) -> NDArray:
    """The shade of both ends of each: the more radiant, the darker on paper."""
    radiance = segments[:, 4:6]
    return np.rint(185 - 165 * radiance / max(radiance.max(initial=0), 1e-9)).astype(int)


def picture(run: Run, step: int | None = None, top_view: TopView | None = None) -> Image.Image:
    """The run as it stood after `step`, or at its end, over a chart of the entropy."""
    trace, unit = run.trace, " m" if run.world["kind"] == "building" else ""
    step = trace.steps if step is None else step
    title = f"{run.policy}: step {step}, distance {trace.distance[step]:.2f}{unit}"
    if step == trace.steps:
        verdict = "right" if run.outcome.correct else "wrong"
        title += f", finished and {verdict}" if run.outcome.finished else ", out of steps"
    scene = (top_view or TopView(run.world)).draw(trace, step, run.target)
    keys = [("start", START), ("path", PATH), ("posterior", BELIEF), ("target", TARGET)]
    keys += [("camera's view", VIEW)] if trace.views else []
    curve = np.column_stack([np.arange(trace.steps + 1), trace.entropy])
    return _page(scene, title, keys, curve, step, "entropy (nats) against steps")


def route_picture(world: dict[str, Any], trace: Trace, success: NDArray) -> Image.Image:
    """A route, over a chart of its chance of success against distance."""
    title = f"{trace.distance[-1]:.0f} m for a {success[-1]:.1%} chance of seeing the target"
    keys = [("start", START), ("route", PATH), ("least well searched", BELIEF)]
    keys.append(("last view", VIEW))
    curve = np.column_stack([trace.distance, 100 * success])
    scene = TopView(world).draw(trace, trace.steps, None)
    return _page(scene, title, keys, curve, trace.steps, "chance of success (%) against metres")


def save_picture(image: Image.Image, path: Path | str) -> None:
    with replacing(Path(path)) as scratch:
        image.save(scratch)


def save_animation(run: Run, path: Path | str) -> None:
    """Write the run as a GIF, WebP or PNG, by the suffix."""
    kept = sorted({*run.trace.frames, run.trace.steps})
    chosen = np.unique(np.linspace(0, len(kept) - 1, MAX_ANIMATED).round().astype(int))
    top_view = TopView(run.world)
    pauses = [150] * (len(chosen) - 1) + [2500]
    frames = (picture(run, kept[k], top_view) for k in chosen)
    animation.save(zip(frames, pauses, strict=True), Path(path))


def _page(
    scene: NDArray,
    title: str,
    keys: list[tuple[str, Colour]],
    curve: NDArray,
    step: int,
    label: str,
) -> Image.Image:
    """A heading and a key, the scene, and a chart of `curve` that is bold as far as `step`."""
    page = np.full((HEADER + len(scene) + CHART, SIDE, 3), 255, np.uint8)
    page[HEADER:-CHART] = scene
    left, right, top, bottom = 48, SIDE - 28, len(page) - CHART + 30, len(page) - 26
    ticks = [_ticks(limit) for limit in curve.max(axis=0)]
    gain = np.array([(right - left) / ticks[0][-1], (top - bottom) / ticks[1][-1]])
    for tick in ticks[1]:
        page[round(bottom + tick * gain[1]), left:right] = FAINT
    points = np.rint((curve * gain + (left, bottom)) * 16).astype(np.int32)
    cv2.polylines(page, [points], False, (173, 181, 189), 1, cv2.LINE_AA, 4)
    cv2.polylines(page, [points[: step + 1]], False, PATH, 2, cv2.LINE_AA, 4)

    image = Image.fromarray(page)
    pen, small = ImageDraw.Draw(image), ImageFont.load_default(13)
    pen.text((MARGIN, 10), title, INK, ImageFont.load_default(17))
    x = float(MARGIN)
    for name, colour in keys:
        pen.rectangle((x, 39, x + 10, 49), colour)
        pen.text((x + 15, 44), name, INK, small, "lm")
        x += 32 + pen.textlength(name, small)
    pen.text((left, top - 14), label, INK, small, "lm")
    for tick in ticks[0]:
        pen.text((left + tick * gain[0], bottom + 13), f"{tick:g}", INK, small, "mm")
    for tick in ticks[1]:
        pen.text((left - 8, bottom + tick * gain[1]), f"{tick:g}", INK, small, "rm")
    return image


def _ticks(limit: float) -> NDArray:
    """Round numbers from 0 that reach `limit` in at most five intervals."""
    rough = max(limit, 1) / 5
    unit = 10 ** math.floor(math.log10(rough))
    interval = next(unit * k for k in (1, 2, 5, 10) if unit * k >= rough)
    return np.arange(math.ceil(max(limit, 1) / interval) + 1) * interval
