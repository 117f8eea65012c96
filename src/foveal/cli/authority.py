"""`foveal authority`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from foveal.cli import options
from foveal.cli.console import say, track
from foveal.errors import InputError, UsageError, require


def authority(
    source: Annotated[Path, typer.Argument(metavar="IMAGE_OR_FOLDER", show_default=False)],
    out: Annotated[Path, Option(metavar="DIR", help="For the plot.")] = Path("out"),
    detector: options.Detector = "detr",
    classes: options.Classes = None,
    camera: options.Camera = None,
    commit: options.Commit = None,
    panorama: options.Panorama = None,
    span: options.Span = None,
    seconds: Annotated[float, Option(metavar="S", help="The longest time to allow.")] = 16,
    slews: Annotated[
        str, Option(metavar="A,B,...", help="Degrees a second; 0 is fixed, and inf costs nothing.")
    ] = "0,15,30,60,120,240,inf",
    images: Annotated[
        int | None, Option(min=1, metavar="N", help="Use only N, spread over the folder.")
    ] = None,
    calibration: options.Calibration = None,
    cache: options.Cache = False,
) -> None:
    """How fast a camera do you need? Plot what it finds against its time and its slew speed.

    Finds are counted against the folder's labels, or else against looking everywhere.
    """
    from foveal.calibration.scope import labels_for, spread
    from foveal.camera import Camera
    from foveal.evaluation.authority import control_authority
    from foveal.labelled.data import Truth
    from foveal.scenes import list_images

    try:
        speeds = [float(slew) for slew in slews.split(",")]
    except ValueError as error:
        raise UsageError(f"--slews is a list such as 0,60,inf, not {slews!r}.") from error
    rig = Camera.of(camera or "ptz")
    require("matplotlib", "plot")
    fitted, detect = options.open_calibration(calibration), options.open_detector(detector, cache)
    labelled = labels_for(source, detect, classes) if source.is_dir() else None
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
        commit=commit,
        panorama=panorama,
        span=span,
        calibration=fitted,
    )
    print(result.table())
    result.plot(out / "authority.png")
    say(f"Shares of {result.reference}. Wrote {out / 'authority.png'}")
    raise typer.Exit(bool(skipped.count))
