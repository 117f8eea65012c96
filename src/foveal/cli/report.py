"""What `foveal explore` says while it works, and at the end."""

import time
from collections import Counter
from collections.abc import Mapping

from foveal.batch import Batch, Outcome
from foveal.cli.console import bar, say
from foveal.explorer import Explorer
from foveal.policies.stopping import REASONS


def follow(batch: Batch, looks: int | None) -> int:
    """Run the batch, and return the exit status."""
    totals = _Totals(len(batch))
    one = len(batch) == 1
    with bar("Calls", looks) if one else bar("Images", len(batch)) as progress:

        def looked(explorer: Explorer) -> None:
            if one:
                progress.update()
            else:
                progress.set_postfix_str(f"call {explorer.calls}")

        for outcome in batch.run(looked):
            totals.add(outcome)
            if outcome.error:
                say(f"foveal: {outcome.error}")
            if outcome.counts is not None and one:
                say(_in_full(outcome))
            elif outcome.counts is not None and not outcome.resumed:
                say(f"{totals.position()} {outcome.name}: {_found(outcome.counts)}")
            if outcome.name and not one:
                progress.update()
    if len(batch) > 1:
        say(f"{totals.summary()}\n  Results are in {batch.out}")
    if batch.tables:
        say(f"  Wrote {', '.join(map(str, batch.tables))}")
    return int(totals.faults > 0)


class _Totals:
    def __init__(self, total: int) -> None:
        self._total, self._started = total, time.monotonic()
        self.seen = self.faults = 0
        self._objects: Counter[str] = Counter()
        self._sums: Counter[str] = Counter()
        #: When the first search ended. The model's loading is no guide to the time left.
        self._first: float | None = None

    def add(self, outcome: Outcome) -> None:
        self.seen += bool(outcome.name)
        self.faults += bool(outcome.error)
        if outcome.counts is not None:
            self._objects.update(outcome.counts)
            self._sums.update(calls=outcome.detector_calls, tiling=outcome.tiling_calls)
            self._sums["resumed" if outcome.resumed else "searched"] += 1
            if not outcome.resumed:
                self._first = self._first or time.monotonic()

    def position(self) -> str:
        """Such as "[12/2000, 3 min left]"."""
        count = f"{self.seen}/{self._total}"
        if self._sums["searched"] < 2 or self.seen == self._total or not self._first:
            return f"[{count}]"
        each = (time.monotonic() - self._first) / (self._sums["searched"] - 1)
        return f"[{count}, {_duration(each * (self._total - self.seen))} left]"

    def summary(self) -> str:
        sums = self._sums
        notes = [f"{sums['resumed']} done before"] * bool(sums["resumed"])
        notes += [f"{self.faults} failed"] * bool(self.faults)
        aside = f" ({', '.join(notes)})" if notes else ""
        return (
            f"{self._total} images{aside}: {_found(dict(self._objects.most_common()))}\n"
            f"  Detector calls: {sums['calls']}; tiling would make {sums['tiling']}. "
            f"This took {_duration(time.monotonic() - self._started)}."
        )


def _in_full(outcome: Outcome) -> str:
    """What was found, the calls made beside tiling's, and where the files are."""
    when = "an earlier run" if outcome.resumed else f"{outcome.seconds:.1f} s"
    if outcome.camera_seconds is not None:
        when += f" ({outcome.camera_seconds:.1f} s of the camera's time)"
    reason, missed = REASONS.get(str(outcome.stopped), outcome.stopped), ""
    if outcome.expected_missed is not None:
        ends = [f"{end:.1f}".removesuffix(".0") for end in outcome.missed_interval or ()]
        interval = f" (90% interval {' to '.join(ends)})" if ends else ""
        missed = (
            f"  Objects expected to be missed: {outcome.expected_missed:.1f}{interval}, "
            "counting only those that this detector could find.\n"
        )
    return (
        f"{outcome.name}: {_found(outcome.counts or {})}\n"
        f"  Detector calls: {outcome.detector_calls} in {when}; "
        f"tiling at {outcome.tile} px would make {outcome.tiling_calls}.\n"
        f"  Stopped as {reason}. Seen sharply: {outcome.seen_sharply:.0%}.\n"
        f"{missed}  Wrote {', '.join(map(str, outcome.files))}"
    )


def _found(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {label}" for label, count in counts.items()) or "nothing found"


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
