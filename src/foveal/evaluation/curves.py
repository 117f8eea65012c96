"""`evaluate`: how good the result is after each call, over a labelled folder."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import foveal
from foveal.api import Pipeline, defaults, explore
from foveal.calibration.scope import labels_for, spread
from foveal.core.classes import ClassSpec
from foveal.detectors import DetectorSpec, declared_input, load_detector, name_of, title_of
from foveal.errors import InputError, known_options, whole_number
from foveal.evaluation import plots
from foveal.evaluation.cells import CellTruth
from foveal.evaluation.metrics import (
    MOST_BOXES,
    Matches,
    Ranking,
    centred,
    compared_by,
    mean_over_images,
    resamples,
)
from foveal.evaluation.plots import Line, Panel
from foveal.evaluation.tables import table
from foveal.explorer import Explorer
from foveal.labelled.data import Truth
from foveal.models.calibration import Calibration
from foveal.outputs.result_json import plain
from foveal.storage.files import numbered, replacing

FORMAT = 1
TITLES = {"ap": "AP", "ap50": "AP50", "f1": "F1", "cell_f1": "Cell F1"}
#: For the table, which may be copied without its caption.
HEADINGS = TITLES | {key: f"{TITLES[key]}, {MOST_BOXES} boxes an image" for key in ("ap", "ap50")}
#: Average precision reads the objects down to this confidence.
AP_CONFIDENCE = 0.001
#: The settings that a plot's title names.
PARTS = ("preset", "retina", "belief", "policy")
MOST_LOOKS, DRAWS = 1000, 200


@dataclass(frozen=True)
class Evaluation:
    """
    Attributes:
        curves: for each key of `TITLES`, its percentage after each call, with a 95% interval.
        calls: the mean number of detector calls made; searches that ran out made fewer.
        folder, detector, detector_title, settings: what was evaluated; see `Subject`.
        compared_by: what overlaps were measured on: "boxes", "oriented boxes" or "masks".
    """

    images: int
    calls: float
    curves: dict[str, Line]
    folder: str
    detector: str
    detector_title: str
    settings: dict[str, Any]
    compared_by: str = "boxes"

    def __str__(self) -> str:
        def cell(one: Line, row: int) -> str:
            return f"{one['value'][row]:.1f} ({one['low'][row]:.1f} to {one['high'][row]:.1f})"

        rows = [
            [str(look), *(cell(self.curves[key], row) for key in TITLES)]
            for row, look in enumerate(self.curves["ap"]["x"])
        ]
        note = f"\nOverlaps are those of the {self.compared_by}." * (self.compared_by != "boxes")
        return table(["Look", *HEADINGS.values()], rows) + note

    def save(self, path: str | Path) -> None:
        """Write the figures as JSON."""
        with replacing(Path(path)) as scratch:
            scratch.write_text(self._json())

    def place_in(self, folder: Path) -> Path:
        """Where in a folder its JSON, and a plot of the same stem, replace nothing else."""

        def is_free(path: Path) -> bool:
            if path.is_file():
                return path.read_text(errors="replace") == self._json()
            return not (os.path.lexists(path) or os.path.lexists(path.with_suffix(".png")))

        return next(filter(is_free, numbered(folder / "evaluation.json")))

    def plot(self, path: str | Path) -> None:
        groups = {
            f"Average precision, of {MOST_BOXES} boxes an image": ["ap", "ap50"],
            "F1": ["f1", "cell_f1"],
        }
        panels = [
            Panel(
                title=title,
                x="Detector calls",
                y="%",
                lines={TITLES[k]: self.curves[k] for k in keys},
            )
            for title, keys in groups.items()
        ]
        parts = [f"{k} {self.settings[k]}" for k in PARTS if self.settings[k]] or ["default policy"]
        subject = ", ".join([self.detector_title, *parts])
        plots.draw(f"{subject}\n{self.images} images, with 95% intervals", panels, Path(path))

    def _json(self) -> str:
        header = {"format": FORMAT, "version": foveal.__version__, "boxes_per_image": MOST_BOXES}
        return json.dumps(header | vars(self)) + "\n"


class ImageScores:
    """One image's scores after each call. Call it with the explorer each time."""

    def __init__(self, truth: Truth) -> None:
        self.truth = truth
        self.matches: list[Matches] = []
        self.cell_f1: list[float] = []

    def __call__(self, explorer: Explorer) -> None:
        found = explorer.belief.objects(AP_CONFIDENCE)
        self.matches.append(Matches.of(self.truth, found))
        shown = found[found.confidence >= explorer.min_confidence]
        self.cell_f1.append(CellTruth(self.truth, explorer.size).f1_of(shown))


def curve(
    scores: Sequence[ImageScores], metric: str, looks: int, weights: np.ndarray
) -> np.ndarray:
    """A key of `TITLES` in percent, (B, looks). A search that ended keeps its last result."""
    values = []
    for look in range(min(looks, max(len(one.matches) for one in scores))):
        if metric == "cell_f1":
            f1 = np.array([one.cell_f1[: look + 1][-1] for one in scores])
            values.append(mean_over_images(f1, weights))
        else:
            ranking = Ranking([one.matches[: look + 1][-1] for one in scores])
            values.append(centred(getattr(ranking, metric)(weights)))
    return 100 * np.array(values + values[-1:] * (looks - len(values))).T


@known_options(Pipeline, Explorer)
def evaluate(
    folder: str | os.PathLike[str],
    *,
    detector: DetectorSpec = "detr",
    classes: ClassSpec = None,
    looks: int = 10,
    images: int | None = None,
    track: Callable[[list[Any]], Iterable[Any]] = iter,
    on_error: Callable[[InputError], None] | None = None,
    **options: Any,
) -> Evaluation:
    """Explore each labelled image, and score the objects after every call.

    Args:
        folder: images with COCO, YOLO or DOTA labels.
        classes: the default is every labelled class that the detector knows, or that the
            `calibration` has taught it.
        images: use only this many, spread evenly over the folder.
        track: wraps the list of images, to show progress.
        on_error: hears of an image that can't be used, which is then left out.
        options: those of `Explorer`, such as `retina` and `policy`.
    """
    whole_number("looks", looks, 1, MOST_LOOKS)
    detect = load_detector(detector)
    fitted = Pipeline(detect, **options).calibration if options.get("calibration") else None
    if not (labelled := labels_for(folder, detect, classes, fitted.aliases if fitted else ())):
        raise InputError(f"{folder} has no COCO, YOLO or DOTA labels to evaluate against.")
    count = len(labelled.images) if images is None else whole_number("images", images, 1)
    options |= {"detector": detect, "classes": labelled.classes, "looks": looks}
    scores = []
    for image in track(spread(labelled.images, count)):
        try:
            explore(image.path, on_look=(one := ImageScores(image.truth)), **options)
            if not one.matches:
                raise InputError(f"{image.path} holds no data.")
            scores.append(one)
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)
    if not scores:
        raise InputError(f"{folder} has no image that can be evaluated.")
    weights = resamples(len(scores), np.random.default_rng(0), DRAWS)
    curves = {key: plots.line(curve(scores, key, looks, weights)) for key in TITLES}
    settings = plain(
        defaults() | declared_input(detect) | {k: v for k, v in options.items() if k != "detector"}
    )
    if fitted and isinstance(options["calibration"], Calibration):
        settings["calibration"] = fitted.source
    return Evaluation(
        images=len(scores),
        calls=float(np.mean([len(one.matches) for one in scores])),
        curves=curves,
        compared_by=compared_by(one.matches[-1] for one in scores),
        folder=os.fspath(folder),
        detector=name_of(detect),
        detector_title=title_of(detect),
        settings=settings,
    )
