"""§4.3: choosing where to look, as printed and by our default."""

import numpy as np

from foveal.beliefs.semantic import METHODS, NORMALISATIONS
from foveal.evaluation.curves import ImageScores, curve
from foveal.evaluation.metrics import MOST_BOXES, Estimate
from foveal.evaluation.plots import Panel, line
from foveal.evaluation.thesis.bench import LOOKS, Bench, Findings, claim

MODIFIED = "modified-kaplan"
GAINS = {"two-peaks": "Two-peaks gain", "kl": "KL gain", "entropy": "Entropy loss"}


def normalisations(bench: Bench, figure: str = "4.6", detector: str = "") -> Findings:
    """Figure 4.6, under one seed."""
    f1 = {
        policy: {name: bench.maps(MODIFIED, policy, name, seeds=1)[0] for name in NORMALISATIONS}
        for policy in GAINS
    }
    last = np.array([[values[:, -1] for values in own.values()] for own in f1.values()]).mean(0)
    where, worst = f"4.6 {detector}".strip(), NORMALISATIONS.index("most-probable")
    others = np.delete(last, worst, axis=0).min(axis=0)
    return Findings(
        claims=[
            claim(where, "Not normalising is best", last[0] - last[1:].max(axis=0), "points"),
            claim(where, "The most probable box is worst", others - last[worst], "points below"),
        ],
        figures={
            figure: (
                f"Fig. {where}: update normalisations",
                [by_look(GAINS[policy], "Cell F1, %", own) for policy, own in f1.items()],
            )
        },
    )


def acquisition_functions(bench: Bench) -> Findings:
    """Figures 4.7 and 4.8, and the criteria of §2.4.1, which the thesis doesn't measure."""
    f1 = {title: bench.maps(MODIFIED, policy)[0] for policy, title in GAINS.items()}
    peaks, kl, entropy = (values[:, -1] for values in f1.values())
    random = {f"{method}, random": bench.maps(method, "random")[0] for method in METHODS}
    best = np.max([values[:, -1] for values in random.values()], axis=0)
    active, passive = (bench.maps(MODIFIED, policy) for policy in ("kl", "random"))
    speed, lead = looks_to_equal(active[0], best), Estimate.of(kl - passive[0, :, -1])
    quick = "yes" if speed.high <= 3 else "no" if speed.low > 3 else "not shown"
    ahead = "no" if lead.high < 2 else "yes" if lead.value >= 2 and lead.low > 0 else "not shown"
    once = bench.maps(MODIFIED, "kl", printed=False)[0]
    claims = [
        claim("4.7", "KL gain beats entropy loss", kl - entropy, "points"),
        claim("4.7", "KL gain beats two-peaks gain", kl - peaks, "points"),
        ["4.8", "By look 3 it equals any random gaze's tenth", _looks(speed), quick],
        ["4.8", "At look 10 it leads random gaze by 2 to 3", f"{lead:+.1f} points", ahead],
        claim("4.8", "It gains more KL", active[1, :, -1] - passive[1, :, -1], "nats", "+.2f"),
        claim("ours", "Never repeating a gaze improves it", once[:, -1] - kl, "points"),
    ]
    baseline = bench.maps(MODIFIED, "random", seeds=1)[0, :, -1]
    for name in ("ucb", "pi", "ei"):
        values = bench.maps(MODIFIED, name, seeds=1)[0, :, -1] - baseline
        claims.append(claim("2.4.1", f"{name.upper()} beats random gaze", values, "points"))
    versus = [
        by_look("", "Cell F1, %", random | {f"{MODIFIED}, KL gain": active[0]}),
        by_look("", "Mean KL divergence, nats", {"Random": passive[1], "KL gain": active[1]}),
    ]
    return Findings(
        claims=claims,
        figures={
            "4.7": ("Fig. 4.7: acquisition functions", [by_look("", "Cell F1, %", f1)]),
            "4.8": ("Fig. 4.8: active against random gaze", versus),
        },
    )


def our_default(bench: Bench) -> Findings:
    """The default belief and policy against random gaze, and against the thesis."""
    marks = [bench.objects(policy) for policy in ("information", "random")]
    (cells, own_cells), (ap50, own_ap50) = (
        [over_seeds(bench, one, metric) for one in marks] for metric in ("cell_f1", "ap50")
    )
    printed, random = (bench.maps(MODIFIED, policy)[0] for policy in ("kl", "random"))
    claims = [
        ["ours", f"Looks to equal {what}", _looks(looks_to_equal(ours, theirs[:, -1])), ""]
        for what, ours, theirs in (
            ("the tenth cell F1 of modified Kaplan, random", cells, random),
            ("the tenth cell F1 of our belief, random", cells, own_cells),
            ("the tenth AP50 of our belief, random", ap50, own_ap50),
        )
    ]
    claims += [
        claim("ours", f"At look 10, {what}", ours[:, -1] - theirs[:, -1], "points")
        for what, ours, theirs in (
            ("cell F1 beats modified Kaplan, random", cells, random),
            ("cell F1 beats the thesis as printed", cells, printed),
            ("AP50 beats our belief, random", ap50, own_ap50),
        )
    ]
    by_cell = {"Default": cells, "Our belief, random": own_cells}
    by_cell |= {"Thesis as printed": printed, "Modified Kaplan, random": random}
    by_object = {"Default": ap50, "Our belief, random": own_ap50}
    panels = [
        by_look("", "Cell F1, %", by_cell),
        by_look("", f"Object AP50 of {MOST_BOXES} boxes, %", by_object),
    ]
    return Findings(claims=claims, figures={"default": ("The default against the thesis", panels)})


def over_seeds(
    bench: Bench, marks: list[list[ImageScores]], metric: str, looks: int = LOOKS
) -> np.ndarray:
    """A metric's mean over the seeds, (B, looks)."""
    return np.mean([curve(of_seed, metric, looks, bench.weights) for of_seed in marks], axis=0)


def by_look(title: str, y: str, curves: dict[str, np.ndarray]) -> Panel:
    return Panel(title=title, x="Looks", y=y, lines={k: line(v) for k, v in curves.items()})


def looks_to_equal(values: np.ndarray, goal: np.ndarray) -> Estimate:
    """The first look at which (B, looks) values reach their (B,) goal; infinite if none does."""
    reached = values >= goal[:, None]
    return Estimate.of(np.where(reached.any(axis=1), reached.argmax(axis=1) + 1, np.inf))


def _looks(estimate: Estimate) -> str:
    return f"{estimate:.0f} looks".replace("inf", f"over {LOOKS}")
