"""Puts a retina, a belief and a policy together from their names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from foveal.beliefs.objects import ObjectBelief, Validity
from foveal.classes import Classes
from foveal.errors import UsageError, unknown_name
from foveal.observation.objects import ObjectModel
from foveal.observation.stored import Calibration, shipped
from foveal.policies.sweep import SweepPolicy
from foveal.policies.windows import CLOSEST
from foveal.policies.zoom import InformationPolicy
from foveal.protocols import Belief, Policy, Retina
from foveal.record import Size
from foveal.retinas.aperture import Aperture
from foveal.retinas.zoom import ZoomRetina

ZOOM_POLICIES: dict[str, Callable[[ZoomRetina, np.random.Generator], Policy[ObjectBelief]]] = {
    "information": lambda retina, _: InformationPolicy(retina),
    "random": SweepPolicy,
    "raster": lambda retina, _: SweepPolicy(retina),
}


@dataclass(frozen=True)
class Setting:
    """What the parts are built for."""

    size: Size
    aperture: Aperture
    classes: Classes
    calibration: Calibration | None
    rng: np.random.Generator
    valid: Validity | None


def assemble(
    setting: Setting,
    retina: str | Retina | None,
    belief: str | Belief | None,
    policy: str | Policy[Any] | None,
    preset: str | None,
) -> tuple[Retina, Belief, Policy[Any]]:
    """Each part is a name, an object that is used as it is, or None for the retina's default."""
    if preset:
        raise unknown_name("preset", preset, [])
    if retina is None or isinstance(retina, str):
        if retina not in (None, "zoom"):
            raise unknown_name("retina", retina, ["zoom"])
        retina = ZoomRetina(setting.size, setting.aperture)
    if setting.calibration:
        setting.calibration.check(retina=retina.name)
    if belief is None or isinstance(belief, str):
        if belief not in (None, "objects"):
            raise unknown_name("belief", belief, ["objects"])
        model = (setting.calibration or shipped("zoom")).model("objects", ObjectModel.from_dict)
        belief = ObjectBelief(
            retina, setting.classes, model, setting.aperture, CLOSEST, setting.valid
        )
    if policy is None or isinstance(policy, str):
        name = policy or "information"
        if name not in ZOOM_POLICIES:
            raise unknown_name("policy", name, ZOOM_POLICIES)
        if not (isinstance(retina, ZoomRetina) and isinstance(belief, ObjectBelief)):
            raise UsageError(f"The policy {name!r} needs the zoom retina and the object belief.")
        policy = ZOOM_POLICIES[name](retina, setting.rng)
    return retina, belief, policy
