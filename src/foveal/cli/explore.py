"""`foveal explore`."""

import os
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from foveal.cli import options
from foveal.cli.console import progress_bar, say
from foveal.errors import InputError

if TYPE_CHECKING:
    from foveal.api import Result
    from foveal.detections import Detector


def explore(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...", show_default=False)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where results go.")] = Path("out"),
    detector: options.Detector = "detr",
    classes: options.Classes = None,
    min_confidence: Annotated[
        float, typer.Option(metavar="P", help="Leave out objects less likely than this.")
    ] = 0.3,
    looks: Annotated[
        int | None, typer.Option(metavar="N", help="Spend N detector calls on each image.")
    ] = None,
    recall: Annotated[
        float | None,
        typer.Option(
            metavar="R", help="Stop at this share of what looking everywhere (1) would find."
        ),
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="S", help="Search each image for this long at most.")
    ] = None,
    first: Annotated[bool, typer.Option("--first", help="Stop at the first sure object.")] = False,
    retina: options.Retina = None,
    belief: options.Belief = None,
    policy: options.Policy = None,
    preset: options.Preset = None,
    calibration: options.Calibration = None,
    seed: options.Seed = 0,
    formats: Annotated[
        str, typer.Option("--format", metavar="NAMES", help="Any of json and picture.")
    ] = "json,picture",
) -> None:
    """Find the objects in images. With no option it decides where to look and when to stop."""
    from dataclasses import replace

    from foveal.detectors import load_detector
    from foveal.outputs import parse_formats

    chosen = parse_formats(formats)
    settings = {
        "classes": classes,
        "min_confidence": min_confidence,
        "looks": looks,
        "recall": recall,
        "seconds": seconds,
        "first": first,
        "retina": retina,
        "belief": belief,
        "policy": policy,
        "preset": preset,
        "calibration": calibration,
        "seed": seed,
    }
    detect = load_detector(detector)
    root = os.path.commonpath([image.resolve().parent for image in images])
    failed = False
    for image in images:
        started = time.perf_counter()
        try:
            result = _explore(image, detect, settings)
        except InputError as error:
            say(f"foveal: {error}")
            failed = True
            continue
        seconds = time.perf_counter() - started
        result = replace(result, image=image.resolve().relative_to(root).as_posix())
        say(summary(result, detect, seconds, result.save(out, chosen)))
    raise typer.Exit(failed)


def _explore(image: Path, detector: "Detector", settings: dict[str, Any]) -> "Result":
    from foveal import api

    with progress_bar() as bar:
        task = bar.add_task(f"Looking at {image.name}", total=settings["looks"])
        return api.explore(
            image, detector=detector, on_look=lambda _: bar.advance(task), **settings
        )


def summary(result: "Result", detector: "Detector", seconds: float, files: list[Path]) -> str:
    """What was found, the calls made beside tiling's, and where the files are."""
    from foveal.retinas.aperture import Aperture
    from foveal.retinas.zoom import tiles
    from foveal.stopping import REASONS

    counts = Counter(result.objects.labels).most_common()
    found = ", ".join(f"{count} {label}" for label, count in counts) or "nothing found"
    tile = Aperture.of(getattr(detector, "input_size", 640)).size
    tiling = len(tiles(result.size, tile))
    tiling += tiling > 1  # its pass over the whole image
    return (
        f"{result.image}: {found}\n"
        f"  Detector calls: {result.detector_calls} in {seconds:.1f} s; "
        f"tiling at {max(tile)} px would make {tiling}.\n"
        f"  Stopped as {REASONS[str(result.stopped)]}. Seen sharply: {result.seen_sharply:.0%}. "
        f"Objects expected to be missed: {result.expected_missed:.1f}.\n"
        f"  Wrote {', '.join(map(str, files))}"
    )
