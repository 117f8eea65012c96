"""Options that several commands take."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click import option

from foveal.cli.console import say
from foveal.errors import UsageError, as_wrong_call

if TYPE_CHECKING:
    from foveal.core.detections import Detector
    from foveal.models.calibration import Calibration

#: Unchecked, so that a file that can't be read is reported as any other bad file is.
PATH = click.Path(path_type=Path, readable=False)

detector = option(
    "--detector",
    default="detr",
    metavar="MODEL",
    help="detr, an ONNX or .pt file, a model's folder, or owner/name on Hugging Face.",
)
classes = option(
    "--classes", metavar="NAMES", help="What to search for, such as person,vehicle=car+truck+bus."
)
retina = option(
    "--retina",
    metavar="NAME",
    help="How the image is shown to the detector: zoom, or with a fovea laplacian, log-polar, "
    "tessellated or compact. Settings follow a colon, as in laplacian:fovea=60x30,levels=4.",
)
belief = option(
    "--belief",
    metavar="NAME",
    help="How looks are fused: objects, or with a fovea the maps "
    "modified-kaplan, kaplan, sum and naive-bayes.",
)
preset = option("--preset", metavar="NAME", help="thesis: the method of Simões (2021) as printed.")
policy = option(
    "--policy",
    metavar="NAME",
    help="How gazes are chosen: information, random, raster (zoom only), or on a map "
    "kl, entropy, two-peaks, ucb, pi or ei.",
)
panorama = option(
    "--panorama/--no-panorama",
    default=None,
    help="Treat an equirectangular image as a sphere. By default its GPano metadata decides.",
)
span = option(
    "--span",
    type=float,
    metavar="DEGREES",
    help="Treat the image as a strip of a panorama, this wide.",
)
camera = option(
    "--camera",
    metavar="ptz[:SETTINGS]",
    help="Look through a simulated pan-tilt-zoom camera, whose moves take time, as in "
    "ptz:slew=60,settle=0.3,widest=60,narrowest=5,pan=-170x170,tilt=-30x90.",
)
commit = option(
    "--commit",
    metavar="stubborn|indecisive",
    help="Whether a camera keeps its goal, or replans (default).",
)
calibration = option(
    "--calibration", type=PATH, metavar="FILE", help="A file from `foveal calibrate`."
)
images = option(
    "--images", type=click.IntRange(1), metavar="N", help="Use only N, spread over the folder."
)
seed = option("--seed", default=0, metavar="N", help="For whatever is drawn at random.")
cache = option(
    "--cache", is_flag=True, help="Keep the detector's outputs on disk, for a quick second run."
)


def _unpack(context: click.Context, _: click.Parameter, given: bool) -> None:
    """Without the flag, `pack` keeps its default, which depends on the other options."""
    if given:
        context.params["pack"] = False


no_pack = option(
    "--no-pack",
    is_flag=True,
    expose_value=False,
    callback=_unpack,
    help="Give each window a detector call of its own.",
)


def open_detector(spec: str, cache: bool) -> "Detector":
    from foveal.detectors import load_detector
    from foveal.evaluation.cache import CachedDetector

    with as_wrong_call():
        detector = load_detector(spec)
    return CachedDetector(detector) if cache else detector


def open_calibration(path: Path | None) -> "Calibration | None":
    from foveal.models.calibration import Calibration

    with as_wrong_call():
        return Calibration.load(path) if path else None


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
    """Reports each input that a command leaves out, which makes its exit status 1."""

    status = 0

    def __call__(self, error: Exception) -> None:
        self.status = 1
        say(f"foveal: {error}")
