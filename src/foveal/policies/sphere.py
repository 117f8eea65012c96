"""The information policy on a sphere, where a camera takes time to get from view to view."""

import functools
import math
from collections.abc import Callable, Iterator

import numpy as np

from foveal.beliefs.forecast import Forecast
from foveal.beliefs.sphere import SphereBelief
from foveal.core.classes import MANY
from foveal.core.record import Gaze
from foveal.models.objects import LEAST_STEP
from foveal.policies import poses, travel
from foveal.policies.variety import variety
from foveal.policies.windows import CLOSEST, STEPS
from foveal.policies.zoom import cell_values, foresight, stages
from foveal.protocols import Choice
from foveal.retinas.sphere import SphereRetina

#: A first view of a place is valued at this share of what such a place has held so far.
CURIOSITY = 0.5
#: A widest view is always made while more than this share of it is new.
SLIVER = 0.02
#: What a camera has failed this many times to show is given up.
ATTEMPTS = 2
#: Seconds. No look is quicker, and a camera that came less than this nearer made no headway.
INSTANT = 0.01

#: Indices of cells, by region.
Cells = dict[int, np.ndarray]
#: By pose: the information in view, that weighted by `variety`, and the area never yet in view.
Bid = tuple[np.ndarray, np.ndarray, np.ndarray | float]


class SpherePolicy:
    """`InformationPolicy`'s values and stages, for views.

    In a panorama a survey at the widest view comes first, and each later look is the one of most
    value. A camera has no such overview: what it has never seen is one more thing of value. It
    heads for the view of most value for each second, and stops on the way for any that pays for
    its detour at that rate.

    Args:
        commit: whether a camera keeps its goal after such a stop; see `travel.Commitment`.
    """

    def __init__(self, retina: SphereRetina, commit: str) -> None:
        self.retina, self._course = retina, travel.Commitment[int](commit)
        steps = np.append(retina.closest, CLOSEST / math.sqrt(2) ** np.arange(STEPS + 3))
        usable = (steps * LEAST_STEP < retina.closest) | (np.arange(len(steps)) == 0)
        #: The resolutions to zoom to, the closest first.
        self._levels = steps[usable & (steps > LEAST_STEP * retina.widest)][:STEPS]
        self._footprints: dict[tuple[int, int], poses.Footprints] = {}
        self._bids: dict[tuple[int, float | None], tuple[Forecast, Bid]] = {}
        #: What each of the widest views holds, in cells.
        self._areas: np.ndarray | None = None
        #: By region, how often each cell was asked for in vain: (1 + levels, cells).
        self._failures: dict[int, np.ndarray] = {}

    @functools.cached_property
    def _groups(self) -> list[np.ndarray]:
        """The widest poses, and those of each level. A camera isn't tied to the survey's."""
        wide = [poses.survey(self.retina)]
        if self.retina.camera:
            wide.append(poses.lattice(self.retina, self.retina.widest))
        return [np.vstack(wide), *(poses.lattice(self.retina, level) for level in self._levels)]

    @functools.cached_property
    def _poses(self) -> np.ndarray:
        return np.vstack(self._groups)

    def choose(self, belief: SphereBelief) -> Iterator[Choice]:
        camera = self.retina.camera
        claimed: Cells = {}
        here = belief.gazes[-1].pose if belief.gazes else camera and camera.home
        course = self._course
        for needed, worth in self._stages(belief):
            while True:
                values = functools.partial(self._values, belief, needed, worth)
                if camera is None:
                    index = self._best(values(claimed), worth)
                else:
                    index = self._steer(belief, values, claimed, np.asarray(here), course)
                if index is None:
                    break
                gaze = self.retina.gaze(self._poses[index])
                yield Choice(gaze, worthwhile=worth > 0)
                here, claimed = gaze.pose, self._claiming(belief, claimed, index)
                course = travel.Commitment[int](course.commit, course.goal)

    def fell_short(self, belief: SphereBelief, asked: Gaze) -> None:
        """Note that the latest look wasn't from the pose asked for, unless it was on its way."""
        if camera := self.retina.camera:
            trail = np.array([camera.home, *(gaze.pose for gaze in belief.gazes[-2:])])[-2:]
            before, after = camera.travel(trail, asked.pose)
            if INSTANT < after < before - INSTANT:
                return
        resolution = self.retina.magnification(asked)
        levels = np.append(self.retina.widest, self._levels)
        for index, cells in belief.under(asked).items():
            seen = belief.facets[index].seen
            failures = self._failures.setdefault(index, np.zeros((len(levels), len(seen)), int))
            wanting = np.vstack(
                [seen[cells] == 0, self._levels[:, None] > LEAST_STEP * seen[cells]]
            )
            failures[:, cells] += wanting & (levels[:, None] * 1.01 > resolution)

    def _stages(self, belief: SphereBelief) -> Iterator[tuple[float | None, float]]:
        if not (self.retina.camera and belief.glanced):
            yield None, np.inf
        if belief.forecasts():
            yield from stages(belief)

    def _best(self, values: np.ndarray, worth: float) -> int | None:
        if math.isinf(worth):  # the survey, in its own order
            return next(iter(values.nonzero()[0].tolist()), None)
        return travel.choose(values, np.zeros(len(values)))

    def _steer(
        self,
        belief: SphereBelief,
        values_given: Callable[[Cells], np.ndarray],
        claimed: Cells,
        here: np.ndarray,
        course: travel.Commitment[int],
    ) -> int | None:
        """The next stop on the way to the course's goal."""
        camera, values = self.retina.camera, values_given(claimed)
        assert camera
        offered, overhead = values.nonzero()[0], max(camera.settle, INSTANT)
        costs = np.full(len(values), np.inf)
        costs[offered] = camera.travel(here, self._poses[offered])
        if course.goal is not None and not values[course.goal]:
            course.drop()
        goal = course.follow(lambda: travel.choose(values, costs, overhead))
        if goal is None or costs[goal] < INSTANT:
            return goal
        rate = travel.rates(values[goal], costs[goal], overhead)
        # A stop is valued for what the goal wouldn't show, and costs only the time that it adds.
        others = values_given(self._claiming(belief, claimed, goal))
        stops = ((others > rate * overhead) & (costs < costs[goal])).nonzero()[0]
        detours = costs[stops] + camera.travel(self._poses[stops], self._poses[goal]) - costs[goal]
        stop = travel.choose(others[stops], detours, overhead)
        if stop is None or travel.rates(others[stops[stop]], detours[stop], overhead) <= rate:
            return goal
        return int(stops[stop])

    def _claiming(self, belief: SphereBelief, claimed: Cells, index: int) -> Cells:
        """The cells, by region, that are left to looks already chosen, with one look more."""
        more = belief.under(self.retina.gaze(self._poses[index]))
        return claimed | {
            k: np.append(claimed.get(k, cells[:0]), cells) for k, cells in more.items()
        }

    def _values(
        self, belief: SphereBelief, needed: float | None, worth: float, claimed: Cells
    ) -> np.ndarray:
        """Of every pose, and 0 for those that are not to be looked at in this stage."""
        values = np.zeros(len(self._poses), np.float32)
        wide, closer = np.split(values, [len(self._groups[0])])
        if self._areas is None:
            held = [(i, facet) for i, facet in enumerate(belief.facets) if facet.area.any()]
            self._areas = sum((self._footprint(belief, i, 0) @ f.area for i, f in held), wide * 0)
        for index, facet in enumerate(belief.facets):
            if (unseen := facet.area - facet.valid).any():
                unseen *= self._open(index, claimed, len(unseen))[0]
                wide += self._footprint(belief, index, 0) @ unseen
        wide[wide <= SLIVER * self._areas * (worth > 0)] = 0
        if math.isinf(worth) or not len(closer):
            return values
        forecasts, totals = belief.forecasts(), belief.totals()
        usual = (totals.mass + sum(f.information.sum() for f in forecasts.values())) / totals.area
        wide *= CURIOSITY * usual
        bids = [self._bid(belief, index, f, needed, claimed) for index, f in forecasts.items()]
        information, preferred, new = map(sum, zip(*bids, strict=True))
        curiosity = CURIOSITY * usual * new
        closer += (preferred + curiosity) * (information + curiosity > worth)
        return values

    def _bid(
        self,
        belief: SphereBelief,
        index: int,
        forecast: Forecast,
        needed: float | None,
        claimed: Cells,
    ) -> Bid:
        """One chart's part in each closer pose, which stands while its forecast does."""
        plain = index not in claimed and index not in self._failures
        if plain and (standing := self._bids.get((index, needed))) and standing[0] is forecast:
            return standing[1]
        facet, levels = belief.facets[index], self._levels.astype(np.float32)
        counted = self._open(index, claimed, len(facet.area))[1:]
        shown = self._footprint(belief, index, 1)
        # A first view finds more for being closer, about as the root of its zoom.
        unseen = np.outer(np.sqrt(levels / self.retina.widest), facet.area - facet.valid) * counted
        # The widest views have brought most of the cues, so there is no bonus for width.
        gains = cell_values(forecast, levels, needed, min(foresight(forecast), 0)) * counted
        information = preferred = shown @ gains.ravel()
        if belief.classes.wanted > MANY and not self.retina.camera:
            preferred = shown @ (gains * variety(belief, forecast)).ravel()
        bid = information, preferred, shown @ unseen.ravel() if unseen.any() else 0.0
        if plain:
            self._bids[index, needed] = forecast, bid
        return bid

    def _open(self, index: int, claimed: Cells, cells: int) -> np.ndarray:
        """Which cells still count, (1 + levels, cells)."""
        counted = np.ones((len(self._groups), cells), bool)
        if index in self._failures:
            counted &= self._failures[index] < ATTEMPTS
        counted[:, claimed.get(index, [])] = False
        return counted

    def _footprint(self, belief: SphereBelief, index: int, closer: int) -> poses.Footprints:
        if (index, closer) not in self._footprints:
            groups = self._groups[1:] if closer else self._groups[:1]
            facet = belief.facets[index]
            self._footprints[index, closer] = poses.Footprints.of(facet, groups, self.retina)
        return self._footprints[index, closer]
