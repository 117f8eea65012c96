"""What a method's parts are built for, asked for as, and come out as."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from foveal.beliefs.objects import Validity
from foveal.core.classes import Classes
from foveal.core.record import Size
from foveal.models.stored import Calibration
from foveal.policies.stopping import Stopping
from foveal.protocols import Belief, Policy, Retina
from foveal.retinas.aperture import Aperture

if TYPE_CHECKING:
    from foveal.policies.fixations import Acquisition

#: The names that mean something only with a retina that has a fovea.
MAP_BELIEFS = ("modified-kaplan", "kaplan", "sum", "naive-bayes")
MAP_POLICIES = ("kl", "entropy", "two-peaks", "ucb", "pi", "ei")

#: A name, an object that is used as it is, or None for the default.
RetinaSpec: TypeAlias = "str | Retina | None"
BeliefSpec: TypeAlias = "str | Belief | None"
#: With a retina that has a fovea, also an acquisition function.
PolicySpec: TypeAlias = "str | Policy[Any] | Acquisition | None"


@dataclass(frozen=True)
class Setting:
    """What the parts are built for."""

    size: Size
    aperture: Aperture
    classes: Classes
    calibration: Calibration | None
    rng: np.random.Generator
    valid: Validity | None
    stopping: Stopping


@dataclass(frozen=True)
class Parts:
    """`calibration` is the one in use, if that belongs to one detector."""

    retina: Retina
    belief: Belief
    policy: Policy[Any]
    calibration: Calibration | None
