"""The calibration file: fitted models, with the detector and retina that they belong to."""

import functools
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

from foveal.errors import InputError, UsageError
from foveal.storage.files import replacing

FORMAT = 1
SHIPPED = Path(__file__).parent / "shipped"

M = TypeVar("M")


@dataclass(frozen=True)
class Calibration:
    """
    Attributes:
        detector: its `name`; None for a shipped calibration that serves any.
        retina: its `name`.
        source: what it was fitted on, and whose labels those were.
        models: each fitted model as plain data, by kind.
    """

    detector: str | None
    retina: str
    source: str
    models: dict[str, Any]

    def save(self, path: str | Path) -> None:
        with replacing(Path(path)) as scratch:
            scratch.write_text(json.dumps({"format": FORMAT, **asdict(self)}) + "\n")

    @classmethod
    def load(cls, path: str | Path) -> "Calibration":
        try:
            stored = json.loads(Path(path).read_bytes())
            version = stored.pop("format")
            if version == FORMAT:
                return cls(**stored)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is not a calibration file.") from error
        raise InputError(f"{path} has format {version}, which needs a newer foveal.")

    def check(self, *, detector: str | None = None, retina: str | None = None) -> None:
        """Refuse use with another detector or retina."""
        for kind, own, used in (
            ("detector", self.detector, detector),
            ("retina", self.retina, retina),
        ):
            if own and used and own != used:
                raise UsageError(
                    f"The calibration was fitted for the {kind} {own!r}, not {used!r}. Fit another "
                    f"with `foveal calibrate FOLDER --retina {retina or self.retina} --detector "
                    "MODEL --out FILE`, and give it as --calibration."
                )

    def model(self, kind: str, read: Callable[[Any], M]) -> M:
        """One of the models, made by `read` from its plain data."""
        try:
            return read(self.models[kind])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"The calibration holds no whole {kind!r} model.") from error


@functools.cache
def shipped(name: str) -> Calibration:
    return Calibration.load(SHIPPED / f"{name}.json")
