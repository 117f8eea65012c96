"""Scenes that are only lists of boxes, and a detector that finds those large enough in its view."""

from dataclasses import dataclass

import numpy as np

from foveal import Detections, Explorer, Pack
from foveal.geometry import boxes

NAMES = ["person", "car", "truck"]
UHD = (3840, 2160)


@dataclass
class World:
    xyxy: np.ndarray
    labels: object = 0
    size: tuple = UHD
    #: Objects this many view pixels across are found; those a third of that give weak boxes.
    needs: float = 20
    cues: bool = True
    score: float = 0.9
    weak: float = 0.05

    def __post_init__(self):
        self.xyxy = np.array(self.xyxy, float).reshape(-1, 4)
        self.labels = np.broadcast_to(self.labels, len(self.xyxy))

    def see(self, gaze):
        if isinstance(gaze, Pack):
            seen = [self.see(each) for each in gaze.gazes]
            xyxy = [
                own.xyxy + np.tile(slot[:2], 2) for own, slot in zip(seen, gaze.slots, strict=True)
            ]
            return Detections(np.vstack(xyxy), np.vstack([own.scores for own in seen]), NAMES)
        window = np.array(gaze.window)
        scale = np.tile(gaze.view_size / boxes.sides(window), 2)
        seen = (boxes.clip(self.xyxy, window) - np.tile(window[:2], 2)) * scale
        size = boxes.sizes(self.xyxy * scale)
        weak = self.weak * self.cues * (size >= self.needs / 3)
        score = np.where(size >= self.needs, self.score, weak) * (boxes.sides(seen).min(axis=1) > 4)
        scores = np.eye(len(NAMES))[self.labels] * score[:, None]
        return Detections(seen, scores, NAMES)[score > 0]

    def explore(self, **options):
        explorer = Explorer(self.size, **options)
        while gaze := explorer.ask():
            explorer.tell(gaze, self.see(gaze))
        return explorer.result()

    def watch(self, windows, **options):
        """The objects after looks at given windows."""
        explorer = Explorer(self.size, **options)
        for window in windows:
            gaze = explorer.retina.gaze(window)
            explorer.tell(gaze, self.see(gaze))
        return explorer.objects

    def matches(self, objects, overlap=0.8):
        """Whether there is one box for each object, and no other."""
        hits = boxes.iou(objects.xyxy, self.xyxy) > overlap
        return len(objects) == len(self.xyxy) and (hits.sum(axis=0) == 1).all()


def scattered(count, side, seed=0, size=UHD, **settings):
    """Squares at random places, clear of one another."""
    rng = np.random.default_rng(seed)
    columns, rows = (int(length // (2 * side)) for length in size)
    slots = np.stack(np.divmod(rng.choice(columns * rows, count, replace=False), rows), axis=1)
    corners = (2 * slots + rng.uniform(0, 0.9, slots.shape)) * side
    return World(np.hstack([corners, corners + side]), size=size, **settings)
