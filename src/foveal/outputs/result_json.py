"""The JSON result, which holds the objects and every look's raw detections."""

import json
import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from foveal.core.detections import WEAKEST_CUE, Detections
from foveal.core.gazes import AnyGaze, FixatedGaze, Gaze, SphereGaze
from foveal.core.record import Look, Objects, Run
from foveal.errors import InputError, UsageError
from foveal.explorer import Explorer
from foveal.geometry import oriented, outlines
from foveal.outputs.result_schema import (
    FORMAT,
    Header,
    Options,
    StoredDetections,
    StoredLook,
    StoredObject,
    StoredResult,
)
from foveal.outputs.subject import Subject
from foveal.protocols import Retina
from foveal.storage.digests import ImageId, digest
from foveal.storage.text import read_json

#: The release whose results name no version.
FIRST_VERSION = "0.1.0"


def encode(subject: Subject) -> tuple[str, str]:
    """The file's text, and its checksum."""
    content = msgspec.to_builtins(_stored(subject))
    content["checksum"] = checksum = _checksum(content)
    return json.dumps(content, allow_nan=False) + "\n", checksum


def read(path: Path) -> Subject:
    try:
        content = read_json(path)
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from error
    try:
        if (layout := msgspec.convert(content, Header).format) > FORMAT:
            raise InputError(f"{path} has format {layout}, which needs a newer foveal.")
        stored = msgspec.convert(content, StoredResult)
        for options in (stored.settings, stored.method):
            msgspec.convert(options, Options)
        run = _run(stored)
    except (msgspec.ValidationError, UsageError) as error:
        raise InputError(f"{path} is not a result of foveal's: {error}.") from error
    checksum = _checksum(content)
    return Subject(
        run,
        stored.image,
        stored.detector,
        settings=_settings(stored),
        detector_title=stored.detector_title,
        version=stored.version or FIRST_VERSION,
        image_id=stored.image_id or ImageId(),
        fingerprint=stored.fingerprint,
        checksum=checksum,
        edited=stored.checksum not in (None, checksum),
    )


def _checksum(content: dict[str, Any]) -> str:
    """The same for any spacing, order of keys and spelling of numbers."""
    values = {key: content[key] for key in content.keys() - {"checksum", "fingerprint"}}
    return digest(json.dumps(_as_floats(values), sort_keys=True).encode())


def _as_floats(values: dict[str, Any]) -> Any:
    return json.loads(json.dumps(values), parse_int=float)


def _stored(subject: Subject) -> StoredResult:
    run, seconds = subject.run, subject.camera_seconds
    missed, interval = subject.missed()
    # Looks name their classes by place in one of these lists, of which there is usually one.
    vocabularies = list(dict.fromkeys(look.detections.names for look in run.looks))
    return StoredResult(
        format=FORMAT,
        image=subject.image,
        width=run.size[0],
        height=run.size[1],
        version=subject.version,
        detector=subject.detector,
        detector_title=subject.detector_title,
        settings=plain(subject.settings),
        method=plain(run.method),
        image_id=subject.image_id,
        fingerprint=subject.fingerprint,
        detector_calls=run.detector_calls,
        camera_seconds=None if seconds is None else round(seconds, 3),
        stopped=run.stopped,
        expected_missed=missed,
        missed_interval=interval,
        seen_sharply=round(float(run.seen_sharply), 4),
        objects=_stored_objects(subject),
        classes=list(map(str, run.objects.names)),
        detector_classes=list(map(list, vocabularies)),
        looks=[_stored_look(look, vocabularies) for look in run.looks],
    )


def plain(values: dict[str, Any]) -> dict[str, Any]:
    """Options as JSON holds them. A part that was given as an object keeps only a name."""

    def convert(value: object) -> Any:
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        return getattr(value, "__name__", type(value).__name__)

    return json.loads(json.dumps(values, default=convert))


def _stored_objects(subject: Subject) -> list[StoredObject]:
    objects, entries = subject.run.objects, []
    distributions = _sparse(objects.distribution, 5e-5)
    for (label, confidence, (x0, y0, x1, y1)), angles, distribution, looks in zip(
        subject.rows(), subject.angles(), distributions, objects.looks, strict=True
    ):
        entry = StoredObject(
            xyxy=(x0, y0, x1, y1),
            label=str(label),
            confidence=confidence,
            distribution={str(objects.names[k]): p for k, p in distribution},
            looks=list(map(int, looks)),
        )
        if angles:
            entry.yaw, entry.pitch, width, height = angles
            entry.angular_size = width, height
        entries.append(entry)
    for name, column in _stored_shapes(objects).items():
        for entry, shape in zip(entries, column, strict=True):
            setattr(entry, name, shape)
    return entries


def _stored_shapes(found: Objects | Detections) -> dict[str, Any]:
    """Those that it has, by name, with an entry for each row."""
    shapes: dict[str, Any] = {}
    if found.corners is not None:
        shapes["corners"] = found.corners.astype(float).round(2).tolist()
    if found.polygons is not None:
        shapes["polygons"] = list(map(outlines.as_lists, found.polygons))
    return shapes


def _stored_look(look: Look, vocabularies: list[tuple[str, ...]]) -> StoredLook:
    found = look.detections
    detections = StoredDetections(
        classes=vocabularies.index(found.names),
        exclusive=found.exclusive,
        partial=found.partial,
        xyxy=found.xyxy.astype(float).round(2).tolist(),
        scores=_sparse(found.scores, WEAKEST_CUE / 2),
        **_stored_shapes(found),
    )
    return StoredLook(call=look.call, **plain(vars(look.gaze)), detections=detections)


def _settings(stored: StoredResult) -> dict[str, Any]:
    """The order of the classes, which sorting the keys loses, is that of `classes`."""
    if not (pools := stored.settings.get("classes")):
        return stored.settings
    ordered = {label: pools[label] for label in stored.classes if label in pools}
    return stored.settings | {"classes": ordered | pools}


def _run(stored: StoredResult) -> Run:
    size, retina, looks = (stored.width, stored.height), _retina(stored), []
    for index, entry in enumerate(stored.looks):
        gaze, found = _gaze(entry), entry.detections
        names = stored.detector_classes[found.classes]
        scores = _dense(found.scores, len(names))
        detections = Detections(
            found.xyxy,
            scores,
            names,
            found.exclusive,
            found.partial,
            corners=found.corners,
            polygons=found.polygons,
        )
        call = index if entry.call is None else entry.call
        looks.append(Look(gaze, detections, retina.locate(gaze), call))
    ending = tuple(looks), stored.stopped, stored.expected_missed, stored.seen_sharply
    interval = stored.missed_interval
    return Run(size, _objects(stored), *ending, missed_interval=interval, method=stored.method)


def _retina(stored: StoredResult) -> Retina[Any]:
    """One that was given as an object can't be made again, so its views count as windows."""
    method = stored.method
    options = {
        key: method[key] for key in ("retina", "panorama", "camera", "input_size") if key in method
    }
    if "preset" in method and not stored.settings.get("retina"):
        options["retina"] = "laplacian"
    return Explorer((stored.width, stored.height), **options).retina


def _gaze(entry: StoredLook) -> AnyGaze:
    if entry.window is None:
        return SphereGaze(entry.view_size, entry.yaw or 0.0, entry.pitch or 0.0, entry.fov or 0.0)
    if entry.fixation:
        return FixatedGaze(entry.window, entry.view_size, entry.fixation)
    return Gaze(entry.window, entry.view_size)


def _objects(stored: StoredResult) -> Objects:
    """A label that was edited may be of a new class, and an added object may have no shape."""
    entries = stored.objects
    shares = [entry.distribution or {entry.label: 1.0} for entry in entries]
    labels = [entry.label for entry in entries]
    names = tuple(dict.fromkeys([*stored.classes, *labels, *(k for row in shares for k in row)]))
    column = {name: number for number, name in enumerate(names)}
    angles = None
    if "panorama" in stored.method:
        angles = np.array([(e.yaw, e.pitch, *(e.angular_size or ())) for e in entries], float)
    xyxy = np.array([entry.xyxy for entry in entries], float).reshape(-1, 4)
    carriers: list[Any] = [*entries, *(look.detections for look in stored.looks)]
    corners = polygons = None
    if any(carrier.corners is not None for carrier in carriers):
        upright = zip(entries, oriented.from_boxes(xyxy).tolist(), strict=True)
        corners = np.array([e.corners or box for e, box in upright], float).reshape(-1, 4, 2)
    if any(carrier.polygons is not None for carrier in carriers):
        polygons = [[np.array(ring, float) for ring in entry.polygons or ()] for entry in entries]
    return Objects(
        xyxy=xyxy,
        labels=labels,
        confidence=np.array([entry.confidence for entry in entries], float),
        distribution=_dense([[(column[k], row[k]) for k in row] for row in shares], len(names)),
        names=names,
        looks=[tuple(entry.looks or ()) for entry in entries],
        angles=None if angles is None else angles.reshape(-1, 4),
        corners=corners,
        polygons=polygons,
    )


def _sparse(table: np.ndarray, least: float) -> list[list[tuple[int, float]]]:
    """Each row as (column, value) pairs, the largest first, without the values below `least`."""
    rows, columns = (table >= least).nonzero()
    values = table[rows, columns].astype(float).round(5)
    order = np.argsort(-values, kind="stable")
    sparse: list[list[tuple[int, float]]] = [[] for _ in table]
    for row, column, value in zip(
        *(x[order].tolist() for x in (rows, columns, values)), strict=True
    ):
        sparse[row].append((column, value))
    return sparse


def _dense(sparse: list[list[tuple[int, float]]], columns: int) -> np.ndarray:
    table = np.zeros((len(sparse), columns))
    for row, pairs in zip(table, sparse, strict=True):
        for column, value in pairs:
            row[column] = value
    return table
