"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

Detector = Annotated[
    str, Option(metavar="MODEL", help="detr, a folder of its weights, or an ONNX file.")
]
Classes = Annotated[
    str | None,
    Option(metavar="NAMES", help="What to search for, such as person,vehicle=car+truck+bus."),
]
Retina = Annotated[
    str | None, Option(metavar="NAME", help="How the image is shown to the detector.")
]
Belief = Annotated[str | None, Option(metavar="NAME", help="How looks are fused.")]
Preset = Annotated[str | None, Option(metavar="NAME", help="A retina, belief and policy in one.")]
Policy = Annotated[
    str | None, Option(metavar="NAME", help="How gazes are chosen: information, random or raster.")
]
Calibration = Annotated[Path | None, Option(metavar="FILE", help="A file from `foveal calibrate`.")]
Seed = Annotated[int, Option(metavar="N", help="For whatever is drawn at random.")]
