"""`foveal evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from foveal.cli import options
from foveal.cli.console import say, track
from foveal.errors import UsageError


def evaluate(
    folder: Annotated[Path, typer.Argument(show_default=False)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the plot and figures.")] = Path(
        "out"
    ),
    detector: options.Detector = "detr",
    classes: options.Classes = None,
    looks: Annotated[int, typer.Option(metavar="N", help="Detector calls on each image.")] = 10,
    images: Annotated[
        int | None, typer.Option(metavar="N", help="Use only N, spread over the folder.")
    ] = None,
    min_confidence: Annotated[
        float, typer.Option(metavar="P", help="Cell F1 leaves out objects less likely than this.")
    ] = 0.3,
    retina: options.Retina = None,
    belief: options.Belief = None,
    policy: options.Policy = None,
    preset: options.Preset = None,
    calibration: options.Calibration = None,
    seed: options.Seed = 0,
    cache: options.Cache = False,
) -> None:
    """Print and plot AP, AP50 and F1 after each look, on images with COCO or YOLO labels."""
    from foveal.evaluation import curves

    skipped = options.Skipped()
    evaluation = curves.evaluate(
        folder,
        calibration=options.open_calibration(calibration),
        detector=options.open_detector(detector, cache),
        classes=classes,
        looks=looks,
        images=images,
        track=lambda items: track(items, "Evaluating"),
        on_error=skipped,
        min_confidence=min_confidence,
        retina=retina,
        belief=belief,
        policy=policy,
        preset=preset,
        seed=seed,
    )
    print(evaluation)
    say(f"{evaluation.images} images, {evaluation.calls:.1f} calls each; % with 95% intervals.")
    evaluation.save(out / "evaluation.json")
    try:
        evaluation.plot(out / "evaluation.png")
        say(f"Wrote {out / 'evaluation.json'}, {out / 'evaluation.png'}")
    except UsageError as error:
        say(f"Wrote {out / 'evaluation.json'}, but no plot. {error}")
    raise typer.Exit(bool(skipped.count))
