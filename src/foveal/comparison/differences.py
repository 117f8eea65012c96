"""The objects that only one of two methods found, each method at its own threshold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from foveal.comparison.scores import Scores
from foveal.core.record import Objects
from foveal.labelled.data import Truth


@dataclass(frozen=True, eq=False)
class Find:
    """One object, as the only row of `found`, and whether it is among the labels."""

    path: Path
    found: Objects
    right: bool


def only_by(one: Scores, other: Scores, paths: Sequence[Path]) -> Iterator[Find]:
    """What `one` claims, and `other` has no box of that class and that merit on."""
    for index, path in enumerate(paths):
        for right in (True, False):
            own, theirs = _claims(one, index, right), _claims(other, index, right)
            # Two boxes that are both right may still overlap each other by well under a half.
            shared = Truth.of(theirs).judge_objects(own, 0.25 if right else 0.5)
            yield from (Find(path, own[[row]], right) for row in (shared == 0).nonzero()[0])


def _claims(scores: Scores, image: int, right: bool) -> Objects:
    found, correct = scores.outcomes[image].objects, scores.matches[image].correct[0]
    return found[(found.confidence >= scores.threshold) & (correct == right)]
