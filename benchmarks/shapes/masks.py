"""Mask AP50 beside the best plain tiling, at a third of its calls. The labels are the model's own.

python -m benchmarks shapes masks DATA [--images N] [--work FOLDER]

The tiling is that of `foveal compare`, with SAHI's slices and merge rules. The detector's outputs
are cached, so a second run is quicker.
"""

import argparse
from collections import defaultdict

import numpy as np

import foveal
from benchmarks.shapes import mosaics
from foveal.comparison import tiling
from foveal.comparison.trials import Searches, Tiler
from foveal.evaluation.cache import CachedDetector
from foveal.evaluation.metrics import Estimate, Matches, Ranking, resamples
from foveal.evaluation.tables import table

#: The smallest of the usual sizes would double the time.
TILE_SIZES = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    mosaics.add_arguments(parser, images=10)


def main(args: argparse.Namespace) -> None:
    images = mosaics.mosaics(args).images
    detector = CachedDetector(foveal.load_detector(args.data / mosaics.DETECTOR, threads=1))
    matches, calls = defaultdict(list), defaultdict(list)

    def note(title, image, outcome):
        matches[title].append(Matches.of(image.truth, outcome.objects))
        calls[title].append(outcome.calls)

    tiler = Tiler(detector, None, tiling.usual_tiles(detector)[:TILE_SIZES])
    for image in images:
        for method, outcome in tiler.outcomes(tiler.look(image.path)).items():
            note(method.title, image, outcome)
    best = max(matches, key=lambda title: Ranking(matches[title]).ap50()[0])
    searches, third = Searches({"detector": detector}), max(int(np.mean(calls[best]) / 3), 1)
    for image in images:
        note(f"foveal, --looks {third}", image, searches.run(image.path, looks=third)[0])
        note("foveal, no option", image, searches.run(image.path)[0])

    weights, rows = resamples(len(images), np.random.default_rng(0)), []
    baseline = Ranking(matches[best]).ap50(weights)
    for title, own in matches.items():
        ranking = Ranking(own)
        lead = Estimate.of(100 * (ranking.ap50(weights) - baseline))
        figures = np.mean(calls[title]), 100 * ranking.ap50()[0], 100 * ranking.ap()[0]
        rows.append([title, *(f"{x:.1f}" for x in figures), f"{lead:+.1f}"])
    print(f"{sum(len(image.truth.labels) for image in images)} masks in {len(images)} mosaics")
    print(table(["Method", "Calls", "Mask AP50", "Mask AP", "AP50 over the best tiling"], rows))
