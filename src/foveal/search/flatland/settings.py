"""Everything about flatland that can be set. Lengths are shares of the square's side."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from foveal.errors import UsageError, unknown_name
from foveal.search.checks import within

MAX_SEGMENTS = 400


@dataclass(frozen=True)
class Settings:
    """The defaults are the standard world, which gives figures near the paper's Table 1."""

    clutter: int = 40  # segments in a random world
    mean_length: float = 0.15  # of the exponential law, for clutter and target alike
    shaded: bool = False  # whether random clutter's radiance varies from end to end
    centres: int = 15  # target positions along each side
    lengths: tuple[float, ...] = (0.06, 0.12, 0.18, 0.24)
    colours: int = 5  # the target's radiance is one of 1..colours
    unchanged: float = 0.0  # prior chance that there is no target: nothing has changed
    pixels: int = 30
    noise: float = 0.5  # σ
    candidates: int = 16  # goals along each side
    step: float = 0.05  # the longest move between two images
    clearance: float = 0.002
    exclude: bool = True  # leave out targets that are walled in, too faint or too near
    faintest: float = 4.0  # least d²/σ² from the best candidate
    nearest: float = 0.25  # least path from the start
    tolerance: float = 0.001  # nats of entropy at which the search ends
    max_steps: int = 200

    def __post_init__(self) -> None:
        for name, low, high in (
            ("clutter", 0, MAX_SEGMENTS),
            ("mean_length", 1e-3, 10),
            ("centres", 1, 40),
            ("colours", 1, 20),
            ("unchanged", 0, 0.999),
            ("pixels", 3, 360),
            ("noise", 0.01, 100),
            ("candidates", 2, 32),
            ("step", 1e-3, 2),
            ("clearance", 1e-6, 0.1),
            ("faintest", 0, 1e6),
            ("nearest", 0, 2),
            ("tolerance", 1e-9, 100),
            ("max_steps", 0, 100_000),
        ):
            within(name, getattr(self, name), low, high)
        within("the number of lengths", len(self.lengths), 1, 8)
        for length in self.lengths:
            within("each of lengths", length, 1e-3, 1)
        hypotheses = self.centres**2 * 2 * len(self.lengths) * self.colours
        within("hypotheses × candidates", hypotheses * max(self.candidates, 20) ** 2, 1, 3e7)

    @classmethod
    def parse(cls, assignments: Iterable[str], **others: Any) -> "Settings":
        """Settings from text such as "clutter=80", "shaded=true" and "lengths=0.1,0.2"."""
        defaults = vars(cls())
        readers: dict[type, Any] = {
            bool: {"true": True, "false": False}.__getitem__,
            tuple: lambda text: tuple(map(float, text.split(","))),
        }
        for assignment in assignments:
            name, _, text = assignment.partition("=")
            if name not in defaults:
                raise unknown_name("setting", name, defaults)
            kind = type(defaults[name])
            try:
                others[name] = readers.get(kind, kind)(text.lower())
            except (KeyError, ValueError) as error:
                example = str(defaults[name]).lower().strip("()").replace(" ", "")
                raise UsageError(f"{name} takes a value like {example}, not {text!r}.") from error
        return cls(**others)
