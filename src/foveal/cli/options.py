"""Options that several commands take."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from foveal.cli.console import say
from foveal.errors import UsageError, as_wrong_call

if TYPE_CHECKING:
    from foveal import detections
    from foveal.observation import stored

Detector = Annotated[
    str, Option(metavar="MODEL", help="detr, an ONNX or .pt file, or a model's folder.")
]
Classes = Annotated[
    str | None,
    Option(metavar="NAMES", help="What to search for, such as person,vehicle=car+truck+bus."),
]
Retina = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="How the image is shown to the detector: zoom, or with a fovea laplacian, log-polar, "
        "tessellated or compact. Settings follow a colon, as in laplacian:fovea=60x30,levels=4.",
    ),
]
Belief = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="How looks are fused: objects, or with a fovea the maps "
        "modified-kaplan, kaplan, sum and naive-bayes.",
    ),
]
Preset = Annotated[
    str | None, Option(metavar="NAME", help="thesis: the method of Simões (2021) as printed.")
]
Policy = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="How gazes are chosen: information, random, raster (zoom only), or on a map "
        "kl, entropy, two-peaks, ucb, pi or ei.",
    ),
]
Panorama = Annotated[
    bool | None,
    Option(
        "--panorama/--no-panorama",
        help="Treat an equirectangular image as a sphere. By default its GPano metadata decides.",
        show_default=False,
    ),
]
Span = Annotated[
    float | None,
    Option(metavar="DEGREES", help="Treat the image as a strip of a panorama, this wide."),
]
Camera = Annotated[
    str | None,
    Option(
        metavar="ptz[:SETTINGS]",
        help="Look through a simulated pan-tilt-zoom camera, whose moves take time, as in "
        "ptz:slew=60,settle=0.3,widest=60,narrowest=5,pan=-170x170,tilt=-30x90.",
    ),
]
Commit = Annotated[
    str | None,
    Option(
        metavar="stubborn|indecisive", help="Whether a camera keeps its goal, or replans (default)."
    ),
]
Calibration = Annotated[Path | None, Option(metavar="FILE", help="A file from `foveal calibrate`.")]
Seed = Annotated[int, Option(metavar="N", help="For whatever is drawn at random.")]
Cache = Annotated[
    bool, Option("--cache", help="Keep the detector's outputs on disk, for a quick second run.")
]


def open_detector(spec: str, cache: bool) -> "detections.Detector":
    from foveal.detectors import load_detector
    from foveal.evaluation.cache import CachedDetector

    with as_wrong_call():
        detector = load_detector(spec)
    return CachedDetector(detector) if cache else detector


def open_calibration(path: Path | None) -> "stored.Calibration | None":
    from foveal.observation import stored

    with as_wrong_call():
        return stored.Calibration.load(path) if path else None


def numbers(
    option: str, text: str | None, counts: tuple[int, ...], form: str
) -> tuple[float, ...] | None:
    """The finite numbers between an option's commas. `form` describes them in the error."""
    if text is None:
        return None
    try:
        values = tuple(map(float, text.split(",")))
    except ValueError:
        values = ()
    if len(values) not in counts or not all(map(math.isfinite, values)):
        raise UsageError(f"{option} takes {form}, not {text!r}.")
    return values


class Skipped:
    """Reports each input that a command leaves out, and counts them for its exit status."""

    count = 0

    def __call__(self, error: Exception) -> None:
        self.count += 1
        say(f"foveal: {error}")
