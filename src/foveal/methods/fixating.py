"""The beliefs and the policies that go with a retina that has a fovea."""

from collections.abc import Sequence

import numpy as np

from foveal.beliefs.objects import ObjectBelief
from foveal.beliefs.semantic import METHODS, SemanticMap
from foveal.core import names
from foveal.core.gazes import FixatedGaze
from foveal.errors import UsageError
from foveal.geometry.grid import Grid
from foveal.methods.parts import MAP_BELIEFS, MAP_POLICIES, BeliefSpec, Parts, PolicySpec, Setting
from foveal.models.calibration import Calibration, shipped
from foveal.policies.fixations import Acquisition, FixationPolicy, Fixations, RandomOrder
from foveal.policies.information import InformationPolicy
from foveal.protocols import Belief, Policy
from foveal.retinas.fixating import FixatingRetina

#: A choice weighs every candidate against every cell of a map, which limits them.
MOST_CANDIDATES_A_SIDE = 50


def assemble(
    setting: Setting, retina: FixatingRetina, belief: BeliefSpec, policy: PolicySpec, printed: bool
) -> Parts:
    # The size is mixed in so that one seed doesn't start a whole folder in the same corner.
    rng = np.random.default_rng([int(setting.rng.integers(2**32)), *retina.size])
    first = retina.lattice[rng.integers(len(retina.lattice))]
    calibration = setting.calibration
    if belief is None:
        on_map = isinstance(policy, str) and names.kind_of(policy) in MAP_POLICIES
        belief = MAP_BELIEFS[0] if on_map else "objects"
    if isinstance(belief, str):
        if names.known("belief", belief, ["objects", *MAP_BELIEFS]) == "objects":
            names.settings_of(belief, {})
            belief = setting.object_belief(retina)
        else:
            belief, calibration = _semantic_map(belief, setting, retina)
    if isinstance(policy, Policy):
        return Parts(retina, belief, policy, calibration)

    policy, repeats = policy or _default_policy(belief), False
    if not isinstance(policy, str):
        acquisition, candidates = policy, _cell_gazes(belief, retina)
    elif names.known("policy", policy, ["information", "random", *MAP_POLICIES]) in MAP_POLICIES:
        acquisition, on_cells = _map_acquisition(policy, belief, rng, printed)
        candidates, repeats = _cell_gazes(belief, retina) if on_cells else retina.lattice, printed
    else:
        names.settings_of(policy, {})
        if names.kind_of(policy) == "information":
            if not isinstance(belief, ObjectBelief):
                raise UsageError("The policy 'information' needs the belief 'objects'.")
            default = InformationPolicy(Fixations(retina, first), setting.stopping)
            return Parts(retina, belief, default, calibration)
        acquisition, candidates = RandomOrder(rng), retina.lattice
    chooser = FixationPolicy(retina, acquisition, candidates, first, setting.gazes, repeats)
    return Parts(retina, belief, chooser, calibration)


def _default_policy(belief: Belief) -> str:
    """Random gaze, for a belief that can't tell one gaze's gain from another's."""
    if isinstance(belief, SemanticMap) and belief.method == MAP_BELIEFS[0] and belief.names[1:]:
        return "kl"
    return "information" if isinstance(belief, ObjectBelief) else "random"


def _semantic_map(
    name: str, setting: Setting, retina: FixatingRetina
) -> tuple[Belief, Calibration | None]:
    if setting.stopping.recall is not None:
        raise UsageError(f"The belief {name!r} can't tell what it missed, so it takes no recall.")
    options = names.settings_of(name, {"grid": names.pair(int), "normalise": str})
    method, calibration, model = names.kind_of(name), setting.calibration, None
    if METHODS[method][1]:
        calibration = calibration or shipped("laplacian")
        calibration.check(retina=retina.name)
        model = calibration.score_model()
    return SemanticMap(retina, method, model, classes=setting.classes, **options), calibration


def _cell_gazes(belief: Belief, retina: FixatingRetina) -> Sequence[FixatedGaze]:
    """Eq. 3.32's candidates, the centres of a map's cells; for another belief, the lattice."""
    if not isinstance(belief, SemanticMap):
        return retina.lattice
    grid = belief.grid
    columns, rows = (min(side, MOST_CANDIDATES_A_SIDE) for side in grid.shape)
    return [retina.gaze(point) for point in Grid(grid.size, (columns, rows)).centres]


def _map_acquisition(
    name: str, belief: Belief, rng: np.random.Generator, printed: bool
) -> tuple[Acquisition, bool]:
    """The function, and whether its candidates are the map's cells."""
    from foveal.policies import acquisition, gains

    acquisition.predictive_model(belief)
    kind = names.kind_of(name)
    own: names.Readers = {"weight": float} if kind == "ucb" else {}
    settings = names.settings_of(name, {"candidates": ("lattice", "cells").index, **own})
    on_cells = bool(settings.pop("candidates", True))
    plain = {"kl": gains.kl_gain, "entropy": gains.entropy_loss, "two-peaks": gains.two_peaks_gain}
    if kind in plain:
        return acquisition.MapGain(plain[kind], largest=kind == "two-peaks"), on_cells
    criterion = {
        "ucb": acquisition.upper_confidence(**settings, printed=printed),
        "pi": acquisition.probability_of_improvement,
        "ei": acquisition.expected_improvement,
    }[kind]
    return acquisition.GainSpread(criterion, rng), on_cells
