"""Synthetic panoramas: COCO photos hung on the sphere at known poses and sizes."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.collage import write_collages
from foveal.core.pixels import resize
from foveal.geometry import sphere
from foveal.geometry.sphere import Equirectangular

IMAGE = Equirectangular((8000, 4000))
#: The photos in each panorama, in turn. They cover about a tenth to a third of the sphere.
COUNTS = (12, 25, 38)
#: The degrees that a photo's longer side spans, drawn evenly on a log scale.
SPANS = (10, 40)


def write_panoramas(coco: Path, out: Path, count: int, seed: int = 0) -> Path:
    """Write `count` panoramas of the photos in `coco` to `out`, as a labelled folder.

    In each, one photo lies across the seam, two at 60° to 75° of latitude, and the others evenly
    over the sphere below 70°. Behind them is a cloudy wash of colour.
    """
    rng = np.random.default_rng(seed)

    def paint(number, photos, place, path):
        canvas = _background(rng)
        for frame, span in _poses(COUNTS[(number - 1) % len(COUNTS)], rng):
            photo = next(photos)
            size = np.array([photo["width"], photo["height"]])
            focal = size.max() / 2 / np.tan(span / 2)
            _hang(canvas, cv2.imread(photo["path"]), frame, focal)
            place(photo, partial(_moved, frame, size, focal))
        cv2.imwrite(path, canvas, [cv2.IMWRITE_JPEG_QUALITY, 92])

    return write_collages(coco, out, count, paint, rng)


def _moved(frame: np.ndarray, size: np.ndarray, focal: float, box: list[float]) -> np.ndarray:
    corner, sides = np.reshape(box, (2, 2))
    return _box_around(frame, (corner - size / 2) / focal, sides / focal)


def _background(rng: np.random.Generator) -> np.ndarray:
    wash = np.full((500, 1000, 3), rng.integers(80, 180, 3), np.float32)
    for rows, strength in ((4, 25), (16, 12), (64, 7), (250, 5)):
        noise = rng.normal(0, strength, (rows, 2 * rows, 1)) + rng.normal(0, 2, (rows, 2 * rows, 3))
        noise[:, -1] = noise[:, 0]
        wash += cv2.resize(noise.astype(np.float32), (1000, 500))
    return cv2.resize(wash.clip(0, 255).astype(np.uint8), IMAGE.size)


def _poses(count: int, rng: np.random.Generator) -> list[tuple[np.ndarray, float]]:
    """Each photo's frame and span in radians. None overlaps another."""
    placed: list[tuple[np.ndarray, float]] = []
    while len(placed) < count:
        span = np.exp(rng.uniform(*np.log(np.radians(SPANS))))
        yaw, pitch = rng.uniform(-np.pi, np.pi), np.arcsin(rng.uniform(-0.94, 0.94))
        if not placed:
            yaw, pitch = np.pi + span * rng.uniform(-0.2, 0.2), pitch / 2
        elif len(placed) < 3:
            pitch = np.radians(rng.uniform(60, 75)) * (-1) ** len(placed)
        frame = sphere.frames(yaw, pitch)
        if all(np.arccos(frame[2] @ f[2]) > 0.7 * (span + other) for f, other in placed):
            placed.append((frame, span))
    return placed


def _box_around(frame: np.ndarray, corner: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """x, y, width and height in the panorama of a rectangle in the plane that faces `frame`."""
    steps = np.linspace(0, 1, 17)
    points = corner + sides * np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    yaws, pitches = sphere.angles(sphere.rays(points) @ frame)
    yaws = np.radians(sphere.wrapped(np.degrees(yaws), np.degrees(yaws[len(yaws) // 2])))
    xy = np.transpose(IMAGE.pixels(yaws, pitches))
    return np.append(xy.min(axis=0), np.ptp(xy, axis=0))


def _hang(canvas: np.ndarray, photo: np.ndarray, frame: np.ndarray, focal: float) -> None:
    reach = np.divide(photo.shape[1::-1], 2 * focal)
    size = np.rint(2 * reach * min(focal, IMAGE.focal)).astype(int)
    x, y, width, height = _box_around(frame, -reach, 2 * reach).astype(int)
    columns = np.arange(x - 2, x + width + 4)[: IMAGE.size[0]] % IMAGE.size[0]
    rows = np.arange(max(y - 30, 0), min(y + height + 30, IMAGE.size[1]))
    yaw = ((columns + 0.5) / IMAGE.focal - np.pi).astype(np.float32)
    pitch = (np.pi / 2 - (rows[:, None] + 0.5) / IMAGE.focal).astype(np.float32)
    rays = np.broadcast_arrays(
        np.cos(pitch) * np.sin(yaw), -np.sin(pitch), np.cos(pitch) * np.cos(yaw)
    )
    local = np.stack(rays, axis=-1) @ frame.T
    places = (local[..., :2] / np.maximum(local[..., 2:], 1e-3) / reach + 1) * size / 2 - 0.5
    patch = canvas[np.ix_(rows, columns)]
    shrunk, mode = resize(photo, tuple(size.tolist())), cv2.BORDER_TRANSPARENT
    cv2.remap(shrunk, places.astype(np.float32), None, cv2.INTER_LINEAR, patch, mode)
    canvas[np.ix_(rows, columns)] = patch
