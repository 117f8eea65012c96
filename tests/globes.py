"""Spheres that are only lists of discs, and a detector that finds those large enough in its view.

The geometry here owes nothing to foveal's: it is SciPy's rotations and a pinhole.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from foveal import Detections, Explorer

SIZE = (4096, 2048)


def turn(yaw, pitch):
    """From a view's frame to the world's, with x right, y down and z forward."""
    return Rotation.from_euler("YX", np.stack([yaw, pitch], axis=-1), degrees=True)


def direction(yaw, pitch):
    return turn(yaw, pitch).apply([0, 0, 1])


def apart(a, b):
    """Degrees between every one of two lists of (yaw, pitch, ...)."""
    a, b = (direction(*np.reshape(x, (len(x), -1))[:, :2].T) for x in (a, b))
    return np.degrees(np.arccos((a @ b.T).clip(-1, 1)))


@dataclass
class Globe:
    #: The yaw, pitch and diameter of each, in degrees.
    discs: np.ndarray
    #: Objects this many view pixels across are found; those a third of that give weak boxes.
    needs: float = 20
    cues: bool = True

    def __post_init__(self):
        self.discs = np.array(self.discs, float).reshape(-1, 3)
        steps = np.arange(400)
        radii, around = np.minimum(np.sqrt(steps / 300), 1), steps * np.pi * (3 - 5**0.5)
        spots = np.column_stack([radii * np.cos(around), radii * np.sin(around), [1] * 400])
        spreads = np.tan(np.radians(self.discs[:, 2] / 2))
        filled = [
            turn(yaw, pitch).apply(spots * (spread, spread, 1))
            for (yaw, pitch, _), spread in zip(self.discs, spreads, strict=True)
        ]
        #: Directions all over each disc, the last hundred on its rim.
        self.spots = np.reshape(filled, (-1, 400, 3))

    def see(self, gaze):
        local, size = self.spots @ turn(gaze.yaw, gaze.pitch).as_matrix(), gaze.view_size
        focal = size[0] / 2 / np.tan(np.radians(gaze.fov / 2))
        points = focal * local[..., :2] / np.maximum(local[..., 2:], 1e-6) + np.divide(size, 2)
        xyxy, scores = [], []
        inside = ((points > 0) & (points < size)).all(axis=2)
        for row in (inside.sum(axis=1) > 20).nonzero()[0]:
            spots, across = points[row], focal * np.radians(self.discs[row, 2])
            # A side is cut where spots that are level with the view lie beyond it.
            level = ((spots > 0) & (spots < size))[:, ::-1]
            low = np.where(((spots <= 0) & level).any(axis=0), 0, spots[inside[row]].min(axis=0))
            cut = ((spots >= size) & level).any(axis=0)
            if across >= self.needs / (3 if self.cues else 1):
                xyxy.append([*low, *np.where(cut, size, spots[inside[row]].max(axis=0))])
                scores.append([0.9 if across >= self.needs else 0.03])
        return Detections(xyxy, scores, ["person"])

    def explore(self, reach=None, size=SIZE, panorama=True, **options):
        """`reach` gives the pose that a camera gets to when it is asked for one."""
        explorer = Explorer(size, panorama=panorama, **options)
        while gaze := explorer.ask():
            reached = gaze.at(*reach(gaze.pose)) if reach else gaze
            explorer.tell(gaze, self.see(reached), reached=reached)
            assert len(explorer.looks) < 2000
        return explorer.result()

    def paint(self, size):
        """A grey equirectangular image with the discs in red."""
        yaw = np.radians((np.arange(size[0]) + 0.5) * 360 / size[0] - 180)
        pitch = np.radians(90 - (np.arange(size[1])[:, None] + 0.5) * 180 / size[1])
        pixels = np.full((*size[::-1], 3), 90, np.uint8)
        for y, p, diameter in np.radians(self.discs):
            cosine = np.sin(p) * np.sin(pitch) + np.cos(p) * np.cos(pitch) * np.cos(yaw - y)
            pixels[cosine > np.cos(diameter / 2)] = 255, 0, 0
        return pixels

    def matches(self, objects):
        """Whether there is one object for each disc, at its place and of its size, and no other."""
        if len(objects) != len(self.discs) or not len(objects):
            return len(objects) == len(self.discs)
        errors = apart(self.discs, objects.angles)
        diameters, sizes = self.discs[:, 2:], objects.angles[errors.argmin(axis=1), 2:]
        placed = errors.min(axis=1) < 0.1 * diameters[:, 0]
        return placed.all() and np.allclose(sizes, diameters, rtol=0.15)


def strewn(count, diameter, seed=0, **settings):
    """Discs all over the sphere, clear of one another."""
    rng, discs = np.random.default_rng(seed), []
    while len(discs) < count:
        disc = rng.uniform(-180, 180), np.degrees(np.arcsin(rng.uniform(-1, 1))), diameter
        if not discs or apart([disc], discs).min() > 2 * diameter:
            discs.append(disc)
    return Globe(discs, **settings)


def red_detector(pixels):
    """Finds what `Globe.paint` paints."""
    red = (pixels[..., 0] > 170).astype(np.uint8)
    x, y, width, height, _ = cv2.connectedComponentsWithStats(red)[2][1:].T
    scores = np.where(np.maximum(width, height) >= 20, 0.9, 0.03)[:, None]
    return Detections(np.column_stack([x, y, x + width, y + height]), scores, ["person"])
