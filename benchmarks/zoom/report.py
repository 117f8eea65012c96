"""The tables and the plot of the comparison with tiling."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.zoom.trials import RULES, VARIANTS, Shortfall, Trial, at_budget
from foveal.comparison import plot as plotting
from foveal.comparison.scores import Scores
from foveal.comparison.settings import budgets_up_to
from foveal.comparison.trials import NO_OPTION, ONE_PASS, Method
from foveal.comparison.verdict import best
from foveal.core.record import FOUND
from foveal.evaluation import plots
from foveal.evaluation.curves import DRAWS
from foveal.evaluation.metrics import Estimate, mean_over_images, resamples
from foveal.evaluation.tables import table as markdown

#: The side of the tiles that the calls with no option are set against.
PLAIN_TILE = 640
#: The budget at which the ablations' AP50 is shown.
ABLATED_AT = 8


@dataclass
class Figures:
    """A trial's figures. Each array has the value first, and then its bootstrap draws."""

    trial: Trial

    @cached_property
    def scores(self) -> dict[Method, Scores]:
        truths = [image.truth for image in self.trial.labelled.images]
        return {key: Scores.of(key, own, truths) for key, own in self.trial.outcomes.items()}

    def tiling(self, tile: int | None = None) -> Scores:
        """The best, of one size or of all."""
        tilings = [each for each in self.scores.values() if each.method.tile]
        return best(each for each in tilings if tile in (None, each.method.tile))

    def curve(self, variant: str = "foveal") -> list[Scores]:
        """At each budget from 1."""
        return [s for s in self.scores.values() if s.method.kind == variant and s.method.looks]

    def level(self, variant: str = "foveal") -> np.ndarray:
        """The first budget whose AP50 is as high as tiling's best; 0 if none is."""
        ap50 = np.array([each.ap50_draws for each in self.curve(variant)])
        reached = ap50 >= self.tiling().ap50_draws
        return (reached.argmax(axis=0) + 1) * reached.any(axis=0)

    def saving_in_calls(self, variant: str = "foveal") -> np.ndarray:
        costs = [_calls(each) for each in self.curve(variant)]
        return _saving(_calls(self.tiling()), costs, self.level(variant))

    def saving_in_time(self) -> np.ndarray:
        """The timed images are drawn apart from those that are scored."""
        seconds, tiling = self.trial.seconds, self.tiling().method
        weights = resamples(len(seconds[tiling]), np.random.default_rng(1), DRAWS)
        means = {key: mean_over_images(np.array(own), weights) for key, own in seconds.items()}
        costs = [mean for method, mean in means.items() if method.looks]
        return _saving(means[tiling], costs, self.level())

    def lead(self, scores: Scores) -> np.ndarray:
        return scores.ap50_draws - self.tiling().ap50_draws

    @property
    def no_option(self) -> Scores:
        return self.scores[NO_OPTION]

    def share_of_calls(self) -> np.ndarray:
        return _calls(self.no_option) / _calls(self.tiling(PLAIN_TILE))

    def overconfidence(self) -> np.ndarray:
        """With no option, the found objects' mean confidence less the share that are right."""
        sums = []
        for image in self.no_option.matches:
            found = (image.confidence >= FOUND) & np.isfinite(image.correct[0])
            sums.append([(image.confidence - image.correct[0])[found].sum(), found.sum()])
        gap, count = (self.no_option.weights @ np.array(sums)).T
        return gap / np.maximum(count, 1)

    def fall(self) -> float:
        """The most AP50 that further calls lose."""
        ap50 = np.array([each.ap50 for each in self.curve()])
        return float((np.maximum.accumulate(ap50) - ap50).max())


Results = dict[tuple[str, str], Figures]


def _calls(scores: Scores) -> np.ndarray:
    return mean_over_images(np.array([one.calls for one in scores.outcomes]), scores.weights)


def _saving(tiling: np.ndarray, costs: list[np.ndarray], level: np.ndarray) -> np.ndarray:
    """Tiling's cost over that of the budget `level`, in each draw; 0 where there is none."""
    padded = np.array([np.full_like(tiling, np.inf), *costs])
    return tiling / padded[level, np.arange(len(level))]


def _shown(draws: np.ndarray, spec: str = ".1f") -> str:
    return format(Estimate.of(draws), spec)


def _against_tiling(f: Figures) -> dict[str, str]:
    tiling, curve = f.tiling(), f.curve()
    last = curve[min(int(tiling.calls.value), len(curve)) - 1]
    return {
        "Tiling's best": tiling.method.setting,
        "AP50 (calls)": f"{tiling.ap50:.1f} ({tiling.calls.value:.0f})",
        "Calls to equal it": str(f.level()[0] or f"over {len(curve)}"),
        "Saving in calls": _shown(f.saving_in_calls()),
        "In wall time": _shown(f.saving_in_time()) if f.trial.seconds else "–",
        "AP50 lead (at calls)": f"{_shown(f.lead(last), '+.1f')} ({last.method.looks})",
        "Largest fall": f"{f.fall():.1f}",
    }


def _no_option(f: Figures) -> dict[str, str]:
    return {
        "Calls": f"{f.no_option.calls.value:.1f}",
        f"Over tiling's at {PLAIN_TILE} px": _shown(f.share_of_calls(), ".2f"),
        "AP50": f"{f.no_option.ap50:.1f}",
        "Lead over tiling's best": _shown(f.lead(f.no_option), "+.1f"),
        "Ratio": f"{f.no_option.ap50 / max(f.tiling().ap50, 1e-9):.2f}",
        "Confidence minus precision": _shown(f.overconfidence(), "+.2f"),
    }


def _ablations(f: Figures) -> dict[str, str]:
    row = {"One pass": f"{f.scores[ONE_PASS].ap50:.1f}"}
    for variant in VARIANTS:
        ap50 = f.curve(variant)[:ABLATED_AT][-1].ap50
        row[variant] = f"{ap50:.1f} ({f.saving_in_calls(variant)[0]:.1f})"
    return row


def _misses(shortfalls: dict[str, list[Shortfall]]) -> dict[str, str]:
    row = {}
    for rule in RULES:
        own = shortfalls[rule]
        held = np.mean([one.interval[0] <= one.missed <= one.interval[1] for one in own])
        expected, missed = sum(one.expected for one in own), sum(one.missed for one in own)
        row[rule] = f"{expected:.0f}, {missed}, {held:.0%}"
    own = shortfalls["recall 0.9"]
    share = 1 - sum(one.missed for one in own) / max(sum(one.everywhere for one in own), 1)
    row["recall 0.9: share (calls)"] = f"{share:.2f} ({np.mean([one.calls for one in own]):.1f})"
    row["recall 1: calls"] = f"{np.mean([one.calls for one in shortfalls['recall 1']]):.0f}"
    return row


def _summary(every: list[Figures]) -> dict[str, str]:
    def geometric_mean(savings: list[np.ndarray]) -> str:
        return _shown(np.prod(savings, axis=0) ** (1 / len(savings)))

    timed = [f.saving_in_time() for f in every if f.trial.seconds]
    return {
        "Saving in calls, geometric mean": geometric_mean([f.saving_in_calls() for f in every]),
        "Worst": f"{min(f.saving_in_calls()[0] for f in every):.1f}",
        "In wall time": geometric_mean(timed) if len(timed) == len(every) else "–",
        f"No option: calls over tiling's at {PLAIN_TILE} px, mean": _shown(
            np.mean([f.share_of_calls() for f in every], axis=0), ".2f"
        ),
        "AP50 lead, mean": _shown(np.mean([f.lead(f.no_option) for f in every], axis=0), "+.1f"),
    }


def _table(title: str, rows: list[dict[str, str]]) -> str:
    cells = [list(row.values()) for row in rows]
    return f"\n### {title}\n\n{markdown(list(rows[0]), cells)}\n" if rows else ""


def tables(results: Results) -> str:
    def rows(columns: Callable, has: Callable[[Trial], object] = bool) -> list[dict[str, str]]:
        chosen = {key: f for key, f in results.items() if has(f.trial)}
        return [{"Set": key[0], "Detector": key[1], **columns(f)} for key, f in chosen.items()]

    misses = rows(lambda f: _misses(f.trial.shortfalls), lambda trial: trial.shortfalls)
    if len(misses) > 1:
        checked = [f.trial.shortfalls for f in results.values() if f.trial.shortfalls]
        pooled = {rule: [one for own in checked for one in own[rule]] for rule in checked[0]}
        misses.append({"Set": "all", "Detector": "", **_misses(pooled)})
    ablations = rows(_ablations, lambda trial: all(map(trial.has, VARIANTS)))
    return (
        _table("Over all sets", [_summary(list(results.values()))])
        + _table("Against tiling; a saving of 0 is never equalling it", rows(_against_tiling))
        + _table("With no option", rows(_no_option))
        + _table("Misses: expected, true, and the images with those in the interval", misses)
        + _table(f"AP50 at {ABLATED_AT} calls (saving in calls)", ablations)
    )


def every_point(results: Results) -> list[dict]:
    """Each method at each setting, for a CSV file."""
    rows = []
    for (name, detector), f in results.items():
        for method, scores in f.scores.items():
            row = {"set": name, "detector": detector, "kind": method.kind}
            row |= {"setting": method.setting, "calls": scores.calls.value}
            row["seconds"] = np.mean(f.trial.seconds.get(method, np.nan))
            rows.append(row | {f"ap50_{k}": v for k, v in vars(scores.ap50_estimate).items()})
    return rows


def plot(results: Results, path: Path) -> None:
    """AP50 against calls, for each set and detector."""
    sets, detectors = (list(dict.fromkeys(column)) for column in zip(*results, strict=True))
    figure = plots.new_figure(max(3.1 * len(sets), 8), 2.5 * len(detectors) + 0.5)
    grid = figure.subplots(len(detectors), len(sets), squeeze=False)
    for (name, detector), f in results.items():
        axes, most = grid[detectors.index(detector), sets.index(name)], len(f.curve())
        shown = [at_budget("foveal", looks) for looks in budgets_up_to(most)]
        plotting.draw(axes, [s for k, s in f.scores.items() if k in shown or not k.looks], "calls")
        axes.set_title(f"{name}, {detector}")
    for axes in grid[:, 0]:
        axes.set_ylabel("AP50")
    handles = grid[0, 0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=4, frameon=False)
    plots.save(figure, path)
