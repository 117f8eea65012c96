"""The calibration file: fitted models, with the detector and retina that they belong to."""

import functools
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from foveal.core.classes import Aliases
from foveal.errors import InputError, UsageError
from foveal.models import schema
from foveal.models.objects import ObjectModel
from foveal.storage.files import replacing
from foveal.storage.text import read_json

if TYPE_CHECKING:
    from foveal.models.dirichlet import ScoreModel

SHIPPED = Path(__file__).parent / "shipped"


@dataclass(frozen=True, eq=False)
class Calibration:
    """
    Attributes:
        detector: its `name`; None for one that serves any.
        retina: its `name`.
        source: what it was fitted on, and whose labels those were.
        corrections: what to add to the shipped object model. They name the features that they
            read, and so outlive a change of that model.
        objects: a whole object model, in place of the shipped one.
        aliases: the detector's other names for each labelled class.
        scores: the thesis's observation model.
        detector_title: what people know the detector by.
    """

    detector: str | None
    retina: str
    source: str
    corrections: ObjectModel | None = None
    objects: ObjectModel | None = None
    aliases: Aliases = field(default_factory=dict)
    scores: "ScoreModel | None" = None
    detector_title: str | None = None

    def object_model(self) -> ObjectModel:
        if not (self.objects or self.corrections):
            raise InputError("The calibration holds no model for the belief 'objects'.")
        model = self.objects or shipped_model(self.retina)
        return model.corrected(self.corrections) if self.corrections else model

    def score_model(self) -> "ScoreModel":
        if not self.scores:
            raise InputError("The calibration holds no observation model for a semantic map.")
        return self.scores

    def as_dict(self) -> dict[str, Any]:
        """As the file has it."""
        models = {
            "corrections": self.corrections and schema.from_model(self.corrections),
            "objects": self.objects and schema.from_model(self.objects),
            "aliases": self.aliases,
            "scores": self.scores and self.scores.to_dict(),
        }
        about = {"detector": self.detector, "retina": self.retina, "source": self.source}
        about |= {"detector_title": self.detector_title} if self.detector_title else {}
        return {"format": schema.FORMAT, **about, "models": {k: v for k, v in models.items() if v}}

    def save(self, path: str | Path) -> None:
        with replacing(Path(path)) as scratch:
            scratch.write_text(json.dumps(self.as_dict(), allow_nan=False) + "\n")

    @classmethod
    def load(cls, path: str | Path) -> "Calibration":
        try:
            content = read_json(Path(path))
        except OSError as error:
            raise InputError(f"The calibration {path} can't be read: {error.strerror}.") from error
        except InputError as error:
            raise InputError(f"{path} is not a calibration file, or is damaged: {error}") from error
        try:
            if (version := msgspec.convert(content, schema.Header).format) > schema.FORMAT:
                raise InputError(f"{path} has format {version}, which needs a newer foveal.")
            if version == 1:
                from foveal.models.migration import from_format_1

                content = from_format_1(content)
            stored = msgspec.convert(content, schema.StoredCalibration)
        except msgspec.ValidationError as error:
            raise InputError(
                f"{path} is not a calibration file, or is damaged: {error}."
            ) from error
        models = stored.models
        return cls(
            stored.detector,
            stored.retina,
            stored.source,
            corrections=models.corrections.model() if models.corrections else None,
            objects=models.objects.model() if models.objects else None,
            aliases=models.aliases,
            scores=models.scores.model() if models.scores else None,
            detector_title=stored.detector_title,
        )

    def check(
        self, *, detector: str | None = None, title: str | None = None, retina: str | None = None
    ) -> None:
        """Refuse use with another detector, given by its name and any title, or another retina."""
        if detector and self.detector and detector != self.detector:
            own, used = self.detector_title or self.detector, title or detector
            fitted_for = f"the detector {own!r}, not {used!r}"
            if own == used:
                fitted_for = f"another version of the detector {own!r}"
        elif retina and retina != self.retina:
            fitted_for = f"the retina {self.retina!r}, not {retina!r}"
        else:
            return
        raise UsageError(
            f"The calibration was fitted for {fitted_for}. Fit another with `foveal calibrate "
            f"FOLDER --retina {retina or self.retina} --detector MODEL --out FILE`, and give it "
            "as --calibration."
        )


@functools.cache
def shipped(name: str) -> Calibration:
    return Calibration.load(SHIPPED / f"{name}.json")


def shipped_model(retina: str) -> ObjectModel:
    """One serves the zoom retina, and one all those with a fovea."""
    return shipped("zoom" if retina == "zoom" else "fovea").object_model()
