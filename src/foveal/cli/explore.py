"""`foveal explore`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from foveal.cli import options


def explore(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE_OR_FOLDER...", readable=False)],
    out: Annotated[Path, Option(metavar="DIR", help="Where results go.")] = Path("out"),
    detector: options.Detector = "detr",
    classes: options.Classes = None,
    min_confidence: Annotated[
        float, Option(metavar="P", help="Leave out objects less likely than this.")
    ] = 0.3,
    looks: Annotated[
        int | None, Option(metavar="N", help="Spend N detector calls on each image.")
    ] = None,
    recall: Annotated[
        float | None,
        Option(metavar="R", help="Stop at this share of what looking everywhere (1) would find."),
    ] = None,
    seconds: Annotated[
        float | None, Option(metavar="S", help="Search each image for this long at most.")
    ] = None,
    first: Annotated[bool, Option("--first", help="Stop at the first sure object.")] = False,
    panorama: options.Panorama = None,
    span: options.Span = None,
    camera: options.Camera = None,
    commit: options.Commit = None,
    retina: options.Retina = None,
    belief: options.Belief = None,
    policy: options.Policy = None,
    preset: options.Preset = None,
    calibration: options.Calibration = None,
    seed: options.Seed = 0,
    bands: Annotated[
        str | None,
        Option(metavar="R,G,B", help="The bands to look at, numbered from 1; or one, as grey."),
    ] = None,
    formats: Annotated[
        str,
        Option(
            "--format",
            metavar="NAMES",
            help="Any of picture, html (a replay), animation, coco, yolo, csv and geojson. "
            "json is always written.",
        ),
    ] = "json,picture",
    annotations: Annotated[
        Path | None,
        Option(metavar="FILE", help="A COCO file whose ids to use, if it isn't with the images."),
    ] = None,
    batch: Annotated[
        int | None,
        Option(metavar="N", help="Looks in one call: by default up to 8 on a GPU, else 1."),
    ] = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Work on N images at once, in local processes.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Work on a Dask cluster that shares the files.")
    ] = None,
) -> None:
    """Find the objects in images. With no option it decides where to look and when to stop.

    The same command, run again, goes on where it stopped.
    """
    arguments = dict(locals())  # each option has the name that `Batch` gives it
    from foveal.batch import Batch
    from foveal.cli.report import follow

    raise typer.Exit(follow(Batch(arguments.pop("images"), **arguments), looks))
