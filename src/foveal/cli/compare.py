"""`foveal compare`."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import click
from click import option

from foveal.cli import options
from foveal.cli.console import say, track
from foveal.cli.options import PATH
from foveal.errors import UsageError


@click.command()
@click.argument("folder", type=PATH)
@option("--out", type=PATH, default="out", metavar="DIR", help="For the report, plot and figures.")
@options.detector
@options.classes
@option("--tile", metavar="SIDES", help="Your tiles' side in pixels, or several, as in 640,320.")
@option("--overlap", default=0.2, metavar="SHARE", help="How much neighbouring tiles overlap.")
@option(
    "--merge",
    metavar="RULES",
    help="How tiles' boxes are merged: nms, nms-ios, greedy (SAHI's default) or greedy-iou. "
    "By default the first three are tried.",
)
@option("--match-threshold", type=float, metavar="P", help="Boxes merge from this overlap on: 0.5.")
@option(
    "--min-score",
    type=float,
    metavar="P",
    help="Tiling drops weaker boxes: 0.002, or 0.3 with greedy merging.",
)
@option(
    "--looks",
    metavar="BUDGETS",
    help="foveal's budgets, as in 4,8,16. By default they go up to the best tiling's calls.",
)
@options.images
@option("--bands", metavar="R,G,B", help="The bands to look at, numbered from 1; or one, as grey.")
@options.calibration
@option(
    "--cross-validate/--no-cross-validate",
    default=True,
    help="Estimate what `foveal calibrate` would add.",
)
@option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def compare(
    folder: Path,
    out: Path,
    detector: str,
    tile: str | None,
    merge: str | None,
    looks: str | None,
    calibration: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Say whether to switch from tiling, by running both on your own images and detector.

    With no labels, it reports agreement with thorough tiling, which is not accuracy.
    """
    from foveal.comparison import plot, study

    sides, budgets = _whole_numbers("--tile", tile), _whole_numbers("--looks", looks)
    _check_writable(out)
    skipped = options.Skipped()
    comparison = study.compare(
        folder,
        tile=sides,
        merge=None if merge is None else merge.split(","),
        looks=budgets,
        calibration=options.open_calibration(calibration),
        detector=options.open_detector(detector, cache=False),
        track=track,
        on_error=skipped,
        **settings,
    )
    print(json.dumps(comparison.as_dict()) if as_json else comparison, flush=True)
    say(f"Wrote {', '.join(map(str, comparison.save(out)))}")
    if not plot.can_draw():
        say('There is no plot without Matplotlib: pip install ".[plot]"')
    sys.exit(skipped.status)


def _whole_numbers(name: str, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(word) for word in text.split(",")]
    except ValueError:
        raise UsageError(f"{name} takes whole numbers with commas between, not {text!r}.") from None


def _check_writable(out: Path) -> None:
    """Before the work, which is long."""
    nearest = next(path for path in (out, *out.absolute().parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UsageError(f"--out can't be used: {nearest} isn't a folder that you may write in.")
