"""§4.1 and §4.2: the observation model and the fusion rules, under random gaze."""

from pathlib import Path

import numpy as np

from foveal.beliefs import fusion
from foveal.beliefs.semantic import METHODS, SemanticMap
from foveal.calibration.fixating import FixatedRollout, Matches, matched_boxes
from foveal.core.gazes import FixatedGaze
from foveal.errors import InputError
from foveal.evaluation import plots
from foveal.evaluation.cells import CellTruth
from foveal.evaluation.metrics import Estimate
from foveal.evaluation.plots import Panel, line
from foveal.evaluation.thesis.bench import LOOKS, Bench, Findings, Photo, claim
from foveal.models.dirichlet import kl_divergence, on_simplex
from foveal.policies.gains import entropy

SCORE_BINS = np.linspace(0, 1, 11)


def observation_model(bench: Bench) -> Findings:
    """Figures 4.1 and 4.2."""
    model, totals, by_level, by_top, by_true = bench.model, [], [], [], []
    for found in _matches(bench, "Scores"):
        rows = np.arange(len(found.true))
        both = np.array([on_simplex(found.scores), model.likelihood(found.scores, found.distance)])
        right = 100.0 * (both.argmax(axis=2) == found.true)
        doubt, true = entropy(both), both[:, rows, found.true]
        totals.append(_binned(np.vstack([right, doubt, true]), rows * 0, 1))
        by_level.append(_binned(right, model.level(found.distance), len(model.alpha)))
        by_top.append(_binned(doubt, np.digitize(found.scores.max(axis=1), SCORE_BINS[1:-1]), 10))
        by_true.append(_binned(true, np.digitize(true[0], SCORE_BINS[1:-1]), 10))

    def ratio(parts: list[np.ndarray]) -> np.ndarray:
        sums = bench.mean(parts)
        return sums[:, :-1] / np.where(sums[:, -1:] > 0, sums[:, -1:], np.nan)

    def panel(parts: list[np.ndarray], x: str, y: str, xs: np.ndarray | None) -> Panel:
        sides = zip(("Detector", "Observation model"), ratio(parts).swapaxes(0, 1), strict=True)
        return Panel(title="", x=x, y=y, lines={name: line(values, xs) for name, values in sides})

    right, modelled, doubt, less, true, amplified = ratio(totals)[..., 0].T
    change, middles = Estimate.of(modelled - right), SCORE_BINS[1:] - 0.05
    same = f"{change:+.1f} points, from {right[0]:.1f}%", "yes" if change.high >= 0 else "no"
    first = [
        panel(by_level, "Level of distance", "Accuracy, %", None),
        panel(by_top, "Detector's top score", "Entropy, nats", middles),
    ]
    second = [panel(by_true, "Detector's score for the true class", "True class's score", middles)]
    return Findings(
        claims=[
            ["4.1a", "The model loses no accuracy", *same],
            claim("4.1b", "It lowers the entropy", doubt - less, "nats lower", ".3f"),
            claim("4.2", "It raises the true class's score", amplified - true, "", "+.3f"),
        ],
        figures={
            "4.1": ("Fig. 4.1: with and without the observation model", first),
            "4.2": ("Fig. 4.2: the true class's score", second),
        },
    )


def fusion_rules(bench: Bench) -> Findings:
    """Figures 4.3 and 4.4, and the claim of 4.5."""
    tracks = [_fused(bench, found) for found in _matches(bench, "Fusion")]
    blank = np.full((len(METHODS), 4, LOOKS), np.nan)
    means = bench.mean([one.mean(axis=0) if len(one) else blank for one in tracks])
    bayes, summed, kaplan, modified = means[..., -1].transpose(1, 2, 0)

    def panel(values: np.ndarray, y: str, skip: int = 0) -> Panel:
        lines = {name: line(values[:, k]) for k, name in enumerate(METHODS) if k >= skip}
        return Panel(title="", x="Boxes fused", y=y, lines=lines)

    overall = [panel(means[:, :, 0], "Accuracy, %"), panel(means[:, :, 1], "True class's share")]
    overall.append(panel(means[:, :, 2], "KL divergence, nats", skip=1))
    objects = np.concatenate(tracks)
    # The objects whose boxes agreed best and those that naive Bayes wavered over most.
    picks = objects[:, -1, 1, -1].argmax(), np.abs(np.diff(objects[:, 0, 1])).sum(axis=1).argmax()
    examples = [panel(objects[None, pick, :, 1], "True class's share") for pick in picks]
    extreme, others = Estimate.of(bayes[3]), np.mean([summed, kaplan, modified], axis=0)
    always, part = "yes" if extreme.low > 95 else "no", bench.third()
    heat = part.mean([[_mean(cells) for *_, cells in _heat(photo)] for photo in part.photos])
    return Findings(
        claims=[
            claim("4.3a", "Naive Bayes is the least accurate", others[0] - bayes[0], "points less"),
            claim("4.3b", "It is the surest", bayes[1] - others[1], "", "+.2f"),
            claim("4.3b", "Kaplan is surer than the sum rule", kaplan[1] - summed[1], "", "+.4f"),
            claim("4.3c", "Kaplan gains more KL than it", kaplan[2] - summed[2], "nats", "+.2f"),
            ["4.4", "Naive Bayes gives only 0 or 1", f"{extreme:.1f} in 100, within 0.01", always],
            claim("4.5", "The true class's share grows", heat[:, -1] - heat[:, 0], "", "+.3f"),
        ],
        figures={
            "4.3": ("Fig. 4.3: fusing the boxes of each labelled object", overall),
            "4.4": ("Fig. 4.4: a plain object and a doubtful one", examples),
        },
    )


def draw_heat_maps(bench: Bench, path: Path) -> None:
    """Figure 4.5, on the photo whose number of labels is nearest to five."""
    photo = min(bench.photos, key=lambda photo: abs(len(photo.truth.labels) - 5))
    figure = plots.new_figure(15, 9)
    figure.suptitle("Fig. 4.5: each view, over the true class's share on a 50×50 Kaplan map")
    grid = figure.subplots(4, LOOKS // 2)
    stages, extent = _heat(photo), (0, *photo.scene.size, 0)
    top = max(np.nan_to_num(stages[-1][1]).max(), 0.02)
    for number, (gaze, cells) in enumerate(stages):
        row, column = divmod(number, LOOKS // 2)
        above, below = grid[2 * row : 2 * row + 2, column]
        above.imshow(photo.retina.render(photo.scene, gaze), extent=extent)
        above.plot(*gaze.fixation, "r+", markersize=14)
        above.set_title(f"Look {number + 1}")
        drawn = below.imshow(cells.reshape(50, 50), vmin=0, vmax=top, extent=extent)
    for axes in grid.ravel():
        axes.set(xticks=[], yticks=[])
    figure.colorbar(drawn, ax=grid, shrink=0.5)
    plots.save(figure, path)


def _matches(bench: Bench, description: str) -> list[Matches]:
    """Each photo's boxes of labelled objects, from ten random gazes."""
    matches = []
    for photo in bench.track(bench.photos, description):
        *_, explorer = photo.search(0, belief="sum:grid=1", policy="random")
        rollout = FixatedRollout(photo.retina, explorer.looks, truth=photo.truth)
        matches.append(matched_boxes([rollout], bench.model.names))
    if not any(len(found.true) for found in matches):
        raise InputError("No box of the detector's matched a labelled object. Use more photos.")
    return matches


def _binned(values: np.ndarray, bins: np.ndarray, count: int) -> np.ndarray:
    """The sums by bin of each row of (R, N) values, above the bins' sizes: (R + 1, count)."""
    return np.array([np.bincount(bins, row, count) for row in [*values, np.ones(len(bins))]])


def _fused(bench: Bench, found: Matches) -> np.ndarray:
    """(objects, methods, 4, boxes): whether the true class leads, its share, the KL divergence,
    and whether that share is extreme. An object with fewer boxes keeps its last state."""
    _, firsts, owner = np.unique(found.target, return_index=True, return_inverse=True)
    turn = np.tril(owner[:, None] == owner, -1).sum(axis=1)
    rows, true = np.arange(len(firsts)), found.true[firsts]
    marks = np.zeros((len(firsts), len(METHODS), 4, LOOKS))
    for k, (rule, modelled) in enumerate(METHODS.values()):
        dirichlet, scores = rule is not fusion.naive_bayes, on_simplex(found.scores)
        likelihood = bench.model.likelihood(scores, found.distance) if modelled else scores
        likelihood = fusion.with_background(likelihood) if dirichlet else likelihood
        state = np.full((len(firsts), likelihood.shape[1]), fusion.PRIOR)
        for step in range(LOOKS):
            state[owner[turn == step]] = rule(state[owner[turn == step]], likelihood[turn == step])
            p = fusion.expected(state if dirichlet else np.exp(state))
            kl = kl_divergence(state, fusion.PRIOR) if dirichlet else rows * 0
            right, share = p[:, : scores.shape[1]].argmax(axis=1) == true, p[rows, true]
            marks[:, k, :, step] = np.c_[100 * right, share, kl, 100 * (abs(share - 0.5) > 0.49)]
    return marks


def _heat(photo: Photo) -> list[tuple[FixatedGaze, np.ndarray]]:
    """After each look, its gaze and each cell's share of its true classes; NaN off the labels."""
    belief = SemanticMap(photo.retina, "kaplan", grid=50)
    truth, stages = CellTruth(photo.truth, photo.scene.size, (50, 50)), []
    for _ in photo.search(0, belief=belief, policy="random"):
        table = truth.table(belief.names)
        share = (belief.probabilities()[:, :-1] * table).sum(axis=1)
        stages.append((belief.gazes[-1], np.where(table.any(axis=1), share, np.nan)))
    return stages


def _mean(values: np.ndarray) -> float:
    return float(np.nanmean(values)) if np.isfinite(values).any() else np.nan
