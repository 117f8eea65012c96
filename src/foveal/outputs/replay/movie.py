"""A run as an animation: the image with its looks, beside the detector's view and a chart."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from foveal.core.pixels import resize
from foveal.geometry import boxes
from foveal.outputs.picture import Pen
from foveal.outputs.replay import heatmap, track_history
from foveal.outputs.replay.calls import Call
from foveal.outputs.replay.history import History
from foveal.outputs.replay.jpeg import scaled
from foveal.outputs.subject import Subject
from foveal.storage import animation
from foveal.storage.animation import Frame

#: Sizes in pixels: the most that the image takes, the side of the view, and the spaces.
STAGE, VIEW, GAP, HEADER, CHART = (720, 540), 220, 12, 40, 125
#: The height of the figures between the view and the chart.
LEGEND = 76
SMALLEST_WINDOW = 10
PAPER, INK, QUIET, FOUND, REMAINING = "#14161c", "#eceef3", "#9aa2b3", "#6ea1ff", "#d584ff"
#: A run shows at most so many of its calls, and a lone window glides only if it has few.
MOST_CALLS, FEW_CALLS = 60, 24
#: Milliseconds: a call that finds something, one that doesn't, the last, and a frame of a glide.
FIND, BLANK, ENDING, GLIDE = 1300, 450, 3000, 40
GLIDE_SHARES = (0.12, 0.4, 0.72, 0.93)


#: Boxes, each with its class and confidence.
Marks = list[tuple[np.ndarray, int, float]]


class Still(NamedTuple):
    """A step's surround and stage, and the objects that go on top of its windows."""

    page: Image.Image
    stage: Image.Image
    objects: Marks


def write(subject: Subject, path: Path) -> None:
    animation.write(frames(subject), path, ".gif")


def save(subject: Subject, path: Path) -> Path:
    return animation.save(frames(subject), path)


def frames(subject: Subject) -> Iterator[Frame]:
    painter = _Painter(subject, history := History.of(subject))
    count = len(history.calls)
    shown = np.unique(np.linspace(0, count - 1, MOST_CALLS).round().astype(int)).tolist()
    found = [-1, *(painter.found[step] for step in shown)]
    for i, (step, maps) in enumerate(zip(shown, _maps(history, set(shown)), strict=True)):
        still, outline = painter.still(step, maps), painter.outlines[step]
        pause = FIND if found[i + 1] != found[i] else BLANK
        yield painter.with_windows(still, outline), ENDING if step == count - 1 else pause
        ahead = painter.outlines[step + 1] if step + 1 < count <= FEW_CALLS else []
        if len(ahead) == len(outline) == 1 and ahead[0].shape == outline[0].shape:
            for share in GLIDE_SHARES:
                between = outline[0] + share * (ahead[0] - outline[0])
                yield painter.with_windows(still, [between]), GLIDE


def _maps(history: History, steps: set[int]) -> Iterator[dict[str, np.ndarray]]:
    for step, *grids in zip(range(len(history.calls)), *history.maps.values(), strict=True):
        if step in steps:
            yield dict(zip(history.maps, grids, strict=True))


def _trace(pen: ImageDraw.ImageDraw, outline: list[np.ndarray], colour: str, width: int) -> None:
    for points in outline:
        pen.line(np.vstack([points, points[:2]]).ravel().tolist(), colour, width, "curve")


class _Painter:
    def __init__(self, subject: Subject, history: History) -> None:
        self._history, self._scene, self._colours = history, subject.pixels(), history.colours
        #: The number of objects at each step.
        self.found = track_history.counts(history.tracks, len(history.calls), history.threshold)
        self._scale = min(np.divide(STAGE, history.size))
        #: By step.
        self.outlines = [self._outline(call) for call in history.calls]
        size = scaled(history.size, self._scale)
        self._base = Image.fromarray(self._scene.read((0, 0, *history.size), size))
        self._ranges = heatmap.ranges(history.maps["gain"]) if "gain" in history.maps else []
        self._left = max(size[0], 450) + 2 * GAP  # of the view and the chart
        self._size = self._left + VIEW + GAP, HEADER + max(size[1], VIEW + LEGEND + CHART) + GAP
        self._large, self._small = ImageFont.load_default(17), ImageFont.load_default(13)

    def _outline(self, call: Call) -> list[np.ndarray]:
        """A call's footprints on the stage, each enlarged if it would be hard to see."""
        polygons = []
        for footprint in call.footprints:
            centre, side = boxes.centres(footprint.extent), boxes.sides(footprint.extent).max()
            scale = max(self._scale, SMALLEST_WINDOW / max(side, 1))
            polygons += [centre * self._scale + (p - centre) * scale for p in footprint.polygons]
        return polygons

    def still(self, step: int, maps: dict[str, np.ndarray]) -> Still:
        page, now = Image.new("RGB", self._size, PAPER), self._history.calls[step]
        pen, middle = ImageDraw.Draw(page), HEADER / 2 + 1
        title = f"Call {step + 1} of {len(self._history.calls)}"
        if len(now.looks) > 1:
            title += f": {len(now.looks)} windows"
        pen.text((GAP, middle), title, INK, self._large, "lm")
        if "gain" in maps and "share" not in maps:
            key = "violet: where a look is worth most"
            pen.text((self._left - GAP, middle), key, REMAINING, self._small, "rm")
        pen.text((self._left, middle), "what the detector got", QUIET, self._small, "lm")
        view = self._view(step)
        page.paste(view, tuple((self._left, HEADER) + (VIEW - np.array(view.size)) // 2))
        top = HEADER + VIEW + 16
        found = f"{self.found[step]:,} found, at {self._history.threshold:.0%} or more"
        pen.text((self._left, top), found, FOUND, self._small, "lm")
        if missed := self._history.missed[step]:
            lines = [
                f"{missed.expected:,.1f} expected missed, counting",
                "only what this detector could find",
            ]
            if missed.interval:
                lines.append("90% interval: {:,} to {:,}".format(*missed.interval))
            for row, line in enumerate(lines):
                pen.text((self._left, top + 18 + 15 * row), line, REMAINING, self._small, "lm")
        page.paste(self._chart(step), (self._left, HEADER + VIEW + LEGEND))
        states = filter(None, (track_history.at(track, step) for track in self._history.tracks))
        objects = [
            (np.multiply(state.xyxy, self._scale), state.label, state.confidence)
            for state in states
            if state.confidence >= self._history.threshold
        ]
        return Still(page, self._stage(step, maps, objects), objects)

    def with_windows(self, still: Still, outline: list[np.ndarray]) -> Image.Image:
        page, stage = still.page.copy(), still.stage.copy()
        for colour, width in (("black", 4), ("white", 2)):
            _trace(ImageDraw.Draw(stage), outline, colour, width)
        self._mark(stage, still.objects, most_named=20)
        page.paste(stage, (GAP, HEADER))
        return page

    def _stage(self, step: int, maps: dict[str, np.ndarray], objects: Marks) -> Image.Image:
        stage = self._base.copy()
        if "gain" in maps and "share" not in maps:
            levels = cv2.resize(maps["gain"].astype("f4"), stage.size, None, 0, 0, cv2.INTER_CUBIC)
            layer = Image.fromarray(heatmap.colours(levels, *self._ranges[step]))
            stage.paste(layer, mask=layer)
        pen = ImageDraw.Draw(stage, "RGBA")
        for box, label, share in objects if "share" in maps else ():
            pen.rectangle(
                box.tolist(), (*ImageColor.getrgb(self._colours[label]), int(130 * share))
            )
        for earlier in self.outlines[:step]:
            _trace(pen, earlier, "#ffffff3c", 1)
        return stage

    def _view(self, step: int) -> Image.Image:
        now, retina = self._history.calls[step], self._history.retina
        scale = VIEW / max(now.pack.view_size)
        size = scaled(now.pack.view_size, scale)
        view = Image.fromarray(resize(now.render(retina, self._scene), size))
        strong = now.boxes[now.boxes[:, 5] >= 30]
        self._mark(view, [(row[:4] * scale, row[4], row[5] / 100) for row in strong], most_named=0)
        return view

    def _mark(self, image: Image.Image, objects: Marks, most_named: int) -> None:
        pen = Pen(image)
        for box, label, _ in objects:
            pen.box(box, self._colours[label])
        for box, label, confidence in objects if len(objects) <= most_named else ():
            text = f"{self._history.names[label]} {confidence:.0%}"
            pen.caption(box, text, self._colours[label])

    def _chart(self, step: int) -> Image.Image:
        missed = self._history.missed
        series = {FOUND: [float(count) for count in self.found]}
        if missed[0]:
            series[REMAINING] = [each.expected if each else 0 for each in missed]
        chart = np.full((CHART, VIEW, 3), ImageColor.getrgb(PAPER), np.uint8)
        chart[-5] = 60
        highest = max(itertools.chain([1], *series.values()))
        for colour, values in series.items():
            xs = np.linspace(5, VIEW - 6, len(missed))
            ys = (CHART - 5) - np.array(values) / highest * (CHART - 12)
            points = np.rint(16 * np.column_stack([xs, ys])[: step + 1]).astype(np.int32)
            ink = ImageColor.getrgb(colour)
            cv2.polylines(chart, [points], False, ink, 1, cv2.LINE_AA, 4)
            cv2.circle(chart, points[-1].tolist(), 56, ink, -1, cv2.LINE_AA, 4)
        return Image.fromarray(chart)
