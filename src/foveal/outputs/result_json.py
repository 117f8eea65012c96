"""The JSON result, which holds the objects and every look's raw detections."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from foveal.core.detections import WEAKEST_CUE, Detections
from foveal.core.record import Gaze, Look, Objects, Run
from foveal.errors import InputError
from foveal.outputs.subject import Subject

FORMAT = 1


def write(subject: Subject, path: Path) -> None:
    run, objects = subject.run, subject.run.objects
    # Looks name their classes by place in one of these lists, of which there is usually one.
    vocabularies = list(dict.fromkeys(look.detections.names for look in run.looks))
    stored = {
        "format": FORMAT,
        "image": subject.image,
        "width": run.size[0],
        "height": run.size[1],
        "detector": subject.detector,
        "settings": subject.settings,
        "method": run.method,
        "fingerprint": subject.fingerprint,
        "detector_calls": run.detector_calls,
        "stopped": run.stopped,
        "expected_missed": run.expected_missed and round(run.expected_missed, 3),
        "seen_sharply": round(run.seen_sharply, 4),
        "objects": [
            {
                "xyxy": box,
                **({"yaw": on[0], "pitch": on[1], "angular_size": on[2:]} if on else {}),
                "label": label,
                "confidence": confidence,
                "distribution": {objects.names[k]: p for k, p in distribution},
                "looks": looks,
            }
            for (label, confidence, box), on, distribution, looks in zip(
                subject.rows(),
                subject.angles(),
                _sparse(objects.distribution, 5e-5),
                objects.looks,
                strict=True,
            )
        ],
        "classes": objects.names,
        "detector_classes": vocabularies,
        "looks": [_look(look, vocabularies) for look in run.looks],
    }
    if (seconds := subject.camera_seconds) is not None:
        stored = {"format": FORMAT, "camera_seconds": round(seconds, 3)} | stored
    path.write_text(json.dumps(stored, allow_nan=False, default=_plain) + "\n")


def read(path: Path) -> Subject:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] == FORMAT:
            made = {key: stored[key] for key in ("image", "detector", "settings", "fingerprint")}
            return Subject(_run(stored), **made)
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a result of foveal's.") from error
    raise InputError(f"{path} has format {stored['format']}, which needs a newer foveal.")


def _plain(value: object) -> Any:
    """A setting that JSON has no form for."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else type(value).__name__


def _look(look: Look, vocabularies: list[tuple[str, ...]]) -> dict[str, Any]:
    found = look.detections
    place = vars(look.gaze) | ({} if look.gaze.fov is None else {"window": None})
    return {
        **{key: value for key, value in place.items() if value is not None},
        "detections": {
            "classes": vocabularies.index(found.names),
            "exclusive": found.exclusive,
            "partial": found.partial,
            "xyxy": _rounded(found.xyxy, 2),
            "scores": _sparse(found.scores, WEAKEST_CUE / 2),
        },
    }


def _run(stored: dict[str, Any]) -> Run:
    names, entries = tuple(stored["classes"]), stored["objects"]
    shares = [[(names.index(k), p) for k, p in e["distribution"].items()] for e in entries]
    size, method = (stored["width"], stored["height"]), stored.get("method", {})
    angles = None
    if "panorama" in method:
        angles = np.reshape([(e["yaw"], e["pitch"], *e["angular_size"]) for e in entries], (-1, 4))
    objects = Objects(
        xyxy=np.array([entry["xyxy"] for entry in entries], float).reshape(-1, 4),
        labels=[entry["label"] for entry in entries],
        confidence=np.array([entry["confidence"] for entry in entries], float),
        distribution=_dense(shares, len(names)),
        names=names,
        looks=[tuple(entry["looks"]) for entry in entries],
        angles=angles,
    )
    looks = []
    for entry in stored["looks"]:
        found = entry.pop("detections")
        classes = stored["detector_classes"][found["classes"]]
        scores = _dense(found["scores"], len(classes))
        place: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in entry.items()
        }
        place.setdefault("window", (0, 0, *size))
        detections = Detections(
            found["xyxy"], scores, classes, found["exclusive"], found["partial"]
        )
        looks.append(Look(Gaze(**place), detections))
    ending = (stored[key] for key in ("stopped", "expected_missed", "seen_sharply"))
    return Run(size, objects, tuple(looks), *ending, method=method)


def _rounded(values: np.ndarray, digits: int) -> list[Any]:
    return values.astype(float).round(digits).tolist()


def _sparse(table: np.ndarray, least: float) -> list[list[tuple[int, float]]]:
    """Each row as (column, value) pairs, the largest first, without the values below `least`."""
    rows, columns = (table >= least).nonzero()
    order = np.argsort(-table[rows, columns], kind="stable")
    rows, columns = rows[order], columns[order]
    values = _rounded(table[rows, columns], 5)
    sparse: list[list[tuple[int, float]]] = [[] for _ in table]
    for row, column, value in zip(rows.tolist(), columns.tolist(), values, strict=True):
        sparse[row].append((column, value))
    return sparse


def _dense(sparse: list[list[tuple[int, float]]], columns: int) -> np.ndarray:
    table = np.zeros((len(sparse), columns))
    for row, pairs in zip(table, sparse, strict=True):
        for column, value in pairs:
            row[column] = value
    return table
