"""Which of a detector's classes are wanted, and under which labels."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from foveal.core.detections import Detections
from foveal.errors import UsageError, check_option, unknown_name

#: "person,vehicle=car+bus", ["person", "vehicle=car+bus"] or {"vehicle": ["car", "bus"]}.
ClassSpec = str | Iterable[str] | Mapping[str, str | Iterable[str]] | None

#: With more wanted classes than this, a search is for whatever is there.
MANY = 10


class Classes:
    """Maps a detector's scores to columns: the wanted labels first, then its other classes.

    With no classes named, all are wanted. Names match whatever their letter case.
    """

    def __init__(self, spec: ClassSpec = None) -> None:
        self.pools = _parse(spec)
        #: Grows if a later call of the detector names a class that earlier ones didn't.
        self.labels: list[str] = list(self.pools)
        self._column = {m.casefold(): i for i, ms in enumerate(self.pools.values()) for m in ms}
        self._layouts: dict[tuple[str, ...], np.ndarray] = {}

    @property
    def wanted(self) -> int:
        """How many of the leading columns are wanted."""
        return len(self.pools or self.labels)

    def check(self, names: Sequence[str]) -> None:
        """Refuse a wanted class that isn't among a detector's `names`."""
        known = {name.casefold() for name in names}
        for members in self.pools.values():
            for member in members:
                if member.casefold() not in known:
                    raise unknown_name("class", member, names)

    def pool(self, detections: Detections) -> np.ndarray:
        """The scores by label, (N, len(labels))."""
        columns = self._layout(detections.names, detections.partial)
        pooled = np.zeros((len(detections), len(self.labels)), np.float32)
        pooled[:, columns] = detections.scores
        for column in (np.bincount(columns) > 1).nonzero()[0]:
            members = detections.scores[:, columns == column]
            pooled[:, column] = members.sum(axis=1) if detections.exclusive else members.max(axis=1)
        return np.minimum(pooled, 1, out=pooled)

    def _layout(self, names: tuple[str, ...], partial: bool) -> np.ndarray:
        if names not in self._layouts:
            if partial:
                self._check_numbers(names)
            elif names and not any(self._layouts):
                self.check(names)
            for name in names:
                if name.casefold() not in self._column:
                    self._column[name.casefold()] = len(self.labels)
                    self.labels.append(f"{name} (not pooled)" if name in self.pools else name)
            self._layouts[names] = np.array([self._column[n.casefold()] for n in names], int)
        return self._layouts[names]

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
