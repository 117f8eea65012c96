"""A picture of the image with its objects."""

import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from foveal.core.gazes import AnyGaze, FixatedGaze, SphereGaze
from foveal.core.record import Run
from foveal.geometry import boxes, outlines, sphere
from foveal.geometry.outlines import Rings
from foveal.geometry.sphere import Equirectangular, Pinhole
from foveal.outputs.colours import class_colours
from foveal.outputs.subject import Subject
from foveal.protocols import Scene

#: The picture's longer side is the image's, within these limits.
SMALLEST, LARGEST = 1024, 2560
LOOK_LINE, LOOK_SHADE = (255, 255, 255, 190), (0, 0, 0, 130)
#: The opacity of the colour inside a mask or an oriented box, of 255.
TINT = 60
#: The key counts the objects of at most so many classes.
MOST_CLASSES = 12


def write(subject: Subject, path: Path, looks: bool = False) -> None:
    content = io.BytesIO()  # Pillow misses a disk that fills during its last write
    draw(subject.run, subject.pixels(), looks).save(content, "JPEG", quality=88)
    path.write_bytes(content.getbuffer())


def draw(run: Run, scene: Scene, looks: bool = False) -> Image.Image:
    """Each class has a colour. Objects are labelled where there is room, the surest first.

    Args:
        looks: adds them as thin white frames, or as rings at a fixation.
    """
    scale = np.clip(max(run.size), SMALLEST, LARGEST) / max(run.size)
    width, height = (max(round(side * scale), 1) for side in run.size)
    picture = Image.fromarray(scene.read((0, 0, *run.size), (width, height)))
    pen, bounds = Pen(picture), run.method.get("panorama")
    image = Equirectangular.of((width, height), bounds) if bounds else None
    places = [_draw_look(pen, look.gaze, scale, image) for look in run.looks] if looks else []

    objects, shifts = run.objects, (-width, 0, width) if image and image.wraps else (0,)
    colour, scaled = class_colours(run, set(objects.labels)), list(objects.xyxy * scale)
    for box, rings, label in zip(scaled, objects.outlines(), objects.labels, strict=True):
        for shift in shifts:
            if objects.shaped:
                pen.shape([ring * scale + (shift, 0) for ring in rings], colour[label])
            else:
                pen.box(box + np.array([shift, 0, shift, 0]), colour[label])
    for number, (x, y) in enumerate(places, 1):
        # Windows often share a corner; the numbers then stand side by side.
        spots = [(x + step * pen.text_height, y) for step in range(12)]
        pen.tag(str(number), spots, "white", "#202020")
    if objects.shaped:
        scaled = [_anchor(rings) * scale for rings in objects.outlines()]
    labelled = [
        pen.caption(box, f"{label} {confidence:.2f}", colour[label])
        for box, label, confidence in zip(scaled, objects.labels, objects.confidence, strict=True)
    ]
    if not all(labelled):
        for label, count in Counter(objects.labels).most_common(MOST_CLASSES):
            pen.key(f"{label}: {count}", colour[label])
    return picture


def _anchor(rings: Rings) -> np.ndarray:
    """A shape's highest point, as a box. The corners of its real box may lie far from it."""
    ring = max(rings, key=lambda ring: np.ptp(ring, axis=0).prod())
    x, y = ring[ring[:, 1].argmin()]
    return np.array([x, y, x, y])


def _draw_look(
    pen: "Pen", gaze: AnyGaze, scale: float, image: Equirectangular | None
) -> np.ndarray:
    """Returns the place for its number."""
    if isinstance(gaze, SphereGaze):
        assert image
        pieces = _outline(gaze, image)
        for piece in pieces:
            pen.curve(piece)
        return pieces[0][0] + 2
    if isinstance(gaze, FixatedGaze):
        extent = np.full(2, 4 * pen.text_height)
        frame = boxes.from_centres(np.multiply(gaze.fixation, scale), extent)
    else:
        frame = np.multiply(gaze.window, scale)
    pen.frame(frame, ring=isinstance(gaze, FixatedGaze))
    return frame[:2] + 2


def _outline(gaze: SphereGaze, image: Equirectangular) -> list[np.ndarray]:
    """A view's edge in a panorama, from its top left, as (N, 2) lines that break at the seam."""
    view = Pinhole.of(gaze.pose, gaze.view_size)
    yaw, pitch = image.angles(sphere.rays(sphere.square(48) * view.reach) @ view.frame)
    yaw = image.nearest(yaw)
    breaks = (np.abs(np.diff(yaw)) > np.pi).nonzero()[0] + 1
    return np.split(np.transpose(image.pixels(yaw, pitch)), breaks)


class Pen:
    """Draws on a picture, and keeps tags off boxes and off each other."""

    def __init__(self, picture: Image.Image) -> None:
        self._draw = ImageDraw.Draw(picture, "RGBA")
        self._font = ImageFont.load_default(size := max(max(picture.size) // 140, 11))
        self._taken = np.zeros(picture.size[::-1], bool)
        self._line = 1 + max(picture.size) // 1500
        self.text_height = size + 4

    def frame(self, box: np.ndarray, ring: bool) -> None:
        shape = self._draw.ellipse if ring else self._draw.rectangle
        shape(box.tolist(), outline=LOOK_SHADE, width=self._line + 1)
        shape(box.tolist(), outline=LOOK_LINE, width=self._line)

    def curve(self, points: np.ndarray) -> None:
        self._draw.line(points.ravel().tolist(), LOOK_SHADE, self._line + 2)
        self._draw.line(points.ravel().tolist(), LOOK_LINE, self._line)

    def box(self, box: np.ndarray, colour: str) -> None:
        grown = box + np.array([-1, -1, 1, 1]) * self._line
        self._draw.rectangle(grown.tolist(), outline="black", width=self._line + 2)
        self._draw.rectangle(grown.tolist(), outline=colour, width=self._line + 1)
        self._keep_clear(box)

    def shape(self, rings: Rings, colour: str) -> None:
        box = outlines.bounds(rings)
        x0, y0, x1, y1 = (
            boxes.clip(np.rint(box), (0, 0, *self._taken.shape[::-1])).astype(int).tolist()
        )
        if x0 < x1 and y0 < y1:
            inside = outlines.fill(rings, (x0, y0, x1, y1), (x1 - x0, y1 - y0))
            tint = Image.fromarray((inside * (TINT / 255)).astype(np.uint8))
            self._draw.bitmap((x0, y0), tint, ImageColor.getrgb(colour))
        for ink, width in (("black", self._line + 2), (colour, self._line + 1)):
            for ring in rings:
                self._draw.line(np.vstack([ring, ring[:1]]).ravel().tolist(), ink, width)
        self._keep_clear(box)

    def _keep_clear(self, box: np.ndarray) -> None:
        if boxes.sizes(box) < 4 * self.text_height:  # a tag would hide much of it
            x0, y0, x1, y1 = box.astype(int).clip(0)
            self._taken[y0:y1, x0:x1] = True

    def caption(self, box: np.ndarray, text: str, colour: str) -> bool:
        """Above the box or below it, from its left or up to its right."""
        sides = box[0] - 2, box[2] - self._font.getlength(text) - 4
        spots = [(x, y) for x in sides for y in (box[1] - self.text_height - 3, box[3] + 3)]
        return self.tag(text, spots, "black", colour)

    def key(self, text: str, colour: str) -> None:
        """At the first free place down the left edge, or else the right."""
        height, width = self._taken.shape
        spots = [(x, y) for x in (0, width) for y in range(0, height, self.text_height + 1)]
        self.tag(text, spots, colour, "#202020")

    def tag(self, text: str, spots: Sequence[tuple[float, float]], ink: str, paper: str) -> bool:
        """Write at the first free spot, if there is one."""
        height, width = self._taken.shape
        length, tall = int(self._font.getlength(text)) + 6, self.text_height
        for left, top in spots:
            x, y = int(max(min(left, width - length), 0)), int(max(min(top, height - tall), 0))
            if not self._taken[y : y + tall, x : x + length].any():
                self._taken[y : y + tall, x : x + length] = True
                self._draw.rectangle((x, y, x + length - 1, y + tall - 1), fill=paper)
                self._draw.text((x + 3, y + 1), text, fill=ink, font=self._font)
                return True
        return False
