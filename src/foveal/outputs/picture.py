"""A picture of the image with its boxes and the numbered looks."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from foveal.core.gazes import FixatedGaze, SphereGaze
from foveal.core.record import Run
from foveal.geometry import boxes, sphere
from foveal.geometry.sphere import Equirectangular, Pinhole
from foveal.outputs.colours import class_colours
from foveal.outputs.subject import Subject
from foveal.protocols import Scene

#: The picture's longer side is the image's, within these limits.
SMALLEST, LARGEST = 1024, 2560
LOOK_LINE, LOOK_SHADE = (255, 255, 255, 190), (0, 0, 0, 130)


def write(subject: Subject, path: Path) -> None:
    content = io.BytesIO()  # Pillow misses a disk that fills during its last write
    draw(subject.run, subject.pixels()).save(content, "JPEG", quality=88)
    path.write_bytes(content.getbuffer())


def draw(run: Run, scene: Scene) -> Image.Image:
    """Looks are thin white frames, or rings at a fixation; each label has a colour."""
    scale = np.clip(max(run.size), SMALLEST, LARGEST) / max(run.size)
    width, height = (max(round(side * scale), 1) for side in run.size)
    picture = Image.fromarray(scene.read((0, 0, *run.size), (width, height)))
    pen = Pen(picture)
    places = []
    bounds = run.method.get("panorama")
    image = Equirectangular.of((width, height), bounds) if bounds else None
    shifts = (-width, 0, width) if image and image.wraps else (0,)
    for gaze in (look.gaze for look in run.looks):
        if isinstance(gaze, SphereGaze):
            assert image
            pieces = _outline(gaze, image)
            for piece in pieces:
                pen.curve(piece)
            places.append(pieces[0][0] + 2)
            continue
        if isinstance(gaze, FixatedGaze):
            extent = np.full(2, 4 * pen.text_height)
            frame = boxes.from_centres(np.multiply(gaze.fixation, scale), extent)
        else:
            frame = np.multiply(gaze.window, scale)
        pen.frame(frame, ring=isinstance(gaze, FixatedGaze))
        places.append(frame[:2] + 2)

    objects = run.objects
    colour = class_colours(run, set(objects.labels))
    scaled = objects.xyxy * scale
    for box, label in zip(scaled, objects.labels, strict=True):
        for shift in shifts:
            pen.box(box + np.array([shift, 0, shift, 0]), colour[label])
    for number, (x, y) in enumerate(places, 1):
        # Windows often share a corner; the numbers then stand side by side.
        spots = [(x + step * pen.text_height, y) for step in range(12)]
        pen.tag(str(number), spots, "white", "#202020")
    for box, label, confidence in zip(scaled, objects.labels, objects.confidence, strict=True):
        pen.caption(box, f"{label} {confidence:.2f}", colour[label])
    return picture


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
        if boxes.sizes(box) < 4 * self.text_height:  # a tag would hide much of it
            x0, y0, x1, y1 = box.astype(int).clip(0)
            self._taken[y0:y1, x0:x1] = True

    def caption(self, box: np.ndarray, text: str, colour: str) -> None:
        """Above the box, or else below it."""
        spots = [(box[0] - 2, box[1] - self.text_height - 3), (box[0] - 2, box[3] + 3)]
        self.tag(text, spots, "black", colour)

    def tag(self, text: str, spots: list[tuple[float, float]], ink: str, paper: str) -> None:
        """Write at the first free spot, if there is one."""
        height, width = self._taken.shape
        length, tall = int(self._font.getlength(text)) + 6, self.text_height
        for left, top in spots:
            x, y = int(max(min(left, width - length), 0)), int(max(min(top, height - tall), 0))
            if not self._taken[y : y + tall, x : x + length].any():
                self._taken[y : y + tall, x : x + length] = True
                self._draw.rectangle((x, y, x + length, y + tall), fill=paper)
                self._draw.text((x + 3, y + 1), text, fill=ink, font=self._font)
                return
