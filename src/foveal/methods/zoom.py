"""The belief and the policies that go with the zoom retina."""

from collections.abc import Callable

import numpy as np

from foveal.beliefs.objects import ObjectBelief
from foveal.errors import UsageError, unknown_name
from foveal.methods.parts import BeliefSpec, Parts, PolicySpec, Setting
from foveal.models.objects import ObjectModel
from foveal.models.stored import shipped
from foveal.policies.sweep import SweepPolicy
from foveal.policies.windows import CLOSEST
from foveal.policies.zoom import InformationPolicy
from foveal.protocols import Policy, Retina
from foveal.retinas.zoom import ZoomRetina

POLICIES: dict[str, Callable[[ZoomRetina, np.random.Generator], Policy[ObjectBelief]]] = {
    "information": lambda retina, _: InformationPolicy(retina),
    "random": SweepPolicy,
    "raster": lambda retina, _: SweepPolicy(retina),
}


def assemble(setting: Setting, retina: Retina, belief: BeliefSpec, policy: PolicySpec) -> Parts:
    if belief is None or isinstance(belief, str):
        if belief not in (None, "objects"):
            raise unknown_name("belief", belief, ["objects"])
        model = (setting.calibration or shipped("zoom")).model("objects", ObjectModel.from_dict)
        belief = ObjectBelief(
            retina, setting.classes, model, setting.aperture, CLOSEST, setting.valid
        )
    if policy is None or isinstance(policy, str):
        name = policy or "information"
        if name not in POLICIES:
            raise unknown_name("policy", name, POLICIES)
        if not (isinstance(retina, ZoomRetina) and isinstance(belief, ObjectBelief)):
            raise UsageError(f"The policy {name!r} needs the zoom retina and the object belief.")
        policy = POLICIES[name](retina, setting.rng)
    if not isinstance(policy, Policy):
        raise UsageError("With this retina, a policy is a name or an object with `choose`.")
    return Parts(retina, belief, policy, setting.calibration)
