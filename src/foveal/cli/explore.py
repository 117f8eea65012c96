"""`foveal explore`."""

import sys
from pathlib import Path
from typing import Any

import click
from click import option

from foveal.cli import options
from foveal.cli.options import PATH


@click.command()
@click.argument("images", type=PATH, nargs=-1, required=True, metavar="IMAGE_OR_FOLDER...")
@option("--out", type=PATH, default="out", metavar="DIR", help="Where results go.")
@options.detector
@options.classes
@option(
    "--min-confidence", default=0.3, metavar="P", help="Leave out objects less likely than this."
)
@option("--looks", type=int, metavar="N", help="Spend N detector calls on each image.")
@option(
    "--recall",
    type=float,
    metavar="R",
    help="Stop at this share of what looking everywhere (1) would find.",
)
@option("--seconds", type=float, metavar="S", help="Search each image for this long at most.")
@option("--first", is_flag=True, help="Stop at the first sure object.")
@options.panorama
@options.span
@options.camera
@options.commit
@options.retina
@options.belief
@options.policy
@options.preset
@options.no_pack
@options.calibration
@options.seed
@option("--bands", metavar="R,G,B", help="The bands to look at, numbered from 1; or one, as grey.")
@option(
    "--format",
    "formats",
    default="json,picture",
    metavar="NAMES",
    help="Any of picture, windows (a picture with the looks), html (a replay), animation, "
    "coco, yolo, csv and geojson. "
    "json is always written.",
)
@option(
    "--annotations",
    type=PATH,
    metavar="FILE",
    help="A COCO file whose ids to use, if it isn't with the images.",
)
@option(
    "--batch",
    type=int,
    metavar="N",
    help="Calls made at once: by default up to 8 on a GPU, else 1.",
)
@option("--workers", type=int, metavar="N", help="Work on N images at once, in local processes.")
@option("--scheduler", metavar="ADDRESS", help="Work on a Dask cluster that shares the files.")
def explore(images: tuple[Path, ...], **settings: Any) -> None:
    """Find the objects in images. With no option it decides where to look and when to stop.

    The same command, run again, goes on where it stopped.
    """
    from foveal.batch import Batch
    from foveal.cli.report import follow

    sys.exit(follow(Batch(images, **settings), settings["looks"]))
