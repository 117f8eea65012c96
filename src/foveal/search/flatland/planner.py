"""The default policy: plan whole paths for the fewest expected steps.

The paper's policies value the image at a goal, and ignore both the way there and what comes
after. This one prices every image on a path. Until the target shows itself it follows the tour
that would reveal it soonest (`foveal.search.tours`). After that it takes the path that would
soonest tell the remaining hypotheses apart. Paths are priced at fixed viewpoints, whose images
are rendered once; only the last few steps are refined between them.
"""

import math

import numpy as np
from numpy.typing import NDArray

from foveal.policies.travel import Commitment
from foveal.search import tours
from foveal.search.compiled import kernel
from foveal.search.flatland.hypotheses import lattice
from foveal.search.flatland.paths import Destinations
from foveal.search.flatland.policies import Move, sighted
from foveal.search.flatland.posterior import Posterior
from foveal.search.flatland.values import separations
from foveal.search.flatland.world import World
from foveal.search.sampling import resample, thin

SURE = 0.8  # the chance of a sighting at which searching gives way to telling apart
TIP = 0.015  # how far past a segment's end its viewpoint lies

SAMPLES = 2048  # targets drawn from the posterior while searching
DETECTION = 0.14  # a view shows a target with chance 1 − exp(−DETECTION · |δ|² / σ²)
FIRST_TRIALS, TRIALS = 8000, 1000  # of annealing, for a new tour and at each step
TEMPERATURE = 0.005

RIVALS = 32  # hypotheses that stand for the posterior after a sighting
SOFTNESS = 0.3  # γ of `_steps_to_finish`
DWELL = 4  # steps for which a plan may wait at its goal
HEADINGS, NEAR = 12, 5  # moves tried between viewpoints, within so many steps of the goal
PATIENCE = 10  # steps of telling apart, after which goals may lie far off and are held


class TourPlanner:
    """Indecisive, it improves its plan at every step; stubborn, only on reaching a waypoint."""

    def __init__(self, world: World, commit: str, rng: np.random.Generator) -> None:
        self.world, self.rng, self.step = world, rng, world.settings.step
        self.commitment: Commitment[int] = Commitment(commit)
        self.tour = np.empty(0, np.int64)
        self.expected = 40.0  # steps until a sighting
        self._since_sighting = 0  # plans made since a sighting
        self._held_goal: Commitment[int] = Commitment("stubborn")
        self._refined: NDArray | None = None  # a move to make in place of the one to the goal

        side = int(np.clip(round(0.8 / self.step), 8, 20))
        self.spacing = 1 / side / self.step  # between viewpoints, in steps
        points, self.views = world.candidates.points, [world.views]
        extra = _tips(world)
        if side != world.settings.candidates:
            points, self.views, extra = points[:0], [], np.vstack([lattice(side), extra])
        extra = extra[
            np.isfinite(Destinations(world.roadmap, extra).distances(world.start[None])[0])
        ]
        self.views.append(world.camera.views(extra, world.hypotheses.shapes))
        self.viewpoints = Destinations(world.roadmap, np.vstack([points, extra]))
        self.size = size = len(self.viewpoints.points)
        self._passes = np.zeros(size, int)

        contrast = np.vstack([world.hypotheses.contrast(views) for views in self.views])
        contrast *= -DETECTION / world.settings.noise**2
        self._detection = (255.5 - 255 * np.exp(contrast)).astype(np.uint8)  # a chance, out of 255
        # Columns: the viewpoints, then the agent's position or the ends of its possible moves.
        distance = np.zeros((size, size + HEADINGS + 2), np.float32)
        self.routing = tours.RoutingTable(distance, np.zeros(distance.shape, np.int16), 1.0)
        self._connect(self.viewpoints.points, 0)

    def move(self, position: NDArray, posterior: Posterior) -> Move:
        self._refined = None
        goal = self.commitment.follow(lambda: self._plan(position, posterior))
        if goal is None:
            return Move(position[None], position)
        point, path = self.viewpoints.points[goal], self._refined
        if path is None:
            path = self.viewpoints.walk(position, goal, self.step)
        if np.array_equal(path[-1], point):
            self.commitment.drop()
            self._held_goal.drop()
            self.tour = self.tour[1:] if goal in self.tour[:1] else self.tour
        return Move(path, point)

    def _plan(self, position: NDArray, posterior: Posterior) -> int | None:
        if not self.size:
            return None
        self._connect(position[None], self.size)
        if sighted(posterior) <= SURE and (goal := self._search(posterior)) is not None:
            self._held_goal.drop()
            return goal
        self._since_sighting += 1
        if self._since_sighting <= PATIENCE:
            return self._discriminate(position, posterior)
        return self._held_goal.follow(lambda: self._discriminate(position, posterior))

    def _connect(self, points: NDArray, column: int) -> None:
        """Fill the routing table's columns for ways that start at `points`."""
        steps = self.viewpoints.distances(points) / self.step
        self.routing.distance[:, column : column + len(points)] = steps.T
        _fill_hops(self.routing, column, column + len(points), self.spacing)

    def _search(self, posterior: Posterior) -> int | None:
        targets = resample(posterior.weights[:-1], SAMPLES, self.rng)
        uniforms = self.rng.integers(255, size=SAMPLES + 64 * self.size, dtype=np.uint8)
        draws = np.lib.stride_tricks.sliding_window_view(uniforms, SAMPLES)[:-1:64]
        detected = self._detection.take(targets, axis=1) > draws
        detections = np.packbits(detected, axis=1).view(np.uint64)
        trials, tail = TRIALS if len(self.tour) else FIRST_TRIALS, 1.5 * self.expected + 20
        self.tour, self.expected = tours.improve(
            self.tour, self.size, self.routing, detections, tail, self.rng, trials, TEMPERATURE
        )
        if not len(self.tour):
            return None
        # A path only passes near the viewpoints that it is priced at. One that is passed again
        # and again, and still has something to show, must be stood on.
        passed = int(self.routing.hop[self.tour[0], self.size])
        self._passes[passed] += 1
        owed = self._passes[passed] > 3 and tours.chances(detections[passed, None])[0] > 0.01
        return passed if owed else int(self.tour[0])

    def _discriminate(self, position: NDArray, posterior: Posterior) -> int:
        world, settings = self.world, self.world.settings
        roots = np.sqrt(posterior.weights)  # so that faint rivals are drawn too
        index, kept = thin(roots, RIVALS, self.rng)
        truths = (kept * roots[index] / (kept @ roots[index])).astype(np.float32)
        odds = posterior.weights[index][:, None] / posterior.weights[index]
        rival_odds = ((odds / (settings.tolerance / 10)) ** SOFTNESS).astype(np.float32)
        np.fill_diagonal(rival_odds, 0)

        def odds_factors(changes: NDArray) -> NDArray:
            return np.exp(separations(changes) * np.float32(-SOFTNESS / 2 / settings.noise**2))

        factors = odds_factors(
            np.vstack([world.hypotheses.changes(views, index) for views in self.views])
        )
        tail = 3 * (1 + (self._since_sighting / 8) ** 3)

        def steps(rival_odds: NDArray, start: int, goals: NDArray) -> NDArray:
            return _steps_to_finish(rival_odds, truths, factors, self.routing, start, goals, tail)

        goals = np.argsort(steps(rival_odds, self.size, np.arange(self.size)))[:12]
        near = NEAR if self._since_sighting <= PATIENCE else 0
        if self.routing.distance[goals[0], self.size] > near:
            return int(goals[0])
        direct = self.viewpoints.walk(position, goals[0], self.step)
        ring = world.roadmap.ring(position, self.step, np.arange(HEADINGS) * math.tau / HEADINGS)
        paths = [direct, position[None], *(np.array([position, end]) for end in ring)]
        ends, few = np.array([path[-1] for path in paths]), world.hypotheses.subset(index)
        self._connect(ends, self.size)
        first = odds_factors(few.changes(world.camera.views(ends, few.shapes)))
        costs = np.array(
            [steps(rival_odds * first[i], self.size + i, goals) for i in range(len(ends))]
        )
        best, goal = divmod(int(costs.argmin()), len(goals))
        self._refined = paths[best]
        return int(goals[goal])


def _tips(world: World) -> NDArray:
    """The free points just past each end of a segment, which see both of its sides."""
    ends = world.clutter[:, :4].reshape(-1, 2, 2)
    outward = ends - ends[:, ::-1]
    tips = (ends + TIP * outward / np.linalg.norm(outward, axis=2, keepdims=True)).reshape(-1, 2)
    return tips[world.roadmap.free(tips)]


@kernel
def _fill_hops(routing: tours.RoutingTable, begin: int, end: int, spacing: float) -> None:
    """For ways from columns begin..end, find the nearby viewpoint that each passes closest to."""
    distance, hop, _ = routing
    size = len(distance)
    near = np.empty(size, np.int64)
    for source in range(begin, end):
        count = 0
        for v in range(size):
            if 0.7 * spacing < distance[v, source] < 1.6 * spacing:
                near[count] = v
                count += 1
        for goal in range(size):
            best, shortest = goal, distance[goal, source] + spacing
            for v in near[: count if distance[goal, source] > 1.6 * spacing else 0]:
                through = distance[v, source] + distance[goal, v]
                if through < shortest and distance[goal, v] < distance[goal, source]:
                    best, shortest = v, through
            hop[goal, source] = best


@kernel
def _steps_to_finish(
    rival_odds: NDArray,
    truths: NDArray,
    factors: NDArray,
    routing: tours.RoutingTable,
    start: int,
    goals: NDArray,
    tail: float,
) -> NDArray:
    """The expected steps until the search ends, on the way to each goal and waiting there.

    If i is true, an image multiplies the odds of a rival j by exp(−|μᵢ − μⱼ|² / 2σ²) on average
    (in the logarithm). rival_odds[j, i] is those odds over the odds at which the search ends, to
    a power γ < 1 that allows for the noise. With Dᵢ = Σⱼ rival_odds[j, i], the search goes on with
    a chance of about Dᵢ / (1 + Dᵢ). What is left at the end costs tail · ln(1 + Dᵢ).
    """
    distance, hop, least = routing
    count = len(truths)
    out, state, total = np.zeros(len(goals)), np.empty_like(rival_odds), np.empty(count, np.float32)
    for g, goal in enumerate(goals):
        at, waited, going_on = start, -1, 1.0
        while True:
            for i in range(count):
                total[i] = 0
            for j in range(count):
                for i in range(count):
                    level = rival_odds[j, i] if waited < 0 else state[j, i] * factors[at, j, i]
                    state[j, i] = max(level, np.float32(1e-9))
                    total[i] += level
            waited, going_on = max(waited, 0), 0.0
            for i in range(count):
                going_on += truths[i] * total[i] / (np.float32(1) + total[i])
            if waited == DWELL or going_on < 0.003:
                break
            ahead = hop[goal, at]
            out[g] += going_on * max(distance[goal, at] - distance[goal, ahead], least)
            waited += at == goal
            at = ahead
        for i in range(count):
            out[g] += tail * truths[i] * math.log1p(total[i])
    return out
