"""The experiments of Simões (2021), chapter 4, with each claim beside our own figure."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import foveal
from foveal.calibration import calibrate
from foveal.calibration.scope import labels_for, spread
from foveal.core.detections import Detector
from foveal.detectors import DetectorSpec, identity_of, load_detector, name_of, title_of
from foveal.errors import InputError, UsageError, require, unknown_name, whole_number
from foveal.evaluation import plots
from foveal.evaluation.cache import CachedDetector
from foveal.evaluation.metrics import MOST_BOXES
from foveal.evaluation.tables import table
from foveal.evaluation.thesis import gazes, questions, scores
from foveal.evaluation.thesis.bench import Bench, Findings, Photo, Track
from foveal.models.calibration import Calibration, shipped
from foveal.sources import open_scene
from foveal.storage.files import cache_folder, replacing

#: YOLO's observation model is fitted on this many other photos.
YOLO_FIT_IMAGES = 250
#: All photos and their looks are held in memory.
MOST_IMAGES = 1000


def reproduce(
    folder: Path,
    out: Path,
    *,
    detector: DetectorSpec = "detr",
    calibration: Path | None = None,
    yolo: "DetectorSpec | None" = None,
    fit: Path | None = None,
    images: int = 150,
    seeds: int = 3,
    only: Iterable[str] | None = None,
    track: Track = lambda items, _: items,
) -> str:
    """Run the experiments on labelled photos, write them to `out`, and return the report.

    Args:
        calibration: for a detector other than the default, from `foveal calibrate`.
        yolo, fit: a second detector for Fig. 4.6, and other photos to calibrate it on.
        only: the names of the experiments to run.
    """
    require("matplotlib", "plot")
    experiments: dict[str, Callable[[Bench], Findings]] = {
        "scores": scores.observation_model,
        "fusion": scores.fusion_rules,
        "normalisation": gazes.normalisations,
        "yolo": partial(_with_yolo, yolo, fit),
        "gaze": gazes.acquisition_functions,
        "default": gazes.our_default,
        "pixels": questions.pixels,
        "scene": questions.scene_size,
    }
    chosen = list(only or experiments)
    if strange := [name for name in chosen if name not in experiments]:
        raise unknown_name("experiment", strange[0], experiments)
    if yolo and "yolo" in chosen and not (fit and fit.exists() and not fit.samefile(folder)):
        raise UsageError(
            "YOLO needs other labelled photos to be calibrated on: name them as `fit`."
        )
    bench = _bench(folder, detector, calibration, images, seeds, track)
    name = title_of(bench.photos[0].detector)
    stamp = _stamp(
        bench, identity_of(detector), yolo and (identity_of(yolo), fit and fit.resolve())
    )
    claims: list[list[str]] = []
    figures: dict[str, tuple[str, list[plots.Panel]]] = {}
    for experiment in chosen:
        findings = _remembered(stamp and f"{stamp}-{experiment}", experiments[experiment], bench)
        claims += findings["claims"]
        figures |= findings["figures"]
        for figure, (title, panels) in findings["figures"].items():
            plots.draw(title, panels, out / f"figure-{figure}.png")
    if "fusion" in chosen:
        scores.draw_heat_maps(bench, out / "figure-4.5.png")
    report = _report(claims, name, len(bench.photos), seeds)
    stored = json.dumps({"format": 1, "claims": claims, "figures": figures})
    for file, text in (("report.md", report), ("figures.json", stored)):
        with replacing(out / file) as scratch:
            scratch.write_text(text + "\n", encoding="utf-8")
    return report


def _bench(
    folder: Path, spec: DetectorSpec, file: Path | None, images: int, seeds: int, track: Track
) -> Bench:
    whole_number("images", images, 1, MOST_IMAGES)
    whole_number("seeds", seeds, 1, 100)
    detector, calibration = _cached(spec), Calibration.load(file) if file else None
    retina, fitted = shipped("laplacian").retina, calibration or shipped("laplacian")
    fitted.check(detector=name_of(detector), title=title_of(detector), retina=retina)
    if not (labelled := labels_for(folder, detector)):
        raise InputError(f"{folder} has no COCO or YOLO labels.")
    if any(group != [label] for label, group in labelled.classes.items()):
        raise InputError(f"The labels of {folder} must be the detector's own classes, not pools.")
    photos = [
        Photo(number, open_scene(image.path), image.truth, detector)
        for number, image in enumerate(spread(labelled.images, images))
    ]
    return Bench(photos, calibration, seeds, track)


def _cached(spec: DetectorSpec) -> Detector:
    """A function that declares no name can't be told from another, so nothing of it is kept."""
    return CachedDetector(load_detector(spec)) if identity_of(spec) else load_detector(spec)


def _with_yolo(yolo: "DetectorSpec | None", fit: Path | None, bench: Bench) -> Findings:
    """Figure 4.6 is about YOLO's duplicate boxes, of which DETR has few."""
    if not (yolo and fit):
        row = ["4.6 YOLO", "Needs a YOLO file and photos to calibrate it on", "", "not run"]
        return Findings(claims=[row], figures={})
    detector = _cached(yolo)
    fitted = calibrate(
        fit,
        detector=detector,
        retina="laplacian",
        images=min(YOLO_FIT_IMAGES, 2 * len(bench.photos)),
        track=lambda items: bench.track(items, "Calibrating YOLO"),
    )
    part = replace(bench.third(detector=detector), calibration=fitted)
    return gazes.normalisations(part, "4.6-yolo", "YOLO")


def _stamp(bench: Bench, detector: str | None, *settings: object) -> str | None:
    """A digest of all that the findings depend on: this package, the photos and the settings."""
    fitted = bench.calibration and bench.calibration.as_dict()
    digest = hashlib.sha256(repr((detector, settings, bench.seeds, fitted)).encode())
    for path in sorted(Path(foveal.__file__).parent.rglob("*")):
        if path.suffix in (".py", ".json"):
            digest.update(path.read_bytes())
    for photo in bench.photos:
        digest.update(photo.scene.read((0, 0, *photo.scene.size), photo.retina.frame).tobytes())
        digest.update(
            repr([np.asarray(part).tolist() for part in vars(photo.truth).values()]).encode()
        )
    return detector and digest.hexdigest()[:24]


def _remembered(key: str | None, experiment: Callable[[Bench], Findings], bench: Bench) -> Findings:
    path = cache_folder() / "thesis" / f"{key}.json"
    if key and path.exists():
        return json.loads(path.read_bytes())
    findings = experiment(bench)
    if key:
        with replacing(path) as scratch:
            scratch.write_text(json.dumps(findings))
    return findings


def _report(claims: Sequence[list[str]], detector: str, photos: int, seeds: int) -> str:
    failed = [
        f"- {where}: {text} ({verdict})"
        for where, text, _, verdict in claims
        if where.startswith("4") and verdict in ("no", "not shown")
    ]
    return "\n\n".join(
        [
            f"The detector is {detector}, not the thesis's YOLOv3, so only the comparisons carry "
            f"over. {photos} photos, {seeds} seeds. F1 is cell F1, and gazes lie on a lattice of "
            f"about 35. AP50 reads {MOST_BOXES} boxes an image. Brackets hold 95% intervals over "
            "photos; a claim is `not shown` where its interval allows either answer.",
            table(["Figure", "Claim", "Ours", "Holds"], claims),
            *(["What did not reproduce:", "\n".join(failed)] if failed else []),
        ]
    )
