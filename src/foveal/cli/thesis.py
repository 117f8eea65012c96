"""`foveal reproduce thesis`."""

from pathlib import Path
from typing import Annotated

import typer

from foveal.cli import options
from foveal.cli.console import say, track
from foveal.errors import UsageError

#: Where the reference data lies beside a checkout.
DATA = Path("../shared/data")
YOLO = DATA / "detectors" / "yolov8n_int8_640.onnx"


def thesis(
    folder: Annotated[Path, typer.Argument(help="Photos with COCO's classes.")] = DATA
    / "coco/test",
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the plots and the table.")] = Path(
        "out/thesis"
    ),
    detector: options.Detector = "detr",
    calibration: options.Calibration = None,
    yolo: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"For Fig. 4.6; by default {YOLO}.")
    ] = None,
    fit: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Other photos to calibrate YOLO on; by default ../fit."),
    ] = None,
    images: Annotated[int, typer.Option(metavar="N", help="Use at most N photos.")] = 150,
    seeds: Annotated[int, typer.Option(metavar="N", help="Runs to average over.")] = 3,
    only: Annotated[
        str | None,
        typer.Option(
            metavar="NAMES",
            help="Any of scores, fusion, normalisation, yolo, gaze, default, pixels and scene.",
        ),
    ] = None,
) -> None:
    """Figures 4.1 to 4.8 of Simões (2021), each claim beside our figure, and its open questions.

    The first run makes about 9,000 detector calls. They are kept, and later runs take seconds.
    """
    from foveal.evaluation.thesis import reproduce

    if not folder.exists():
        raise UsageError(f"No photos at {folder}. Name a folder of labelled ones, such as COCO's.")
    beside = folder.resolve().parent / "fit"
    report = reproduce(
        folder,
        out,
        detector=detector,
        calibration=calibration,
        yolo=yolo or (YOLO if YOLO.exists() and (fit or beside.exists()) else None),
        fit=fit or beside,
        images=images,
        seeds=seeds,
        only=only.split(",") if only else None,
        track=track,
    )
    print(report)
    say(f"Wrote the table and the plots to {out}")
