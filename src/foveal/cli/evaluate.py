"""`foveal evaluate`."""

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
@option("--out", type=PATH, default="out", metavar="DIR", help="For the plot and figures.")
@options.detector
@options.classes
@option("--looks", default=10, metavar="N", help="Detector calls on each image.")
@options.images
@option(
    "--min-confidence",
    default=0.3,
    metavar="P",
    help="Cell F1 leaves out objects less likely than this.",
)
@options.retina
@options.belief
@options.policy
@options.preset
@options.no_pack
@options.calibration
@options.seed
@options.cache
def evaluate(
    folder: Path, out: Path, detector: str, calibration: Path | None, cache: bool, **settings: Any
) -> None:
    """Print and plot AP, AP50 and F1 after each call, on images with COCO, YOLO or DOTA labels.

    AP reads the 500 most confident boxes of each image.
    """
    from foveal.evaluation import curves

    skipped = options.Skipped()
    evaluation = curves.evaluate(
        folder,
        calibration=options.open_calibration(calibration),
        detector=options.open_detector(detector, cache),
        track=lambda items: track(items, "Evaluating"),
        on_error=skipped,
        **settings,
    )
    print(evaluation)
    say(f"{evaluation.images} images, {evaluation.calls:.1f} calls each; % with 95% intervals.")
    figures = evaluation.place_in(out)
    plot = figures.with_suffix(".png")
    evaluation.save(figures)
    try:
        if not plot.exists():  # else it is of these very figures
            evaluation.plot(plot)
        say(f"Wrote {figures}, {plot}")
    except UsageError as error:
        say(f"Wrote {figures}, but no plot. {error}")
    sys.exit(skipped.status)
