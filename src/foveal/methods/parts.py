"""What a method's parts are built for, asked for as, and come out as."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from foveal.beliefs.objects import ObjectBelief, Pixels
from foveal.core.classes import Classes
from foveal.core.gazes import AnyGaze
from foveal.core.input_spec import InputSpec
from foveal.geometry.boxes import Size
from foveal.geometry.worlds import Validity
from foveal.models.calibration import Calibration, shipped_model
from foveal.policies.stopping import Stopping
from foveal.protocols import Belief, Policy, Retina
from foveal.retinas.zoom import ZoomRetina

if TYPE_CHECKING:
    from foveal.policies.fixations import Acquisition

#: The names that mean something only with a retina that has a fovea.
MAP_BELIEFS = ("modified-kaplan", "kaplan", "sum", "naive-bayes")
MAP_POLICIES = ("kl", "entropy", "two-peaks", "ucb", "pi", "ei")

#: A name, an object that is used as it is, or None for the default.
RetinaSpec: TypeAlias = "str | Retina[Any] | None"
BeliefSpec: TypeAlias = "str | Belief | None"
#: With a retina that has a fovea, also an acquisition function.
PolicySpec: TypeAlias = "str | Policy[Any] | Acquisition | None"


@dataclass(frozen=True)
class Setting:
    """What the parts are built for; see `Explorer`. `gazes` grows with the looks."""

    size: Size
    input_spec: InputSpec
    classes: Classes
    calibration: Calibration | None
    rng: np.random.Generator
    valid: Validity | None
    pixels: Pixels | None
    packs: bool
    stopping: Stopping
    gazes: list[AnyGaze]

    def object_belief(self, retina: Retina[Any]) -> ObjectBelief:
        fitted = self.calibration
        model = fitted.object_model() if fitted else shipped_model(retina.name)
        pixels = self.pixels if isinstance(retina, ZoomRetina) else None
        return ObjectBelief(retina, self.classes, model, self.valid, pixels)


@dataclass(frozen=True)
class Parts:
    """`calibration` is the one in use, if that belongs to one detector."""

    retina: Retina[Any]
    belief: Belief
    policy: Policy[Any]
    calibration: Calibration | None
