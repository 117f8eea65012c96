"""Taking a look's boxes into the tracks. All of it happens in that look's plane."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from foveal.core.record import Look
from foveal.geometry import boxes
from foveal.geometry.boxes import OUTWARD
from foveal.geometry.transforms import Plane, Transform
from foveal.models.regression import logit
from foveal.tracking import association, crowding, pieces
from foveal.tracking.association import MATCH, Extents
from foveal.tracking.tracks import Tracks, box_error

#: A box needs this score in a wanted class to start or join a track. Weaker ones are mere noise.
WEAKEST_SIGHTING = 0.004
#: The weight of a cut box beside a whole one, as a detector scores a piece erratically.
CUT_WEIGHT = 0.15
#: A look can miss an object only if it held more than this share of it.
HELD = 0.8
#: From this share of the view's side on, a miss says little: detectors lose what fills the view.
TOO_CLOSE = 0.5
#: A view that shows the world turned by this many degrees has half the say in a box, as the
#: upright box around a turned object is too large.
SLANT = 15.0


class Fuser:
    """Keeps the tracks of one scene up to date.

    Args:
        weight: that of a look which shows an object this many pixels across.
    """

    def __init__(self, weight: Callable[[np.ndarray], np.ndarray]) -> None:
        self._weight, self._tracks = weight, Tracks()
        #: Those taken in, as `Tracks.sources` numbers them.
        self.looks: list[Look] = []
        self._balls = np.zeros((256, 4))
        #: By plane, the windows in which crowding has to be worked out again.
        self._disturbed: dict[Plane, list[np.ndarray]] = {}

    @property
    def tracks(self) -> Tracks:
        while self._disturbed:
            crowding.measure(self._tracks, *self._disturbed.popitem())
        return self._tracks

    def update(self, look: Look, scores: np.ndarray, wanted: int) -> np.ndarray:
        """Take in a look, given its scores by class, of which the first `wanted` are wanted.

        Returns the world's boxes of the tracks that it changed, as they were and as they are.
        """
        tracks, view = self._tracks, look.transform
        rows, seen = _sightings(look, scores, wanted)
        score = seen.scores[:, :wanted].max(axis=1, initial=0)
        tracks.add(0, scores.shape[1])
        if seen.shapes is not None and not tracks.shapes:
            from foveal.tracking.shapes import TrackShapes

            tracks.shapes = TrackShapes()
        near = tracks.near(view.plane, view.window + OUTWARD)
        known, side_weight = tracks.extents(near, view.plane)
        before = tracks.xyxy[near]
        matched, partners = _match(seen, score, known, tracks.strength(near))

        ids, old, old_weight = np.full(len(seen), -1), seen.xyxy.copy(), np.zeros_like(seen.xyxy)
        ids[matched] = near[partners]
        old[matched], old_weight[matched] = known.xyxy[partners], side_weight[partners]
        new = ids < 0
        ids[new] = fresh = tracks.add(int(new.sum()), scores.shape[1])
        tracks.assignments.append(np.full(len(scores), -1))
        tracks.assignments[-1][rows] = ids

        self._count_misses(view, np.delete(near, partners), np.delete(known.xyxy, partners, 0))
        self._count_earlier_misses(view, fresh, seen.xyxy[new])
        earlier = tracks.resolution[fresh]
        tracks.first_score[fresh] = np.where(earlier > 0, 0, score[new])
        if len(ids):
            past = Extents(
                old, old_weight == 0, box_error(tracks.located_at[ids] + new), seen.scores
            )
            partial = tracks.wholes[ids] == 0
            pull = self._add_scores(view, ids, seen, wanted, old) * np.sqrt(score)
            pull /= 1 + (view.plane.slant(seen.xyxy) / SLANT) ** 2
            self._move(view.plane, ids, *_fused(past, old_weight, partial, seen, pull))
            if tracks.shapes and seen.shapes is not None:
                tracks.shapes.add(ids, seen, view.plane, pull * view.zoom)
            tracks.hidden_at[fresh] = np.sqrt(earlier * tracks.resolution[fresh])
            cut = seen.cut.any(axis=1) | (~new & ~old_weight.all(axis=1))
            self._stitch(view, ids[cut], seen[cut.nonzero()[0]], score[cut])
        self._remember(look)
        if len(near) or len(fresh):
            reach = boxes.hull(np.vstack([known.xyxy, seen.xyxy]))
            self._disturbed.setdefault(view.plane, []).append(reach)
        return np.vstack([before, tracks.xyxy[near], tracks.xyxy[fresh]])

    def _remember(self, look: Look) -> None:
        view = look.transform
        if len(self.looks) == len(self._balls):
            self._balls = np.vstack([self._balls, self._balls])
        self._balls[len(self.looks)] = view.plane.ball(view.window)
        self.looks.append(look)

    def _count_misses(self, view: Transform, ids: np.ndarray, xyxy: np.ndarray) -> None:
        """A look that held most of an object and gave no box counts against it."""
        if not len(ids):
            return
        tracks, area = self._tracks, boxes.areas(xyxy)
        held = np.maximum(boxes.shared_area(view.window, xyxy) / area - HELD, 0) / (1 - HELD)
        resolution = view.resolution(boxes.centres(xyxy))
        size = resolution * np.sqrt(area)
        too_close = (size / (TOO_CLOSE * max(view.view_size))) ** 4
        tracks.misses[ids] += held * self._weight(size) / (1 + too_close)
        tracks.exposures[ids] += held
        resolution = resolution * (held > 0.5)
        tracks.sharpest_score[ids[(resolution > tracks.resolution[ids]) & (too_close < 1)]] = 0
        tracks.resolution[ids] = np.maximum(tracks.resolution[ids], resolution)

    def _count_earlier_misses(self, view: Transform, ids: np.ndarray, xyxy: np.ndarray) -> None:
        """New tracks were missed by every earlier look at their place, each in its own plane."""
        if not len(ids):
            return
        world, _ = view.plane.lift(xyxy, xyxy)
        balls, (*centre, radius) = self._balls[: len(self.looks)], view.plane.ball(view.window)
        close = ((balls[:, :3] - centre) ** 2).sum(axis=1) < (balls[:, 3] + radius) ** 2
        for earlier in (self.looks[index].transform for index in close.nonzero()[0]):
            if len(rows := earlier.plane.near(world, earlier.window)):
                placed, _ = earlier.plane.project(world[rows], world[rows])
                self._count_misses(earlier, ids[rows], placed)

    def _add_scores(
        self, view: Transform, ids: np.ndarray, seen: Extents, wanted: int, old: np.ndarray
    ) -> np.ndarray:
        """Add sightings to the sums of their tracks, whose boxes are `old`. Returns the weights."""
        tracks, whole = self._tracks, ~seen.cut.any(axis=1)
        score = seen.scores[:, :wanted].max(axis=1)
        resolution = view.resolution(boxes.centres(seen.xyxy))
        size = resolution * boxes.sizes(seen.xyxy)
        in_view = boxes.shared_area(view.window, old) / boxes.areas(old)
        weight = self._weight(size) * np.where(whole, 1, CUT_WEIGHT * in_view) + 1e-12
        tracks.sightings[ids] += 1
        tracks.wholes[ids] += whole
        tracks.exposures[ids] += 1
        tracks.hits[ids] += weight
        tracks.score_sum[ids] += weight * score
        tracks.logit_sum[ids] += weight * logit(score)
        tracks.rival_sum[ids] += weight * seen.scores[:, wanted:].max(axis=1, initial=0)
        tracks.size_sum[ids] += weight * np.log(size)
        tracks.view_sum[ids] += weight * np.log(max(view.view_size))
        tracks.scores[ids] = scores = tracks.scores[ids] + weight[:, None] * seen.scores
        tracks.label[ids] = scores[:, :wanted].argmax(axis=1)
        tracks.purity[ids] = scores[:, :wanted].max(axis=1) / scores[:, :wanted].sum(axis=1)
        tracks.peak[ids] = np.maximum(tracks.peak[ids], score)
        sharpest = (whole | (tracks.sightings[ids] == 1)) & (resolution >= tracks.resolution[ids])
        tracks.sharpest_score[ids[sharpest]] = score[sharpest]
        tracks.resolution[ids] = np.maximum(tracks.resolution[ids], resolution * whole)
        tracks.located_at[ids] = np.maximum(tracks.located_at[ids], max(view.zoom, 1e-3))
        return weight

    def _move(self, plane: Plane, ids: np.ndarray, xyxy: np.ndarray, weights: np.ndarray) -> None:
        self._tracks.xyxy[ids], self._tracks.side_weight[ids] = plane.lift(xyxy, weights)

    def _stitch(self, view: Transform, ids: np.ndarray, seen: Extents, score: np.ndarray) -> None:
        """A piece can join two tracks of an object wider than the views, which then become one."""
        if not len(ids):
            return
        tracks, plane = self._tracks, view.plane
        near = np.union1d(tracks.near(plane, view.window + OUTWARD), ids)
        known, weights = tracks.extents(near, plane)
        rows, partial = np.searchsorted(near, ids), tracks.wholes[near] == 0
        pairs = pieces.same_box(known, rows, tracks.strength(near))
        mean_score = tracks.score_sum[near] / tracks.hits[near]
        own = (partial[rows] & (score > pieces.STRONG)).nonzero()[0]
        others = (partial & (mean_score > pieces.STRONG)).nonzero()[0]
        if len(own) and len(others) > 1:
            i, j = pieces.chained(
                seen[own], score[own], known[others], mean_score[others], view.window
            )
            pairs += zip(rows[own[i]].tolist(), others[j].tolist(), strict=True)
        for pair in pairs:
            both = np.searchsorted(near, tracks.parent[near[list(pair)]])
            kept, joined = both[np.argsort(-tracks.hits[near[both]], kind="stable")]
            if kept != joined and (partial[both].all() or not weights[both].all()):
                further = (known.xyxy[joined] - known.xyxy[kept]) * OUTWARD > 0
                taken = (weights[kept] == 0) & ((weights[joined] > 0) | further)
                reach = pieces.outreach(known[np.array([joined])], known[np.array([kept])])[0]
                taken = (taken | (partial[kept] & (reach > 0))) & ~(partial[joined] & (reach < 0))
                known.xyxy[kept, taken] = known.xyxy[joined, taken]
                weights[kept, taken] = weights[joined, taken]
                self._move(plane, near[[kept]], known.xyxy[[kept]], weights[[kept]])
                partial[kept] &= partial[joined]
                tracks.wholes[near[kept]] += tracks.wholes[near[joined]]
                tracks.parent[tracks.parent == near[joined]] = near[kept]
                tracks.duplicate[near[joined]] = 1
                if tracks.shapes:
                    tracks.shapes.join(near[kept], near[joined])


def _sightings(look: Look, scores: np.ndarray, wanted: int) -> tuple[np.ndarray, Extents]:
    """The rows of the boxes that count, and those in the look's plane.

    A cut side reaches a little past the window, so that pieces from windows that abut overlap.
    """
    view, score = look.transform, scores[:, :wanted].max(axis=1, initial=0)
    rows = (score >= WEAKEST_SIGHTING).nonzero()[0]
    xyxy = look.detections.xyxy[rows]
    cut = pieces.cut_sides(view, xyxy)
    placed = np.where(cut, view.window + OUTWARD / 2, view.to_plane(xyxy)).astype(np.float32)
    seen = Extents(placed, cut, np.zeros(len(rows), np.float32), scores[rows])
    if look.detections.shaped:
        from foveal.tracking import shapes

        seen = replace(seen, shapes=shapes.of_sightings(look, rows, seen, score[rows]))
    kept = association.distinct(seen, score[rows] * np.where(cut.any(axis=1), 0.5, 1))
    seen.error[:] = box_error(np.array(view.zoom))
    return rows[kept], seen[kept]


def _match(
    seen: Extents, score: np.ndarray, known: Extents, strength: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the sightings and the tracks that go together."""
    if not (len(seen) and len(known)):
        return np.zeros(0, int), np.zeros(0, int)
    pairs = association.agreeing(seen, known, MATCH)
    # Plain overlap breaks the tie between a piece's own track and a larger one around it.
    plain = np.minimum(pairs.a_inside, pairs.b_inside)
    fit = pairs.agreement * (1 + pairs.likeness) * (1 + plain / 4)
    # Squared, so that one good match isn't given up for two poor ones.
    worth = fit**2 * np.sqrt(score[pairs.a] * strength[pairs.b])
    return association.assign(pairs.a, pairs.b, worth)


def _fused(
    past: Extents, old_weight: np.ndarray, partial: np.ndarray, seen: Extents, pull: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Boxes, and the weights of their sides, after a sighting each.

    A cut side has no say. Nor has the side of a piece that falls clearly short of the other box,
    be that piece the sighting or a track that is `partial`, having never been seen whole.
    """
    old, reach = past.xyxy, pieces.outreach(seen, past)
    pull = pull[:, None] * ~seen.cut * ~(seen.cut.any(axis=1, keepdims=True) & (reach < 0))
    total = old_weight * ~(partial[:, None] & (reach > 0)) + pull
    mean = old + (seen.xyxy - old) * pull / np.maximum(total, 1e-30)
    furthest = np.maximum(old * OUTWARD, seen.xyxy * OUTWARD) * OUTWARD
    fused = np.where(total > 0, mean, furthest)
    # Opposite sides rest on different sightings, and so could cross.
    return np.where(boxes.sides(fused).min(axis=1, keepdims=True) > 0, fused, old), total
