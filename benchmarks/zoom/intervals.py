"""How often the interval of `expected_missed` holds the objects that looking everywhere adds.

It replays each set's complete rollouts of YOLOv8n under the model fitted without that set, and
checks each after four calls and at the end of its search.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.zoom import fitting
from benchmarks.zoom.recording import PLANS, SCENES, rollouts
from foveal.core.record import FOUND
from foveal.evaluation.tables import table
from foveal.geometry import boxes


def checks(rollout, model, last: int) -> Iterator[tuple[float, ...]]:
    """The expected misses, the ends of their interval, and the true ones."""
    belief, stages = rollout.belief(model, {}), []
    for call, looks in enumerate(rollout.calls(), 1):
        for look in looks:
            belief.update(look)
        if call <= last:  # reading it is what corrects its rates
            stages.append((belief.progress(), belief.objects(FOUND).xyxy))
    for progress, found in (stages[3], stages[-1]):
        missed = boxes.unmatched(belief.objects(FOUND).xyxy, found).sum()
        yield progress.expected_missed, *progress.missed_interval, missed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("out/benchmark"))


def main(args: argparse.Namespace) -> None:
    args.out.mkdir(parents=True, exist_ok=True)
    rows = []
    for name in SCENES:
        model = fitting.held_out(args.data, name, args.out).object_model()
        plain = rollouts(args.data, args.out, name, "YOLOv8n")[::2]
        last = PLANS["YOLOv8n"][name][1]
        cases = [case for each in plain if each.complete for case in checks(each, model, last)]
        expected, low, high, missed = np.transpose(cases)
        held = np.mean((low <= missed) & (missed <= high))
        sums = f"{expected.sum():.0f}", f"{missed.sum():.0f}"
        rows.append([name, str(len(cases)), *sums, f"{held:.0%}"])
    print(table(["Set", "Checks", "Expected", "Missed", "In the interval"], rows))
