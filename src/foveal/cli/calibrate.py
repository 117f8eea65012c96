"""`foveal calibrate`."""

import sys
from pathlib import Path
from typing import Any

import click
from click import option

from foveal.cli import options
from foveal.cli.console import say, track
from foveal.cli.options import PATH
from foveal.errors import InputError, UsageError


@click.command()
@click.argument("folder", type=PATH)
@option("--out", type=PATH, required=True, metavar="FILE", help="Where the calibration goes.")
@options.detector
@options.classes
@options.retina
@option(
    "--images",
    type=int,
    metavar="N",
    help="How many to use: by default 8, or 1000 for a retina with a fovea.",
)
@option("--gazes", default=4, metavar="N", help="Looks at each image, for a retina with a fovea.")
@options.seed
@options.cache
def calibrate(
    folder: Path, out: Path, detector: str, retina: str | None, cache: bool, **settings: Any
) -> None:
    """Fit the models to a detector and a kind of image, with the folder's labels if any."""
    from foveal import calibration
    from foveal.models.calibration import Calibration

    if out.exists():
        try:
            Calibration.load(out)
        except (InputError, OSError) as error:
            raise UsageError(f"--out would overwrite {out}, which isn't a calibration.") from error
    out.parent.mkdir(parents=True, exist_ok=True)
    skipped = options.Skipped()
    fitted = calibration.calibrate(
        folder,
        detector=options.open_detector(detector, cache),
        retina=retina or "zoom",
        track=lambda items: track(items, "Looking"),
        on_error=skipped,
        **settings,
    )
    fitted.save(out)
    say(f"Fitted on {fitted.source}, for {fitted.detector_title} and the retina {fitted.retina}.")
    say(f"Wrote {out}. Use it with --calibration {out}{f' --retina {retina}' if retina else ''}")
    sys.exit(skipped.status)
