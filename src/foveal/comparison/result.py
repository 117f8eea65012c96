"""What `compare` returns."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import foveal
from foveal.comparison import tables
from foveal.comparison.scores import Accuracy, Scores
from foveal.comparison.validation import CalibrationGain
from foveal.comparison.verdict import Verdict
from foveal.evaluation import metrics
from foveal.evaluation.metrics import Estimate
from foveal.evaluation.tables import table
from foveal.sources import BandSpec
from foveal.storage.files import PARTIAL, numbered, replacing

FORMAT = 1
SUFFIXES = (".json", ".html", ".svg")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """
    Attributes:
        paths: the images that were used.
        labelled: if not, every figure is agreement with thorough tiling, and not accuracy.
        calibration: None if there was no cross-validation.
    """

    folder: str
    detector: str
    paths: Sequence[Path]
    labelled: bool
    methods: Sequence[Scores]
    verdict: Verdict
    calibration: CalibrationGain | None
    overlap: float
    bands: BandSpec

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.methods)} methods on {len(self.paths)} images>"

    def __str__(self) -> str:
        leading = dict.fromkeys([self.methods[0], self.verdict.rival, self.verdict.foveal])
        parts = [
            self.caption,
            table(*tables.overall(self.methods, self.labelled)),
            table(*tables.by_class(list(leading), self.labelled)),
            "\n".join(self.conclusions),
        ]
        return "\n\n".join(parts)

    @property
    def compared_by(self) -> str:
        """What overlaps were measured on: "boxes", "oriented boxes" or "masks"."""
        return metrics.compared_by(image for each in self.methods for image in each.matches)

    @property
    def caption(self) -> str:
        measure, shares = "Accuracy", "Precision and recall"
        if not self.labelled:
            measure = "Agreement with thorough tiling, not accuracy,"
            shares = "The shares of boxes that both found"
        return (
            f"{measure} in % and costs for one image, with 95% intervals over {len(self.paths)} "
            f"image(s), by the overlap of {self.compared_by}. "
            f"{shares} are at each method's threshold of best F1."
        )

    @property
    def conclusions(self) -> list[str]:
        """The verdict and its reasons, what `calibrate` would add, and the options to use."""
        lines = list(self.verdict.sentences)
        if self.calibration:
            lines.append(str(self.calibration))
        opening = "Use" if self.verdict.winner == "foveal" else "If you try foveal, use"
        return [*lines, f"{opening}: {self.verdict.options}"]

    def as_dict(self) -> dict[str, Any]:
        verdict, gain = self.verdict, self.calibration
        return {
            "format": FORMAT,
            "version": foveal.__version__,
            "folder": self.folder,
            "detector": self.detector,
            "images": len(self.paths),
            "labelled": self.labelled,
            "compared_by": self.compared_by,
            "overlap": self.overlap,
            "methods": [self._entry(each) for each in self.methods],
            "verdict": {
                "winner": verdict.winner,
                "looks": verdict.looks,
                "min_confidence": verdict.min_confidence,
                "rival": verdict.rival.method.setting,
                "text": " ".join(self.conclusions),
            },
            "calibration": gain
            and {"images": len(gain.before.outcomes), **_figures({"ap50_gain": gain.ap50})},
        }

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the figures, the report and the plot, under a name that is free.

        The plot needs Matplotlib, and is left out without it. Returns the paths.
        """
        from foveal.comparison import plot, report

        def is_free(path: Path) -> bool:
            return not any(os.path.lexists(path.with_suffix(suffix)) for suffix in SUFFIXES)

        drawing = plot.svg(self) if plot.can_draw() else None
        texts = json.dumps(self.as_dict(), indent=1) + "\n", report.page(self, drawing), drawing
        stem, written = next(filter(is_free, numbered(Path(folder, "comparison")))), []
        for suffix, text in zip(SUFFIXES, texts, strict=True):
            if text:
                with replacing(stem.with_suffix(suffix), PARTIAL) as scratch:
                    scratch.write_text(text, "utf-8", errors="replace")
                written.append(stem.with_suffix(suffix))
        return written

    def _entry(self, scores: Scores) -> dict[str, Any]:
        classes = {name: _accuracy(own) for name, own in scores.by_class.items()}
        measured = _accuracy(scores.overall) | {"classes": classes}
        costs = _figures({"calls": scores.calls, "seconds": scores.seconds})
        named = {key: getattr(scores.method, key) for key in ("kind", "setting", "tile", "looks")}
        entry = named | costs | {"threshold": scores.threshold}
        return entry | (measured if self.labelled else {"ap50": None, "agreement": measured})


def _accuracy(accuracy: Accuracy) -> dict[str, Any]:
    return {"objects": accuracy.objects} | _figures(accuracy.figures)


def _figures(estimates: dict[str, Estimate]) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name, estimate in estimates.items():
        figures[name] = round(estimate.value, 4)
        figures[f"{name}_interval"] = [round(estimate.low, 4), round(estimate.high, 4)]
    return figures
