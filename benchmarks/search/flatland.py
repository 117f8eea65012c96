"""Flatland: how well the policies search, and how fast.

    python -m benchmarks search flatland quality [--worlds 1000] [--policies max-var myopic]
    python -m benchmarks search flatland step     # a max-ent step against dense NumPy
    python -m benchmarks search flatland table    # Table 1 as a user runs it, on every core

The defaults were tuned on seeds 100 and 101, so don't score on those.
"""

import argparse
import subprocess
import sys
import time
from functools import partial

import numpy as np

from foveal.evaluation import flatland
from foveal.search.flatland import Episode, Trial, policies

BASELINE = ("max-ent", "indecisive")


def quality(options):
    others = [(*name.split(":"), "indecisive")[:2] for name in options.policies]
    job = partial(flatland.compare, [flatland.OURS, BASELINE, *others], options.seed)
    worlds = list(flatland.each(job, options.worlds))
    print(flatland.table(worlds))
    for measure in ("steps", "regret"):
        pairs = (
            [getattr(w[entry], measure) for w in worlds] for entry in (flatland.OURS, BASELINE)
        )
        print(
            measure,
            "over indecisive max-ent: {:.3f} ± {:.3f}".format(*flatland.ratio_and_error(*pairs)),
        )


def dense_information(means, weights, noise, samples, rng):
    """Monte Carlo over every hypothesis and pixel, as one float32 matrix product a candidate."""
    truths = rng.choice(len(weights), samples, p=weights)
    normal = rng.standard_normal((samples, means.shape[2]), np.float32)
    log_weights = np.log(np.maximum(weights, 1e-30)).astype(np.float32)
    information = np.empty(len(means))
    for candidate, mean in enumerate(means):
        mean = mean / np.float32(noise)
        logs = (mean[truths] + normal) @ mean.T
        logs += log_weights - np.einsum("hm,hm->h", mean, mean) / 2
        logs -= logs[np.arange(samples), truths][:, None]
        np.exp(np.clip(logs, -80, 80, out=logs), out=logs)
        information[candidate] = -np.mean(np.log(logs.sum(axis=1)) + log_weights[truths])
    return information


def step(options):
    """Processor time, so that threads and other programs count for neither side."""
    Trial(options.seed).run("max-ent")
    ours, dense, shares = [], [], []
    for index in range(4):
        trial = Trial(options.seed, index)
        world, rng = trial.world, trial.generator(2)
        episode = Episode(world, trial.target, trial.generator(1))
        posterior, means = episode.posterior, world.hypotheses.changes(world.views)
        began = time.process_time()
        dense_information(means, posterior.weights, 0.5, policies.FINE[1], rng)
        dense.append(time.process_time() - began)

        agent = policies.NextBestView(world, "indecisive", rng, policies.image_entropy)
        began = time.process_time()
        goals = [agent.move(episode.position, posterior).goal for _ in range(100)]
        ours.append((time.process_time() - began) / len(goals))
        routes = np.arange(len(means))[:, None]
        careful, _ = policies.information_and_risk(
            posterior, world.views, routes, (9001, 2048), rng
        )
        chosen = [np.hypot(*(world.candidates.points - goal).T).argmin() for goal in goals]
        shares.append(careful[chosen].mean() / careful.max())
    print(
        f"{np.mean(ours) * 1e3:.2f} ms against {np.mean(dense):.2f} s: "
        f"{sum(dense) / sum(ours):.0f}×. "
        f"Information at its goal: {np.mean(shares):.1%} of the best"
    )


def table(options):
    command = [sys.executable, "-m", "foveal", "reproduce", "flatland", "--table-only"]
    subprocess.run([*command, "--worlds", "2"], check=True, capture_output=True)  # compiles
    began = time.perf_counter()
    subprocess.run([*command, "--seed", str(options.seed)], check=True)
    print(f"{time.perf_counter() - began:.1f} s, start-up included")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=["quality", "step", "table"])
    parser.add_argument("--worlds", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--policies", nargs="*", default=[], metavar="NAME[:COMMITMENT]")


def main(options: argparse.Namespace) -> None:
    {"quality": quality, "step": step, "table": table}[options.what](options)
