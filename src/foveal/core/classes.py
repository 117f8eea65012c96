"""Which of a detector's classes are wanted, and under which labels."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from foveal.core.detections import Detections
from foveal.errors import UsageError, check_option, unknown_name

#: "person,vehicle=car+bus", ["person", "vehicle=car+bus"] or {"vehicle": ["car", "bus"]}.
ClassSpec = str | Iterable[str] | Mapping[str, str | Iterable[str]] | None

#: For a label, the weight of each other name that a detector gives it; see `calibration.aliases`.
Aliases = dict[str, dict[str, float]]

#: With more wanted classes than this, a search is for whatever is there.
MANY = 10


class Classes:
    """Maps a detector's scores to columns: the wanted labels first, then its other classes.

    With no classes named, all are wanted. Names match whatever their letter case. A class that has
    `aliases` needn't be one of the detector's.
    """

    def __init__(self, spec: ClassSpec = None, aliases: Aliases | None = None) -> None:
        self.pools = _parse(spec)
        #: Grows if a later call of the detector names a class that earlier ones didn't.
        self.labels: list[str] = list(self.pools)
        self._column = {m.casefold(): i for i, ms in enumerate(self.pools.values()) for m in ms}
        self._aliases = aliases or {}
        self._layouts: dict[tuple[str, ...], tuple[np.ndarray, np.ndarray | None]] = {}

    @property
    def wanted(self) -> int:
        """How many of the leading columns are wanted."""
        return len(self.pools or self.labels)

    def check(self, names: Sequence[str]) -> None:
        """Refuse a wanted class that isn't among a detector's `names`."""
        known = {name.casefold() for name in (*names, *self._aliases)}
        for members in self.pools.values():
            for member in members:
                if member.casefold() not in known:
                    raise unknown_name("class", member, names)

    def pool(self, detections: Detections) -> np.ndarray:
        """The scores by label, (N, len(labels))."""
        columns, aliases = self._layout(detections.names, detections.partial)
        pooled, scores = (
            np.zeros((len(detections), len(self.labels)), np.float32),
            detections.scores,
        )
        if aliases is not None:  # what a name gives to other classes is lost to its own
            scores = scores * np.maximum(1 - aliases.sum(axis=1), 0)
        pooled[:, columns] = scores
        for column in (np.bincount(columns) > 1).nonzero()[0]:
            members = scores[:, columns == column]
            pooled[:, column] = members.sum(axis=1) if detections.exclusive else members.max(axis=1)
        np.minimum(pooled, 1, out=pooled)
        if aliases is not None:
            known = pooled[:, : aliases.shape[1]]
            known -= (1 - known) * np.expm1(-evidence(detections.scores) @ aliases)
        return pooled

    def _layout(
        self, names: tuple[str, ...], partial: bool
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The column of each name, and its weight as an alias of each column, if any has one."""
        if names not in self._layouts:
            if partial:
                self._check_numbers(names)
            elif names and not any(self._layouts):
                self.check(names)
            for name in names if self.pools else (*names, *self._aliases):
                if name.casefold() not in self._column:
                    self._column[name.casefold()] = len(self.labels)
                    self.labels.append(f"{name} (not pooled)" if name in self.pools else name)
            columns = np.array([self._column[name.casefold()] for name in names], int)
            self._layouts[names] = columns, self._alias_weights(names, columns)
        return self._layouts[names]

    def _alias_weights(self, names: tuple[str, ...], columns: np.ndarray) -> np.ndarray | None:
        wanted = self._column | {label.casefold(): k for k, label in enumerate(self.pools)}
        weights = np.zeros((len(names), self.wanted), np.float32)
        for label, others in self._aliases.items():
            if (column := wanted.get(label.casefold(), self.wanted)) < self.wanted:
                own = np.array([others.get(name, 0) for name in names]) * (columns != column)
                weights[:, column] = np.maximum(weights[:, column], own)
        return weights if weights.any() else None

    def _check_numbers(self, names: tuple[str, ...]) -> None:
        """A detector that only numbers its classes would never find one that is named."""
        named = [
            member for group in self.pools.values() for member in group if not member.isdigit()
        ]
        if named and names and all(name.isdigit() for name in names):
            raise UsageError(
                f"The detector numbers its classes, so none is {named[0]!r}. Set its `names` "
                f"to a list of them, or ask for the number, as in '{named[0]}=0'."
            )


def evidence(scores: np.ndarray) -> np.ndarray:
    """−log(1 − s), which adds up over the causes of a noisy OR."""
    return -np.log1p(-np.minimum(scores, 0.99))


def _name(given: object) -> str:
    if not isinstance(given, str):
        raise UsageError(f"Classes are given by name, such as 'person', not as {given!r}.")
    return given.strip()


def _parse(spec: ClassSpec) -> dict[str, tuple[str, ...]]:
    if spec is None:
        return {}
    right = isinstance(spec, Iterable) and not isinstance(spec, bytes)
    check_option("classes", spec, right, "names, such as ['person', 'vehicle=car+bus']")
    entries: list[tuple[str, str | Iterable[str]]] = []
    if isinstance(spec, Mapping):
        entries += spec.items()
    else:
        for entry in spec.split(",") if isinstance(spec, str) else spec:
            label, pooled, members = _name(entry).partition("=")
            if entry.strip():
                entries.append((label, members.split("+") if pooled else label))
    pools: dict[str, tuple[str, ...]] = {}
    owners: dict[str, str] = {}
    for name, group in entries:
        several = isinstance(group, Iterable) and not isinstance(group, str)
        label, names = _name(name), tuple(map(_name, group if several else [group]))
        if not (label and names and all(names)):
            raise UsageError(f"Write a pool as label=class+class; {label!r} has an empty name.")
        for member in names:
            if owners.setdefault(member.casefold(), label) != label:
                other = owners[member.casefold()]
                raise UsageError(f"The class {member!r} is in both {other!r} and {label!r}.")
        pools[label] = pools.get(label, ()) + names
    if not pools:
        raise UsageError("No class is named. Leave the classes out to find all of them.")
    return pools
