"""The zoom retina, the object belief and their policies, for a panorama or a camera."""

import math
from collections.abc import Sequence
from typing import Any

from foveal.core import names
from foveal.core.camera import Camera
from foveal.core.input_spec import InputSpec
from foveal.errors import UsageError
from foveal.geometry.boxes import Size
from foveal.geometry.sphere import WHOLE, Equirectangular, Placement, mismatch
from foveal.methods.parts import BeliefSpec, Parts, PolicySpec, RetinaSpec, Setting
from foveal.policies.information import InformationPolicy
from foveal.policies.steering import SteeringPolicy
from foveal.policies.tour import TourPolicy
from foveal.policies.views import Views
from foveal.protocols import Policy
from foveal.retinas.sphere import SphereRetina, focal_length, view_size
from foveal.retinas.zoom import CLOSEST

TOUR: names.Readers = {"fov": float, "by": str, "overlap": float}
#: A camera's widest view is taken to show its scene at this resolution at least.
WIDEST = 1 / 7


def bounds_of(panorama: bool | Sequence[float] | None) -> Placement:
    if panorama is None or isinstance(panorama, bool):
        return WHOLE
    try:
        left, right, bottom, top, *tilt = map(float, panorama)
    except (TypeError, ValueError):
        left, right, bottom, top, *tilt = [math.nan] * 4
    sound_tilt = len(tilt) in (0, 2) and all(map(math.isfinite, tilt))
    if not (0 < right - left <= 360 and -90 <= bottom < top <= 90 and sound_tilt):
        raise UsageError(
            "panorama is True, or the degrees (left, right, bottom, top), which a pitch and a roll "
            f"may follow; not {panorama!r}."
        )
    return left, right, bottom, top, *tilt


def natural_size(camera: Camera, input_spec: InputSpec, bounds: Placement) -> Size:
    """That of a panorama which the camera's narrowest view would enlarge twice, within reason."""
    width = view_size(input_spec, camera)[0]
    shortest, longest = (focal_length(fov, width) for fov in (camera.widest, camera.narrowest))
    focal = min(max(longest / CLOSEST, shortest), shortest / WIDEST)
    across, down = (math.radians(bounds[k + 1] - bounds[k]) * focal for k in (0, 2))
    return 2 * math.ceil(across / 2), math.ceil(down)


def assemble(
    setting: Setting,
    bounds: Placement,
    camera: Camera | None,
    retina: RetinaSpec,
    belief: BeliefSpec,
    policy: PolicySpec,
    commit: str | None,
) -> Parts:
    if retina not in (None, "zoom") or belief not in (None, "objects"):
        raise UsageError("A panorama or a camera needs the zoom retina and the object belief.")
    if fault := mismatch(setting.size, bounds):
        raise UsageError(f"This can't be a panorama: {fault}")
    image, input_spec = Equirectangular.of(setting.size, bounds), setting.input_spec
    eye = SphereRetina(image, input_spec, camera)
    left, right, bottom, top = eye.searched
    if left >= right or bottom >= top:
        raise UsageError("Within its limits, the camera sees none of the scene.")
    if setting.calibration:
        setting.calibration.check(retina=eye.name)
    held = setting.object_belief(eye)
    if policy is None or isinstance(policy, str):
        policy = _policy(policy or "information", eye, setting, commit)
    if not isinstance(policy, Policy):
        raise UsageError("On a sphere, a policy is a name or an object with `choose`.")
    return Parts(eye, held, policy, setting.calibration)


def _policy(name: str, retina: SphereRetina, setting: Setting, commit: str | None) -> Policy[Any]:
    kind = names.known("policy", name, ["information", "raster", "random"])
    if kind == "information":
        names.settings_of(name, {})
        if retina.camera:
            commit = commit or "indecisive"
            return SteeringPolicy(Views(retina), retina.camera, setting.stopping, commit)
        return InformationPolicy(Views(retina), setting.stopping)
    rng = setting.rng if kind == "random" else None
    return TourPolicy(retina, rng, **names.settings_of(name, TOUR))
