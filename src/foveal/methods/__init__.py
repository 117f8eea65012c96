"""Puts a retina, a belief and a policy together from their names."""

from foveal.beliefs.objects import ObjectBelief
from foveal.core import names
from foveal.errors import UsageError
from foveal.methods import zoom
from foveal.methods.parts import (
    MAP_BELIEFS,
    MAP_POLICIES,
    BeliefSpec,
    Parts,
    PolicySpec,
    RetinaSpec,
    Setting,
)
from foveal.retinas.fixating import FixatingRetina
from foveal.retinas.named import FIXATING, fixating_retina
from foveal.retinas.zoom import ZoomRetina


def assemble(
    setting: Setting, retina: RetinaSpec, belief: BeliefSpec, policy: PolicySpec, preset: str | None
) -> Parts:
    """The preset "thesis" is the method as printed. A part that is named overrides its own."""
    if preset:
        names.settings_of(preset, {})
        names.known("preset", preset, ["thesis"])
        retina, belief = retina or "laplacian", belief or MAP_BELIEFS[0]
    if retina is None and isinstance(belief, ObjectBelief) and belief.retina.size == setting.size:
        retina = belief.retina  # the policy's maps must have the belief's cells
    if retina is None or isinstance(retina, str):
        name = retina or "zoom"
        if names.known("retina", name, ["zoom", *FIXATING]) == "zoom":
            names.settings_of(name, {})
            retina = ZoomRetina(setting.size, setting.input_spec, setting.packs)
        else:
            retina = fixating_retina(name, setting.size, input_size=setting.input_spec.size)
    if setting.calibration:
        setting.calibration.check(retina=retina.name)
    if isinstance(retina, FixatingRetina):
        from foveal.methods import fixating

        return fixating.assemble(setting, retina, belief, policy, printed=bool(preset))
    for part in (belief, policy):
        if isinstance(part, str) and names.kind_of(part) in MAP_BELIEFS + MAP_POLICIES:
            raise UsageError(f"{part!r} needs a retina with a fovea, such as 'laplacian'.")
    return zoom.assemble(setting, retina, belief, policy)
