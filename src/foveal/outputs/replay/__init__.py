"""The replay page: one file that shows, look by look, why a search looked where it did."""

from collections import Counter
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from foveal.outputs.replay import document, heatmap
from foveal.outputs.replay.document import framed as framed
from foveal.outputs.replay.history import History
from foveal.outputs.replay.image_store import ImageStore
from foveal.outputs.replay.index import write_all as write_all
from foveal.outputs.subject import Subject
from foveal.policies.stopping import REASONS

#: A page aims at this many bytes, and this many more for each look, up to the last figure.
BYTES, BYTES_A_LOOK, MOST_BYTES = 1_650_000, 16_000, 9_600_000
#: What the markup, the style, the scripts and the thumbnail take of that.
FRAME_BYTES = 60_000
#: The pictures have at least this share, however many objects there are.
PICTURE_SHARE = 0.5

SCRIPTS = (
    *document.PLAYER,
    "image_store",
    "objects",
    "stage",
    "view",
    "gallery",
    "detail",
    "explore",
)


def write(subject: Subject, path: Path) -> None:
    document.save(page(subject), path)


def page(subject: Subject, budget: int | None = None) -> str:
    """The page holds the image's own name, and neither its folders nor its metadata.

    Args:
        budget: the bytes to keep to. More gives sharper pictures of a large image.
    """
    run, scene = subject.run, subject.pixels()
    history = History.of(subject)
    data = document.pack(_data(history))
    budget = budget or min(BYTES + BYTES_A_LOOK * len(run.looks), MOST_BYTES)
    spare = max(budget - FRAME_BYTES - len(data), PICTURE_SHARE * budget)
    images = ImageStore(run, scene, history.retina, spare * 3 / 4)  # as base 64
    return document.render(
        "explore",
        SCRIPTS,
        title=PurePath(subject.image).name,
        detector=PurePath(subject.detector).name,
        run=run,
        counts=Counter(run.objects.labels).most_common(),
        reason=REASONS.get(str(run.stopped)),
        history=history,
        thumbnail=images.thumbnail,
        data=data,
        images=images.as_dict(),
    )


def _data(history: History) -> dict[str, Any]:
    worth = history.maps.get("worth")
    return {
        "size": history.size,
        "names": history.names,
        "colours": history.colours(),
        "minConfidence": history.min_confidence,
        "wraps": history.wraps,
        "looks": [
            {
                "window": step.gaze.window,
                "viewSize": step.gaze.view_size,
                "fixation": step.gaze.fixation,
                "pose": None if step.gaze.yaw is None else np.round(step.gaze.pose, 1),
                "outline": [polygon.round(1) for polygon in step.footprint.polygons],
                "extent": step.footprint.extent.round(1),
                "zoom": round(step.footprint.zoom, 4),
                "boxes": step.boxes,
                "found": step.found,
                "missed": step.missed and round(step.missed, 2),
                "sharp": step.sharp and round(step.sharp, 4),
                "needed": round(step.needed, 4),
            }
            for step in history.steps
        ],
        "objects": [[_state(*state) for state in track] for track in history.tracks],
        "heatmap": worth and {"ramp": heatmap.RAMP, "ranges": heatmap.ranges(worth)},
        "maps": {name: frames.as_dict() for name, frames in history.maps.items()},
    }


def _state(step: int, confidence: float, *rest: Any) -> list[Any]:
    """Rounded down, so that it passes no threshold that the real figure doesn't."""
    return [step, float(np.floor(confidence * 1e4) / 1e4), *rest]
