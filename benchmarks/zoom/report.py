"""The tables and the plot of the comparison with tiling."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.zoom.trials import BUDGETS, Trial
from foveal.evaluation.metrics import Estimate, Ranking, resamples
from foveal.evaluation.tables import table as markdown


@dataclass
class Scores:
    """A trial's metrics in points, each under the same bootstrap draws of its images."""

    trial: Trial

    @cached_property
    def weights(self) -> np.ndarray:
        return resamples(len(self.trial.labelled.images), np.random.default_rng(0), 400)

    @cached_property
    def ap50(self) -> dict:
        points = self.trial.points
        return {key: 100 * Ranking(p.judged).ap50(self.weights) for key, p in points.items()}

    def ap(self, key) -> np.ndarray:
        return 100 * Ranking(self.trial.points[key].judged).ap(self.weights)

    def calls(self, key) -> float:
        return float(np.mean(self.trial.points[key].calls))

    def seconds(self, key) -> float:
        return float(np.mean(self.trial.points[key].seconds or np.nan))

    def keys(self, method: str) -> list:
        return [key for key in self.trial.points if key[0] == method]

    def best(self, method: str, tile: int | None = None):
        keys = [key for key in self.keys(method) if tile is None or key[1][0] == tile]
        return max(keys, key=lambda key: self.ap50[key][0])

    @cached_property
    def curve(self) -> np.ndarray:
        """foveal's AP50, (budgets, draws)."""
        return np.array([self.ap50[key] for key in self.keys("foveal")])

    def looks_to_reach(self, level: np.ndarray | float) -> np.ndarray:
        """The first budget whose AP50 is as high, in each draw; infinite if none is."""
        reached = self.curve >= level
        return np.where(reached.any(axis=0), reached.argmax(axis=0) + 1, np.inf)

    def saving(self, method: str = "SAHI") -> np.ndarray:
        return self.calls(self.best(method)) / self.looks_to_reach(self.ap50[self.best(method)])

    @property
    def level_key(self):
        """foveal at the budget where it first equals SAHI's best, or at its last."""
        looks = self.looks_to_reach(self.ap50[self.best("SAHI")])[0]
        return "foveal", int(min(looks, len(self.curve)))

    def lead(self, key) -> np.ndarray:
        return self.ap50[key] - self.ap50[self.best("SAHI")]

    @property
    def equal_calls_key(self):
        return "foveal", int(self.calls(self.best("SAHI")))

    def fall(self) -> float:
        return float((np.maximum.accumulate(self.curve[:, 0]) - self.curve[:, 0]).max())

    def shortfall(self, rule: str) -> np.ndarray:
        """Found by looking everywhere, missed, and expected to be missed, over the set."""
        return np.sum(self.trial.shortfalls[rule], axis=0)

    def calibration_error(self) -> float:
        """The mean gap between confidence and precision, over bins of confidence from 0.3 up."""
        judged = self.trial.points["stopping", "no option"].judged
        confidence = np.concatenate([image.confidence for image in judged])
        right = np.concatenate([image.correct[0] for image in judged])
        shown = (confidence >= 0.3) & np.isfinite(right)
        gaps = np.bincount((confidence[shown] * 10).astype(int), (confidence - right)[shown])
        return float(np.abs(gaps).sum() / max(shown.sum(), 1))


def table(title: str, rows: list[dict]) -> str:
    cells = [list(map(str, row.values())) for row in rows]
    return f"\n### {title}\n\n{markdown(list(rows[0]), cells)}\n"


def tables(results: dict[tuple[str, str], Scores]) -> str:
    def rows(columns) -> list[dict]:
        return [{"Set": k[0], "Detector": k[1], **columns(s)} for k, s in results.items()]

    def against_tiling(s: Scores) -> dict:
        sahi, slicer = s.best("SAHI"), s.best("supervision")
        pixels = [np.mean(s.trial.points[key].pixels) for key in (sahi, s.level_key)]
        return {
            "SAHI's best: tile, merge": "{}, {}".format(*sahi[1]),
            "AP50 (calls)": f"{s.ap50[sahi][0]:.1f} ({s.calls(sahi):.0f})",
            "supervision's best": f"{s.ap50[slicer][0]:.1f} ({s.calls(slicer):.0f})",
            "Looks to equal SAHI": s.level_key[1] if s.saving()[0] else "never",
            "Saving in calls": f"{Estimate.of(s.saving()):.1f}",
            "In pixels": f"{pixels[0] / pixels[1]:.1f}",
            "In seconds": f"{s.seconds(sahi) / s.seconds(s.level_key):.1f}",
            "AP50 lead at SAHI's calls": f"{Estimate.of(s.lead(s.equal_calls_key)):+.1f}",
            "AP lead there": f"{Estimate.of(s.ap(s.equal_calls_key) - s.ap(sahi)):+.1f}",
        }

    def stopping(s: Scores) -> dict:
        default, recall = ("stopping", "no option"), ("stopping", "recall 0.9")
        total, missed, _ = s.shortfall("recall 0.9")
        share = 1 - missed / max(total, 1)
        return {
            "No option: AP50 lead": f"{Estimate.of(s.lead(default)):+.1f}",
            "Calls": f"{s.calls(default):.1f}",
            "Missed: expected, true": "{2:.0f}, {1:.0f}".format(*s.shortfall("no option")),
            "The same at 4 looks": "{2:.0f}, {1:.0f}".format(*s.shortfall("4 looks")),
            "Recall 0.9: share (calls)": f"{share:.2f} ({s.calls(recall):.1f})",
            "Recall 1: calls": f"{s.calls(('stopping', 'recall 1')):.0f}",
            "Largest fall in AP50": f"{s.fall():.1f}",
            "Confidence error": f"{s.calibration_error():.2f}",
        }

    def baselines(s: Scores) -> dict:
        named = {
            "One pass": ("one pass", "640"),
            "One pass, 4× the pixels": ("one pass", "1280"),
            "Glance and crop": ("glance and crop", 7),
            "Raster order": ("raster order", 8),
            "Random order": ("random order", 8),
            "Our looks, NMS": ("our looks, NMS", 8),
            "foveal": ("foveal", 8),
        }
        return {k: f"{s.ap50[key][0]:.1f}" if key in s.ap50 else "–" for k, key in named.items()}

    every = list(results.values())
    images = np.array([len(s.trial.labelled.images) for s in every])
    own = images @ [s.calls(("stopping", "no option")) for s in every]
    tiling = images @ [s.calls(s.best("SAHI")) for s in every]
    savings = np.prod([s.saving() for s in every], axis=0) ** (1 / len(every))
    lead = np.mean([s.lead(s.equal_calls_key) for s in every], axis=0)
    summary = {
        "Saving in calls, geometric mean": f"{Estimate.of(savings):.1f}",
        "Worst": f"{min(s.saving()[0] for s in every):.1f}",
        "AP50 lead at SAHI's calls, mean": f"{Estimate.of(lead):+.1f}",
        "No option: calls over SAHI's": f"{own / tiling:.2f}",
    }
    return (
        table("Over all sets", [summary])
        + table("Against tiling", rows(against_tiling))
        + table("Stopping", rows(stopping))
        + table("AP50 of one pass, and of other methods at 8 calls", rows(baselines))
    )


def every_point(results: dict[tuple[str, str], Scores]) -> list[dict]:
    """Each method at each setting, for a CSV file."""
    rows = []
    for (name, detector), s in results.items():
        for key, point in s.trial.points.items():
            if key[0] == "foveal" and key[1] not in BUDGETS and key[1] % 16:
                continue
            row = {"set": name, "detector": detector, "method": key[0], "setting": key[1]}
            row |= {
                "calls": s.calls(key),
                "pixels": np.mean(point.pixels),
                "seconds": s.seconds(key),
            }
            for metric, values in (("ap50", s.ap50[key]), ("ap", s.ap(key))):
                row |= {f"{metric}_{k}": v for k, v in vars(Estimate.of(values)).items()}
            rows.append(row)
    return rows


def plot(results: dict[tuple[str, str], Scores], path: Path, cost: str) -> None:
    """AP50 against "calls" or "seconds", with foveal's 95% band and each peer's best merge."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import FormatStrFormatter

    sets, detectors = (list(dict.fromkeys(column)) for column in zip(*results, strict=True))
    figure = Figure((3.1 * len(sets), 2.5 * len(detectors) + 0.5), layout="constrained")
    grid = figure.subplots(len(detectors), len(sets), squeeze=False)
    for (name, detector), s in results.items():
        axes = grid[detectors.index(detector), sets.index(name)]
        tiles = sorted({key[1][0] for key in s.keys("SAHI")}, reverse=True)
        series = {
            "foveal": (s.keys("foveal"), "-", "#d1410c"),
            "SAHI": ([s.best("SAHI", tile) for tile in tiles], "o-", "#1f5fa8"),
            "supervision": ([s.best("supervision", tile) for tile in tiles], "x", "#2a9d8f"),
            "glance and crop": (s.keys("glance and crop"), "^:", "#777777"),
            "random tiles, our fusion": (s.keys("random order"), "--", "#aaaaaa"),
        }
        for label, (keys, style, colour) in series.items():
            xs = [getattr(s, cost)(key) for key in keys]
            ys = np.array([s.ap50[key] for key in keys])
            if np.isfinite(xs).any():
                axes.plot(xs, ys[:, 0], style, color=colour, label=label, markersize=4)
            if label == "foveal":
                band = np.percentile(ys, [2.5, 97.5], axis=1)
                axes.fill_between(xs, *band, color=colour, alpha=0.12, linewidth=0)
        axes.set(title=f"{name}, {detector}", xscale="log", xlabel=f"{cost} per image")
        axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.xaxis.set_minor_formatter("")
        axes.spines[["top", "right"]].set_visible(False)
    for axes in grid[:, 0]:
        axes.set_ylabel("AP50")
    handles = grid[0, 0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=5, frameon=False)
    figure.savefig(path, dpi=110)
