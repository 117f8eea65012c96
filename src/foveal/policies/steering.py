"""The information policy for a camera, which takes time to get from view to view."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from foveal.beliefs.objects import ObjectBelief
from foveal.core.camera import INSTANT, Camera
from foveal.core.gazes import SphereGaze
from foveal.models.objects import LEAST_STEP
from foveal.policies import travel
from foveal.policies.information import InformationPolicy
from foveal.policies.plan import Plan
from foveal.policies.stopping import Stopping
from foveal.policies.views import SLIVER, Views, ViewSet
from foveal.protocols import Choice

#: A first view of a place is valued at this share of what such a place has held so far.
CURIOSITY = 0.5
#: What a camera has failed this many times to show is given up.
ATTEMPTS = 2


class SteeringPolicy(InformationPolicy):
    """It heads for the view of most value for each second, and stops on the way for any that pays
    for its detour at that rate. With no overview, what it has never seen is itself of value.

    Args:
        commit: whether it keeps its goal after such a stop; see `travel.Commitment`.
    """

    seeks_variety = False

    def __init__(self, views: Views, camera: Camera, stopping: Stopping, commit: str) -> None:
        super().__init__(views, stopping)
        self._views, self._camera, self.course = views, camera, travel.Commitment[int](commit)
        #: The gazes that it last gave, and the number of looks at that time.
        self._asked: tuple[list[SphereGaze], int] = [], 0
        #: By block, how often each cell was asked for in vain.
        self._failures: dict[int, np.ndarray] = {}

    @functools.cached_property
    def _sets(self) -> list[ViewSet]:
        blocks = range(len(self._views.retina.world.grids))
        return [each for block in blocks for each in self._views.candidates(block)]

    @functools.cached_property
    def poses(self) -> np.ndarray:
        return np.vstack([each.poses for each in self._sets])

    @functools.cached_property
    def _zoom(self) -> np.ndarray:
        """Each pose's resolution, over the widest."""
        zooms = [each.resolution / self._views.retina.widest for each in self._sets]
        return np.repeat(zooms, [len(each.poses) for each in self._sets])

    @functools.cached_property
    def _slivers(self) -> np.ndarray:
        """For each pose, the new area from which it is always worth its call."""
        faces = self._views.retina.world.faces
        areas = self._summed(lambda index, *_: faces[index].area)
        return np.where(self._zoom == 1, SLIVER * areas, np.inf)

    def choose(self, belief: ObjectBelief) -> Iterator[Choice]:
        self._note_failures(belief)
        belief.forecasts()
        left = {index: (count < ATTEMPTS).astype("f4") for index, count in self._failures.items()}
        plan, course = Plan(self.gain_map(belief), left), self.course
        here = self._camera.position(belief.gazes)
        for least in (self.least_value(belief), 0):
            while (index := self._steer(belief, plan, least, here, course)) is not None:
                gaze = self._views.retina.gaze(self.poses[index])
                self._asked[0].append(gaze)
                yield Choice(gaze, worthwhile=least > 0 or self.thorough)
                plan, here = self._after(plan, index), self.poses[index]
                course = travel.Commitment[int](course.commit, course.goal)

    def _steer(
        self,
        belief: ObjectBelief,
        plan: Plan,
        least: float,
        here: np.ndarray,
        course: travel.Commitment[int],
    ) -> int | None:
        """The next stop on the way to the course's goal."""
        camera, values = self._camera, self._values(belief, plan, least)
        offered, overhead = values.nonzero()[0], max(camera.settle, INSTANT)
        costs = np.full(len(values), np.inf)
        costs[offered] = camera.travel(here, self.poses[offered])
        if course.goal is not None and not values[course.goal]:
            course.drop()
        goal = course.follow(lambda: travel.choose(values, costs, overhead))
        if goal is None or costs[goal] < INSTANT:
            return goal
        rate = travel.rates(values[goal], costs[goal], overhead)
        # A stop is valued for what the goal wouldn't show, and costs only the time that it adds.
        others = self._values(belief, self._after(plan, goal), least)
        stops = ((others > rate * overhead) & (costs < costs[goal])).nonzero()[0]
        detours = costs[stops] + camera.travel(self.poses[stops], self.poses[goal]) - costs[goal]
        stop = travel.choose(others[stops], detours, overhead)
        if stop is None or travel.rates(others[stops[stop]], detours[stop], overhead) <= rate:
            return goal
        return int(stops[stop])

    def _values(self, belief: ObjectBelief, plan: Plan, least: float) -> np.ndarray:
        """Of every pose; 0 for those worth no more than `least`, but for new, widest views."""
        forecasts = belief.forecasts().values()

        @functools.cache
        def viewed(index: int, resolution: float, share: float) -> np.ndarray:
            return plan.remaining(index, resolution, share) * (belief.block(index).seen > 0)

        @functools.cache
        def unviewed(index: int) -> np.ndarray:
            return belief.block(index).unviewed * plan.left.get(index, 1)

        values, new = self._summed(viewed), self._summed(lambda index, *_: unviewed(index))
        objects = sum(forecast.finds.sum() + forecast.missed for forecast in forecasts)
        usual = (objects + 0.01) / (sum(forecast.areas[0] for forecast in forecasts) + 1)
        # A first view finds more for being closer, about as the root of its zoom.
        values = values + CURIOSITY * usual * new * np.sqrt(self._zoom)
        return values * ((values > least) | (new > self._slivers))

    def _after(self, plan: Plan, index: int) -> Plan:
        starts = np.cumsum([0, *(len(each.poses) for each in self._sets)])
        which = int(starts.searchsorted(index, "right")) - 1
        return plan.after(self._sets[which], index - int(starts[which]))

    def _summed(self, gain: Callable[..., np.ndarray]) -> np.ndarray:
        return np.concatenate([each.values(gain) for each in self._sets])

    def _note_failures(self, belief: ObjectBelief) -> None:
        """Count the cells that the gazes last given would have shown better, and didn't."""
        (asked, looks), self._asked = self._asked, ([], len(belief.gazes))
        if len(belief.gazes) == looks:
            return
        for gaze in set(asked).difference(belief.gazes[looks:]):
            if not self._camera.made_headway(belief.gazes, gaze):
                view = belief.retina.locate(gaze)
                for index in belief.world.near(view):
                    block = belief.block(index)
                    cells = block.grid.under(view)[0]
                    counts = self._failures.setdefault(index, np.zeros(len(block.grid), int))
                    counts[cells] += view.zoom > LEAST_STEP * block.seen[cells]
