"""`foveal calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from foveal.cli import options
from foveal.cli.console import say, track
from foveal.errors import UsageError


def calibrate(
    folder: Annotated[Path, typer.Argument(show_default=False)],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where the calibration goes.")],
    detector: options.Detector = "detr",
    classes: options.Classes = None,
    retina: options.Retina = None,
    images: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="How many to use: by default 8, or 1000 for a retina with a fovea."
        ),
    ] = None,
    gazes: Annotated[
        int, typer.Option(metavar="N", help="Looks at each image, for a retina with a fovea.")
    ] = 4,
    seed: options.Seed = 0,
    cache: options.Cache = False,
) -> None:
    """Fit the models to a detector and a kind of image, with the folder's labels if any."""
    from foveal import calibration
    from foveal.errors import InputError
    from foveal.observation.stored import Calibration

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
        classes=classes,
        images=images,
        gazes=gazes,
        seed=seed,
        track=lambda items: track(items, "Looking"),
        on_error=skipped,
    )
    fitted.save(out)
    say(f"Fitted on {fitted.source}, for {fitted.detector} and the retina {fitted.retina}.")
    say(f"Wrote {out}. Use it with --calibration {out}{f' --retina {retina}' if retina else ''}")
    raise typer.Exit(bool(skipped.count))
