"""`foveal authority`."""

import sys
from pathlib import Path
from typing import Any

import click
from click import option

from foveal.cli import options
from foveal.cli.console import say, track
from foveal.cli.options import PATH
from foveal.errors import InputError, UsageError, require


@click.command()
@click.argument("source", type=PATH, metavar="IMAGE_OR_FOLDER")
@option("--out", type=PATH, default="out", metavar="DIR", help="For the plot.")
@options.detector
@options.classes
@options.camera
@options.commit
@options.panorama
@options.span
@option("--seconds", default=16.0, metavar="S", help="The longest time to allow.")
@option(
    "--slews",
    default="0,15,30,60,120,240,inf",
    metavar="A,B,...",
    help="Degrees a second; 0 is fixed, and inf costs nothing.",
)
@options.images
@options.calibration
@options.cache
def authority(
    source: Path,
    out: Path,
    detector: str,
    classes: str | None,
    camera: str | None,
    seconds: float,
    slews: str,
    images: int | None,
    calibration: Path | None,
    cache: bool,
    **settings: Any,
) -> None:
    """How fast a camera do you need? Plot what it finds against its time and its slew speed.

    Finds are counted against the folder's labels, or else against looking everywhere.
    """
    from foveal.calibration.scope import labels_for, spread
    from foveal.core.camera import Camera
    from foveal.evaluation.authority import control_authority
    from foveal.labelled.data import Truth
    from foveal.sources import list_images
    from foveal.storage.files import numbered

    try:
        speeds = [float(slew) for slew in slews.split(",")]
    except ValueError as error:
        raise UsageError(f"--slews is a list such as 0,60,inf, not {slews!r}.") from error
    rig = Camera.of(camera or "ptz")
    require("matplotlib", "plot")
    fitted, detect = options.open_calibration(calibration), options.open_detector(detector, cache)
    learnt = fitted.aliases if fitted else ()
    labelled = labels_for(source, detect, classes, learnt) if source.is_dir() else None
    chosen: list[tuple[Path, Truth | None]] = (
        [(image.path, image.truth) for image in labelled.images]
        if labelled
        else [(path, None) for path in (list_images(source) if source.is_dir() else [source])]
    )
    if not chosen:
        raise InputError(f"{source} holds no images.")
    skipped = options.Skipped()
    result = control_authority(
        track(spread(chosen, images or len(chosen)), "Simulating"),
        detect,
        rig,
        seconds,
        speeds,
        skipped,
        classes=labelled.classes if labelled else classes,
        calibration=fitted,
        **settings,
    )
    print(result.table())
    plot = next(path for path in numbered(out / "authority.png") if not path.exists())
    result.plot(plot)
    say(f"Shares of {result.reference}. Wrote {plot}")
    sys.exit(skipped.status)
