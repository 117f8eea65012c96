"""The replay page: one file that shows, call by call, why a search looked where it did."""

import math
import re
from collections import Counter
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from foveal.core.gazes import FixatedGaze, SphereGaze
from foveal.outputs.replay import document, figures, heatmap, index
from foveal.outputs.replay.calls import Call
from foveal.outputs.replay.document import framed as framed
from foveal.outputs.replay.history import History
from foveal.outputs.replay.image_store import ImageStore
from foveal.outputs.replay.index import write_all as write_all
from foveal.outputs.replay.shapes import shapes_of
from foveal.outputs.replay.sightings import sightings_of
from foveal.outputs.replay.track_history import TrackState
from foveal.outputs.subject import Subject
from foveal.policies.stopping import REASONS

#: A page aims at this many bytes, and this many more for each call, up to the last figure.
BYTES, BYTES_A_CALL, MOST_BYTES = 1_650_000, 16_000, 9_600_000
#: What the markup, the style, the scripts and the thumbnail take of that.
FRAME_BYTES = 75_000
#: The pictures have at least this share, however many objects there are.
PICTURE_SHARE = 0.5

SCRIPTS = (
    *document.PLAYER,
    "image_store",
    "objects",
    "caption",
    "stage",
    "view",
    "gallery",
    "detail",
    "explore",
)

#: What calibrations know a model by, and all that a result with no title for it holds.
HASHED = re.compile(r"(?P<kind>.+)-[0-9a-f]{12}")


def write(subject: Subject, path: Path) -> None:
    document.save(page(subject), path)


def page(subject: Subject, budget: int | None = None) -> str:
    """The page holds the image's own name, and neither its folders nor its metadata.

    Args:
        budget: the bytes to keep to. More gives sharper pictures of a large image.
    """
    run, scene = subject.run, subject.pixels()
    history = History.of(subject)
    data = document.pack(_data(history) | {"shapes": shapes_of(run.objects)})
    budget = budget or min(BYTES + BYTES_A_CALL * len(history.calls), MOST_BYTES)
    spare = max(budget - FRAME_BYTES - len(data), PICTURE_SHARE * budget)
    images = ImageStore(run.objects, scene, history, spare * 3 / 4)  # as base 64
    return document.render(
        "explore",
        SCRIPTS,
        title=PurePath(subject.image).name,
        detector=_detector(subject),
        indexed=subject.indexed,
        index_link=index.link_from(subject.image),
        missed=history.missed[-1] if history.rebuilt else figures.missed(run),
        sharp=figures.sharp(run.seen_sharply),
        run=run,
        counts=Counter(run.objects.labels).most_common(),
        reason=REASONS.get(str(run.stopped)),
        history=history,
        thumbnail=images.thumbnail,
        data=data,
        images=images.as_dict(),
    )


def _detector(subject: Subject) -> str:
    name = PurePath(subject.detector_title or subject.detector).name
    hashed = not subject.detector_title and HASHED.fullmatch(name)
    return f"an unnamed {hashed['kind']} model" if hashed else name


def _data(history: History) -> dict[str, Any]:
    gain = history.maps.get("gain")
    return {
        "size": history.size,
        "names": history.names,
        "colours": history.colours,
        "threshold": history.threshold,
        "wraps": history.wraps,
        "sharpFrom": history.sharp_from,
        "calls": [_call(call) for call in history.calls],
        "missed": history.missed,
        "objects": [[_rounded(state, history.threshold) for state in t] for t in history.tracks],
        "sightings": sightings_of(history),
        "heatmap": gain and {"ramp": heatmap.RAMP, "ranges": heatmap.ranges(gain)},
        "maps": {name: frames.as_dict() for name, frames in history.maps.items()},
    }


def _call(call: Call) -> dict[str, Any]:
    looks = [
        {
            "slot": slot,
            "window": footprint.window,
            "fixation": gaze.fixation if isinstance(gaze, FixatedGaze) else None,
            "pose": np.round(gaze.pose, 1) if isinstance(gaze, SphereGaze) else None,
            "outline": [polygon.round(1) for polygon in footprint.polygons],
            "extent": footprint.extent.round(1),
            "zoom": round(footprint.zoom, 4),
        }
        for gaze, slot, footprint in zip(
            call.pack.gazes, call.pack.slots, call.footprints, strict=True
        )
    ]
    return {"inputSize": call.pack.view_size, "boxes": call.boxes, "looks": looks}


def _rounded(state: TrackState, threshold: float) -> TrackState:
    """The confidence stays on its side of the threshold, and rounds to the same per cent."""
    confidence = math.floor(state.confidence * 1e4) / 1e4
    if state.confidence >= threshold:
        confidence = max(confidence, threshold)
    return state._replace(confidence=confidence)
