"""The belief and the policies that go with the zoom retina."""

from typing import Any

from foveal.beliefs.objects import ObjectBelief
from foveal.errors import UsageError, unknown_name
from foveal.methods.parts import BeliefSpec, Parts, PolicySpec, Setting
from foveal.policies.information import InformationPolicy
from foveal.policies.sweep import SweepPolicy
from foveal.policies.windows import Windows
from foveal.protocols import Policy, Retina
from foveal.retinas.zoom import ZoomRetina

POLICIES = ("information", "random", "raster")
#: Short of this many finds, an empty scene looks much like one whose objects the detector hardly
#: knows, as from above, and only further looks tell them apart.
FEW = 10


def assemble(
    setting: Setting, retina: Retina[Any], belief: BeliefSpec, policy: PolicySpec
) -> Parts:
    if belief is None or isinstance(belief, str):
        if belief not in (None, "objects"):
            raise unknown_name("belief", belief, ["objects"])
        belief = setting.object_belief(retina)
    if policy is None or isinstance(policy, str):
        name = policy or POLICIES[0]
        if name not in POLICIES:
            raise unknown_name("policy", name, POLICIES)
        if not (isinstance(retina, ZoomRetina) and isinstance(belief, ObjectBelief)):
            raise UsageError(f"The policy {name!r} needs the zoom retina and the object belief.")
        if name == "information":
            policy = InformationPolicy(Windows(retina), setting.stopping, FEW)
        else:
            rng = setting.rng if name == "random" else None
            policy = SweepPolicy(retina, rng, setting.stopping.needs_progress)
    if not isinstance(policy, Policy):
        raise UsageError("With this retina, a policy is a name or an object with `choose`.")
    return Parts(retina, belief, policy, setting.calibration)
