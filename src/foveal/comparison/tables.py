"""The rows that the terminal and the report both show."""

from collections.abc import Sequence

from foveal.comparison.scores import Accuracy, Scores
from foveal.evaluation.metrics import Estimate

Table = tuple[list[str], list[list[str]]]


def overall(methods: Sequence[Scores], labelled: bool) -> Table:
    header = ["Method", *_headings(labelled), "Threshold", "Calls", "Seconds"]
    rows = [
        [
            each.method.title,
            *_cells(each.overall),
            f"{each.threshold:.2f}",
            _cell(each.calls, 1),
            _cell(each.seconds, 2),
        ]
        for each in methods
    ]
    return header, rows


def by_class(methods: Sequence[Scores], labelled: bool) -> Table:
    rows = [
        [f"{name} ({accuracy.objects})", each.method.title, *_cells(each.by_class[name])]
        for name, accuracy in methods[0].by_class.items()
        for each in methods
    ]
    return ["Class (objects)", "Method", *_headings(labelled)], rows


def _headings(labelled: bool) -> list[str]:
    if labelled:
        return ["AP50", "AP", "Precision", "Recall"]
    return ["Agreement, AP50", "Agreement, AP", "Of its boxes", "Of tiling's"]


def _cells(accuracy: Accuracy) -> list[str]:
    return [_cell(estimate, 1, 0) for estimate in accuracy.figures.values()]


def _cell(estimate: Estimate, digits: int, interval_digits: int | None = None) -> str:
    """The interval is left out where the draws don't differ."""
    spec = f".{digits if interval_digits is None else interval_digits}f"
    low, high = format(estimate.low, spec), format(estimate.high, spec)
    return f"{estimate.value:.{digits}f}" + (f" ({low}–{high})" if low != high else "")
