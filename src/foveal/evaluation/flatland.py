"""The experiments of Karasev, Chiuso and Soatto 2012, as numbers."""

import dataclasses
import math
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foveal.core.threads import usable_cores
from foveal.search.flatland import Episode, Posterior, Settings, Trial, World, authority, values
from foveal.search.flatland.policies import FINE, information_and_risk
from foveal.search.run import Outcome
from foveal.search.sampling import thin

Result = TypeVar("Result")
Entry = tuple[str, str]  # a policy and a commitment

# The paper's Table 1: mean steps and mean regret.
PUBLISHED: dict[Entry, tuple[float, float]] = {
    ("max-ent", "indecisive"): (28.42, 1.27),
    ("max-ent", "stubborn"): (34.26, 1.71),
    ("max-var", "indecisive"): (32.70, 1.44),
    ("max-var", "stubborn"): (36.17, 1.78),
    ("max-posterior", "indecisive"): (41.00, 1.96),
    ("max-posterior", "stubborn"): (41.49, 2.19),
}
OURS: Entry = ("tour", "indecisive")
WALK: Entry = ("random-walk", "indecisive")

CLUTTERS = (0, 20, 40, 80, 160)
BUDGETS = np.arange(0, 41, 2) * 0.05  # of path length
TRADE_OFF = Settings(centres=10, lengths=(0.12, 0.24), exclude=False, max_steps=60)


def each(job: Callable[[int], Result], count: int, workers: int | None = None) -> Iterator[Result]:
    """job(0), …, job(count − 1) in order, on `workers` processes; by default one for each core."""
    if workers is None:
        workers = min(usable_cores(), count // 8)  # starting a process costs about 8 worlds
    if workers <= 1:
        yield from map(job, range(count))
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(job, range(count))
    finally:
        pool.shutdown(cancel_futures=True)


def compare(entries: Sequence[Entry], seed: int, world: int) -> dict[Entry, Outcome]:
    """Every entry on one standard world, with the same start, target and noise."""
    trial = Trial(seed, world)
    return {entry: trial.run(*entry).outcome for entry in entries}


def mean_and_error(samples: ArrayLike) -> tuple[float, float]:
    """The mean and its standard error, which is NaN for a single sample."""
    x = np.asarray(samples, dtype=float)
    return float(x.mean()), float(x.std(ddof=1) / math.sqrt(len(x))) if len(x) > 1 else math.nan


def ratio_and_error(top: ArrayLike, bottom: ArrayLike) -> tuple[float, float]:
    """The ratio of two means of paired samples, and its standard error by the delta method."""
    a, b = np.asarray(top, dtype=float), np.asarray(bottom, dtype=float)
    ratio = float(a.mean() / b.mean())
    return ratio, mean_and_error((a - ratio * b) / b.mean())[1]


def table(worlds: Sequence[dict[Entry, Outcome]]) -> str:
    """Table 1 in Markdown, with standard errors and the published values."""
    lines = [
        "| Policy | Commitment | Steps | Paper | Regret | Paper | Median steps | Finished right |",
        "|---|---|---|---|---|---|---|---|",
    ]
    for entry in worlds[0]:
        outcomes = [world[entry] for world in worlds]
        steps = [outcome.steps for outcome in outcomes]
        paper = [f"{value:.2f}" for value in PUBLISHED.get(entry, ())] or ["", ""]
        cells = [
            *entry,
            "{:.1f} ± {:.1f}".format(*mean_and_error(steps)),
            paper[0],
            "{:.2f} ± {:.2f}".format(*mean_and_error([outcome.regret for outcome in outcomes])),
            paper[1],
            f"{np.median(steps):g}",
            f"{sum(outcome.finished and outcome.correct for outcome in outcomes)}/{len(outcomes)}",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


class ValueMap(NamedTuple):
    """One case of Figure 1. The three entropies are in nats, one for each candidate."""

    name: str
    episode: Episode
    entropy: NDArray
    lower: NDArray
    upper: NDArray


def image_entropies(posterior: Posterior, rng: np.random.Generator) -> NDArray:
    """H(y) at every candidate by Monte Carlo, its lower bound and its upper bound; (3, V)."""
    world, settings = posterior.world, posterior.world.settings
    routes = np.arange(len(world.candidates.points))[:, None]
    index, weights = thin(posterior.weights, 192, rng)
    changes, weights = world.hypotheses.changes(world.views, index), weights / weights.sum()
    informations = [
        information_and_risk(posterior, world.views, routes, FINE, rng)[0],
        values.lower_bound(changes, weights, settings.noise),
        values.upper_bound(changes, weights, settings.noise),
    ]
    return np.array(informations) + values.noise_entropy(settings.pixels, settings.noise)


def value_maps(seed: int) -> list[ValueMap]:
    """Figure 1: one image taken from the bottom, of a small target at the top."""
    cases = {
        "scaling": [],
        "partial occlusion": [[0.5, 0.5, 1.0, 0.5, 1, 1]],
        "full occlusion": [[0.25, 0.5, 0.75, 0.5, 1, 1]],
    }
    maps = []
    for name, clutter in cases.items():
        rng = np.random.default_rng(seed)
        world = World(clutter, (0.5, 0.06))
        offsets = world.hypotheses.shapes[world.hypotheses.shape] - (0.41, 0.9, 0.59, 0.9)
        target = np.argmin(np.abs(offsets).sum(axis=1) + np.abs(world.hypotheses.colour - 5))
        episode = Episode(world, int(target), rng)
        maps.append(ValueMap(name, episode, *image_entropies(episode.posterior, rng)))
    return maps


def entropy_forecasts(trial: Trial, poses: Sequence[Sequence[float]]) -> NDArray:
    """Figure 2: bounds on H(x | yᵗ, yₜ₊₁), made before each image of a run; shape (steps, 2)."""
    world, rng, noise = trial.world, trial.generator(1), trial.world.settings.noise
    posterior, bounds = Posterior(world), []
    for pose in poses:
        view = world.view(np.array(pose))
        index, weights = thin(posterior.weights, 512, trial.generator(3))
        mixture = (world.hypotheses.changes(view, index), weights / weights.sum(), noise)
        most = values.upper_bound(*mixture)[0]
        least = max(values.lower_bound(*mixture)[0], values.pair_bound(*mixture, 1 / 8)[0])
        bounds.append((max(posterior.entropy - most, 0), posterior.entropy - least))
        posterior.update(view, world.image(view, trial.target, rng))
    return np.array(bounds[1:]).reshape(-1, 2)


class TradeOff(NamedTuple):
    """One world of Figure 4. Arrays have an entry for each of BUDGETS."""

    clutter: int
    volume: NDArray  # CA of Eq. 14, from the start
    mean_volume: NDArray  # over starts
    least_volume: NDArray  # Eq. 15
    whole_volume: float  # mean over starts, with no limit on cost
    prior_entropy: float
    entropy: NDArray  # left by indecisive max-ent, on having spent the budget
    error: NDArray  # its chance of being wrong
    omnipotent_entropy: float
    omnipotent_error: float


def trade_off(seed: int, index: int) -> TradeOff:
    """Figure 4 in one world. Successive indices take the amounts of clutter in turn."""
    clutter = CLUTTERS[index % len(CLUTTERS)]
    trial = Trial(seed, index, dataclasses.replace(TRADE_OFF, clutter=clutter))
    world, rng = trial.world, trial.generator(3)
    volume = authority.reachable_volume(world.roadmap, world.start[None], BUDGETS, rng)[0]
    over_starts = authority.authority(world.roadmap, [*BUDGETS, np.inf], rng)
    trace = trial.run("max-ent").trace
    steps = np.searchsorted(trace.distance, BUDGETS + 1e-9) - 1
    steps[0] = 0  # the passive observer has its one image
    free = authority.omnipotent(world, trial.target, rng).posterior
    return TradeOff(
        clutter,
        volume,
        over_starts.mean[:-1],
        over_starts.least[:-1],
        over_starts.mean[-1],
        Posterior(world).entropy,
        np.array(trace.entropy)[steps],
        np.array(trace.risk)[steps],
        free.entropy,
        free.risk,
    )


def trade_off_table(worlds: Sequence[TradeOff]) -> str:
    """Figure 4 in Markdown: entropy and error from the passive observer to the omnipotent."""
    unit = int(np.argmin(np.abs(BUDGETS - 1)))
    lines = [
        "| Clutter | CA at cost 1: mean | least | Entropy: passive | cost 1 | cost 2 | omnipotent "
        "| Error: passive | cost 1 | cost 2 | omnipotent |",
        "|---" * 11 + "|",
    ]
    for clutter in CLUTTERS:
        rows = [
            [
                *(w.mean_volume[unit], w.least_volume[unit]),
                *(*w.entropy[[0, unit, -1]], w.omnipotent_entropy),
                *(*w.error[[0, unit, -1]], w.omnipotent_error),
            ]
            for w in worlds
            if w.clutter == clutter
        ]
        cells = ["{:.2f} ± {:.2f}".format(*mean_and_error(column)) for column in np.transpose(rows)]
        lines.append(f"| {clutter} | {' | '.join(cells)} |")
    return "\n".join(lines)
