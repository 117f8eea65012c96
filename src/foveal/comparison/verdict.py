"""Which method to use, and why, in plain words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from foveal.comparison.scores import Scores
from foveal.comparison.trials import THOROUGH

#: Methods whose AP50 differs by no more than this count as equally good.
MARGIN = 1.0
#: With fewer images, the bootstrap's intervals are too narrow.
ENOUGH_IMAGES = 10
#: Below this AP50, no method works.
HOPELESS = 5.0


@dataclass(frozen=True)
class Verdict:
    """
    Attributes:
        winner: the kind of method to use; None without labels.
        foveal: foveal at the setting to use, whether or not it wins.
        rival: the cheapest of one pass and the tilings that is as good as the best of those.
        sentences: the verdict itself, and then its reasons.
    """

    winner: str | None
    foveal: Scores
    rival: Scores
    sentences: tuple[str, ...]

    @property
    def looks(self) -> int | None:
        """The budget to use; None is no option."""
        return self.foveal.method.looks

    @property
    def min_confidence(self) -> float:
        return self.foveal.threshold

    @property
    def options(self) -> str:
        budget = f"--looks {self.looks} " if self.looks else ""
        return f"{budget}--min-confidence {self.min_confidence:g}"


def best(methods: Iterable[Scores]) -> Scores:
    return max(methods, key=lambda each: (each.ap50, -each.calls.value))


def cheapest(methods: Iterable[Scores]) -> Scores:
    return min(methods, key=lambda each: (each.calls.value, -each.ap50))


def cheapest_of_the_best(methods: Sequence[Scores]) -> Scores:
    top = best(methods).ap50
    return cheapest(each for each in methods if each.ap50 >= top - MARGIN)


def judge(methods: Sequence[Scores]) -> Verdict:
    """foveal wins if it is as accurate as its rival in fewer calls, or else more accurate."""
    ours = [each for each in methods if each.method.kind == "foveal"]
    others = [each for each in methods if each.method.kind != "foveal"]
    rival, bar = cheapest_of_the_best(others), best(others).ap50
    cheaper = [each for each in ours if each.calls.value <= rival.calls.value - 1]
    if level := [each for each in cheaper if each.ap50 >= bar]:
        winner = chosen = cheapest(level)
    elif better := [each for each in ours if each.ap50 > bar + MARGIN]:
        winner = chosen = cheapest_of_the_best(better)
    elif close := [each for each in cheaper if each.ap50 >= bar - MARGIN]:
        winner = chosen = cheapest(close)
    else:
        winner, chosen = rival, cheapest_of_the_best(ours)
    sentences = [_headline(winner, chosen, rival), _figures(chosen, rival)]
    if winner is chosen and chosen.seconds.value > rival.seconds.value:
        sentences.append(
            f"foveal took longer here, so {rival.method.name} is better if time matters most."
        )
    if (top := best(ours)).ap50 > chosen.ap50 + MARGIN:
        sentences.append(
            f"foveal is most accurate with {top.method.setting}: AP50 {top.ap50:.1f} in "
            f"{top.calls.value:.1f} calls, at --min-confidence {top.threshold:g}."
        )
    if best(methods).ap50 < HOPELESS:
        sentences.append("No method finds much. Check the classes, or try another detector.")
    if len(chosen.outcomes) < ENOUGH_IMAGES:
        sentences.append(
            f"With fewer than {ENOUGH_IMAGES} images, this is less sure than its intervals say."
        )
    return Verdict(winner.method.kind, chosen, rival, tuple(sentences))


def judge_agreement(methods: Sequence[Scores]) -> Verdict:
    """Without labels no method can win. foveal's setting is the cheapest that agrees most.

    That is by F1 over all objects: AP50 would give a class of one stray box as much say as any.
    """
    rival = next(each for each in methods if each.method == THOROUGH)
    f1 = {each: each.overall.f1 for each in methods if each.method.kind == "foveal"}
    chosen = cheapest(each for each in f1 if f1[each] >= max(f1.values()) - MARGIN)
    sentences = (
        "With no labels, these figures are agreement with thorough tiling. That is not accuracy.",
        "Tiling's mistakes count as right, and objects that it misses as wrong.",
        f"foveal with {chosen.method.setting} finds {chosen.overall.recall.value:.0f}% of the "
        f"{chosen.overall.objects} objects that thorough tiling finds, in "
        f"{chosen.calls.value:.1f} calls an image against {rival.calls.value:.1f}.",
        "The report shows where they differ. To learn which is right, and what "
        f"calibrating would add, label {ENOUGH_IMAGES} images or more.",
    )
    return Verdict(None, chosen, rival, sentences)


def _headline(winner: Scores, chosen: Scores, rival: Scores) -> str:
    lead = chosen.ap50 - rival.ap50
    if winner is chosen:
        merit = f"{'more accurate than' if lead > MARGIN else 'as accurate as'} {rival.method.name}"
        if rival.calls.value - chosen.calls.value >= 1:
            saving = rival.calls.value / chosen.calls.value
            return f"Switch to foveal: it is {merit}, with {saving:.1f} times fewer calls."
        return f"Switch to foveal: it is {merit}."
    reason = "more accurate than foveal" if lead < -MARGIN else "as accurate as foveal"
    if rival.method.kind == "one-pass":
        return f"Use one pass: it is {reason}, and tiling adds nothing that is worth its calls."
    return f"Stay with tiling: it is {reason}{'' if lead < -MARGIN else ', in no more calls'}."


def _figures(chosen: Scores, rival: Scores) -> str:
    def account(scores: Scores) -> str:
        cost = f"{scores.calls.value:.1f} calls and {scores.seconds.value:.2f} s"
        return f"AP50 {scores.ap50:.1f} in {cost}"

    return (
        f"foveal with {chosen.method.setting} has {account(chosen)} an image. "
        f"{rival.method.name.capitalize()} ({rival.method.setting}) has {account(rival)}. "
        f"The difference is {chosen.lead_over(rival):+.1f}."
    )
