"""The default policy: plan whole paths for the fewest expected steps.

The paper's policies value the image at a goal, and ignore both the way there and what comes
after. This one prices every image on a path. Until the target shows itself it follows the tour
that would reveal it soonest (`foveal.search.tours`). After that it takes the path that would
soonest tell the remaining hypotheses apart. Paths run through the candidates, whose views are
known; only the next step is rendered afresh, on a ring of headings.
"""

import math

import numpy as np
from numpy.typing import NDArray

from foveal.policies.travel import Course
from foveal.search import tours
from foveal.search.compiled import kernel
from foveal.search.flatland.paths import Destinations
from foveal.search.flatland.policies import Move, sighted
from foveal.search.flatland.posterior import Posterior
from foveal.search.flatland.values import separations
from foveal.search.flatland.world import World
from foveal.search.sampling import resample, thin

HEADINGS = 12
SURE = 0.8  # the chance of a sighting at which searching gives way to telling apart

PLACES = 2048  # targets drawn from the posterior while searching
NOTICE = 0.14  # a view shows a target with chance 1 − exp(−NOTICE · |δ|² / σ²)
TAIL = 1.5
TRIALS, FIRST_TRIALS, HEAT = 1000, 8000, 0.005
TIPS = 0.015

RIVALS = 32  # hypotheses that stand for the posterior after a sighting
SOFTNESS = 0.3  # γ of `_steps_to_settle`
DWELL, SETTLE_TAIL = 4, 3.0  # steps


class Planner:
    """Indecisive, it improves its plan at every step; stubborn, only on reaching a waypoint."""

    def __init__(self, world: World, commit: str, rng: np.random.Generator) -> None:
        self.world, self.rng = world, rng
        self.course: Course[int] = Course(commit)
        self.tour = np.empty(0, np.int64)
        self.expected = 40.0  # steps until a sighting
        step, tips = world.settings.step, _tips(world)
        points = np.vstack([world.candidates.points, tips])
        self.nodes = Destinations(world.roadmap, points)
        self.views = (world.views, world.camera.views(tips, world.hypotheses.shapes))
        contrast = np.vstack([world.hypotheses.contrast(views) for views in self.views])
        fade = np.float32(-NOTICE / world.settings.noise**2)
        self._notice = (255.5 - 255 * np.exp(contrast * fade)).astype(np.uint8)  # chance, of 255
        self._settling = 0
        self.size = size = len(points)
        self.spacing = 1 / world.settings.candidates / step  # between candidates, in steps
        # Columns: the candidates, then the points that the next step could end at.
        distance = np.zeros((size, size + HEADINGS + 2), np.float32)
        self.network = tours.Network(distance, np.zeros(distance.shape, np.int16), 1.0)
        self._connect(points, 0)

    def move(self, position: NDArray, posterior: Posterior) -> Move:
        step = self.world.settings.step
        self._chosen: NDArray | None = None
        goal = self.course.follow(lambda: self._plan(position, posterior))
        if goal is None:
            return Move(position[None], position)
        point = self.nodes.points[goal]
        path = self.nodes.walk(position, goal, step) if self._chosen is None else self._chosen
        if np.array_equal(path[-1], point):
            self.course.drop()
            self.tour = self.tour[self.tour != goal]
        return Move(path, point)

    def _plan(self, position: NDArray, posterior: Posterior) -> int | None:
        if not self.size:
            return None
        self._connect(position[None], self.size)
        if sighted(posterior) > SURE:
            return self._settle(position, posterior)
        return self._search(position, posterior)

    def _connect(self, points: NDArray, column: int) -> None:
        """Fill the network's columns for ways that start at `points`."""
        steps = self.nodes.distances(points) / self.world.settings.step
        self.network.distance[:, column : column + len(points)] = steps.T
        _link(self.network, column, column + len(points), self.spacing)

    def _options(self, position: NDArray, goal: int) -> tuple[list[NDArray], NDArray]:
        """The moves to compare, and their ends: towards `goal`, none, and round a ring."""
        step = self.world.settings.step
        direct = self.nodes.walk(position, goal, step)
        dx, dy = direct[1] - position
        headings = math.atan2(dy, dx) + math.tau * np.arange(1, HEADINGS + 1) / (HEADINGS + 1)
        ring = self.world.roadmap.ring(position, step, headings)
        paths = [direct, position[None], *(np.array([position, end]) for end in ring)]
        ends = np.vstack([direct[-1], position, ring])
        self._connect(ends, self.size)
        return paths, ends

    def _search(self, position: NDArray, posterior: Posterior) -> int | None:
        targets = resample(posterior.weights[:-1], PLACES, self.rng)
        luck = self.rng.integers(255, size=PLACES + 64 * self.size, dtype=np.uint8)
        draws = np.lib.stride_tricks.sliding_window_view(luck, PLACES)[:-1:64]
        shows = np.packbits(self._notice.take(targets, axis=1) > draws, axis=1).view(np.uint64)
        trials, tail = TRIALS if len(self.tour) else FIRST_TRIALS, TAIL * self.expected + 20
        self.tour, self.expected = tours.improve(
            self.tour, self.size, self.network, shows, tail, self.rng, trials, HEAT
        )
        return int(self.tour[0]) if len(self.tour) else self._settle(position, posterior)

    def _settle(self, position: NDArray, posterior: Posterior) -> int:
        world, settings = self.world, self.world.settings
        roots = np.sqrt(posterior.weights)
        index, kept = thin(roots, RIVALS, self.rng)
        truths = kept * roots[index]
        odds = (posterior.weights[index][:, None] / posterior.weights[index]) ** SOFTNESS
        doubt = (odds / (settings.tolerance / 10) ** SOFTNESS).astype(np.float32)
        np.fill_diagonal(doubt, 0)
        fade = np.float32(-SOFTNESS / 2 / settings.noise**2)
        changes = np.vstack([world.hypotheses.changes(views, index) for views in self.views])
        factors = np.exp(separations(changes) * fade)

        self._settling += 1
        tail = SETTLE_TAIL * (1 + (self._settling / 8) ** 3)

        def steps(doubt: NDArray, start: int, goals: NDArray) -> NDArray:
            shares = (truths / truths.sum()).astype(np.float32)
            return _steps_to_settle(doubt, shares, factors, self.network, start, goals, DWELL, tail)

        goals = np.argsort(steps(doubt, self.size, np.arange(self.size)))[:12]
        paths, ends = self._options(position, int(goals[0]))
        few = world.hypotheses.subset(index)
        first = np.exp(separations(few.changes(world.camera.views(ends, few.shapes))) * fade)
        costs = np.array([steps(doubt * first[i], self.size + i, goals) for i in range(len(ends))])
        best, goal = divmod(int(costs.argmin()), len(goals))
        self._chosen = paths[best]
        return int(goals[goal])


def _tips(world: World) -> NDArray:
    """The reachable points just past each end of a segment, which see both of its sides."""
    ends = world.clutter[:, :4].reshape(-1, 2, 2)
    outward = ends - ends[:, ::-1]
    tips = (ends + TIPS * outward / np.linalg.norm(outward, axis=2, keepdims=True)).reshape(-1, 2)
    tips = tips[world.roadmap.free(tips)][: 999 if TIPS else 0]
    return tips[np.isfinite(Destinations(world.roadmap, tips).distances(world.start[None])[0])]


@kernel
def _link(network: tours.Network, begin: int, end: int, spacing: float) -> None:
    """For ways from columns begin..end, find the nearby candidate that each passes closest to."""
    distance, hop, _ = network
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
def _steps_to_settle(
    doubt: NDArray,
    truths: NDArray,
    factors: NDArray,
    network: tours.Network,
    start: int,
    goals: NDArray,
    dwell: int,
    tail: float,
) -> NDArray:
    """The expected steps until the search ends, on the way to each goal and waiting there.

    If i is true, an image multiplies the odds of a rival j by exp(−|μᵢ − μⱼ|² / 2σ²) on average
    (in the logarithm). doubt[j, i] is those odds over the odds at which the search ends, to a
    power γ < 1 that allows for the noise. With Dᵢ = Σⱼ doubt[j, i], the search goes on with a
    chance of about Dᵢ / (1 + Dᵢ).
    """
    distance, hop, least = network
    count = len(truths)
    out, state, total = np.zeros(len(goals)), np.empty_like(doubt), np.empty(count, np.float32)
    for g, goal in enumerate(goals):
        at, waited, going_on = start, -1, 1.0
        while True:
            for i in range(count):
                total[i] = 0
            for j in range(count):
                for i in range(count):
                    level = doubt[j, i] if waited < 0 else state[j, i] * factors[at, j, i]
                    state[j, i] = max(level, np.float32(1e-9))
                    total[i] += level
            waited, going_on = max(waited, 0), 0.0
            for i in range(count):
                going_on += truths[i] * total[i] / (np.float32(1) + total[i])
            if waited == dwell or going_on < 0.003:
                break
            ahead = np.int64(hop[goal, at])
            out[g] += going_on * max(distance[goal, at] - distance[goal, ahead], least)
            waited += at == goal
            at = ahead
        for i in range(count):
            out[g] += tail * truths[i] * math.log1p(total[i])
    return out
