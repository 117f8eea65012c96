"""One call of the detector: its looks, how they lay in its input, and the boxes that it gave."""

import functools
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from foveal.core import packs
from foveal.core.classes import Classes
from foveal.core.gazes import AnyGaze
from foveal.core.packs import Pack
from foveal.core.record import Look
from foveal.outputs.replay.footprints import Footprint
from foveal.protocols import Retina, Scene
from foveal.retinas.zoom import ZoomRetina

#: Of a call's own boxes, the strongest are kept: this many, and down to this score.
MOST_BOXES, WEAKEST_SCORE = 100, 0.05


@dataclass(frozen=True)
class Call:
    """
    Attributes:
        footprints: by look.
        boxes: the detector's, each as x0, y0, x1, y1 in the input, class and score in per cent.
    """

    looks: list[Look]
    footprints: list[Footprint]
    pack: Pack
    boxes: np.ndarray

    @classmethod
    def of(cls, looks: list[Look], retina: Retina[Any], classes: Classes) -> "Call":
        pack = _layout([look.gaze for look in looks], retina)
        footprints = [Footprint.of(look, retina) for look in looks]
        return cls(looks, footprints, pack, _strongest(looks, pack, classes))

    def render(self, retina: Retina[Any], scene: Scene) -> np.ndarray:
        """What the detector was given."""
        return self.pack.render(functools.partial(retina.render, scene))


def _layout(gazes: list[AnyGaze], retina: Retina[Any]) -> Pack:
    """As the policy packs views. A result doesn't hold any other layout, so those go in a row."""
    spec = retina.input_spec
    shares = [spec.share(gaze.view_size) for gaze in gazes]
    if isinstance(retina, ZoomRetina) and retina.packs and max(shares) < 1 and sum(shares) <= 1:
        room = [packs.slot_size(spec, share) for share in shares]
        if np.less_equal([gaze.view_size for gaze in gazes], room).all():
            return packs.pack(gazes, shares, spec)
    widths, heights = zip(*(gaze.view_size for gaze in gazes), strict=True)
    edges = itertools.pairwise(itertools.accumulate(widths, initial=0))
    slots = tuple((x0, 0, x1, height) for (x0, x1), height in zip(edges, heights, strict=True))
    return Pack(tuple(gazes), slots, (sum(widths), max(heights)))


def _strongest(looks: list[Look], pack: Pack, classes: Classes) -> np.ndarray:
    tables = [np.zeros((0, 6))]
    for look, (x, y, _, _) in zip(looks, pack.slots, strict=True):
        scores = classes.pool(look.detections)[:, : classes.wanted]
        if scores.size:
            xyxy = np.add(look.detections.xyxy, (x, y, x, y))
            tables.append(np.column_stack([xyxy, scores.argmax(axis=1), scores.max(axis=1)]))
    table = np.vstack(tables)
    table = table[np.argsort(-table[:, 5])[:MOST_BOXES]]
    return np.rint(table[table[:, 5] >= WEAKEST_SCORE] * (1, 1, 1, 1, 1, 100)).astype(int)
