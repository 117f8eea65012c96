"""The object belief: tracks, each real with some chance, and a forecast of what a look would add.

It serves every retina, which it knows only by the transforms of its looks.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from foveal.beliefs import appearance, features
from foveal.beliefs.blocks import Block
from foveal.beliefs.features import BlockTracks
from foveal.beliefs.forecast import UNCORRECTED, Forecast, RateCorrection, missed_interval
from foveal.beliefs.statistics import LEVELS, DetectorTraits, Statistics, level_of
from foveal.core.classes import MANY, Classes
from foveal.core.gazes import AnyGaze
from foveal.core.record import FOUND, Look, Objects, Progress, Snapshot
from foveal.geometry import boxes
from foveal.geometry.boxes import OUTWARD, Size, Window
from foveal.geometry.worlds import Raster, Validity
from foveal.models.objects import LEAST_STEP, ObjectModel, gain
from foveal.models.regression import Features, sigmoid
from foveal.protocols import Retina
from foveal.tracking.fusion import Fuser

if TYPE_CHECKING:
    from foveal.tracking.shape_fusion import ShapeFusion

#: See `Scene.read`.
Pixels = Callable[[Window, Size], np.ndarray]

#: A box of any class is context for the tracks under it from this score on.
SURE = 0.2
#: It covers the cells under it from this share of the input's side on.
LARGE = 0.15
#: After so many forecasts one more block is forecast anew, in turn, so that what the scene has
#: taught reaches all of them.
TURN = 4
#: No cell is expected to hide more objects than this, whatever a calibration says.
MOST_MISSED = 100


@dataclass(frozen=True, eq=False)
class TrackScores:
    """A block's tracks, with their features and confidences."""

    here: BlockTracks
    features: Features
    confidence: np.ndarray
    statistics: Statistics


class ObjectBelief:
    """A look costs the same in a scene of any size. It changes only the blocks that it touches,
    and those are worked out again when they are next read, so once for all the views of a call.

    Args:
        valid: tells which places hold data.
        pixels: reads a flat scene, for its appearance. Without it, that comes from the views.

    Attributes:
        gazes, calls: those of the looks so far.
        viewed: the blocks that have been in view.
    """

    def __init__(
        self,
        retina: Retina[Any],
        classes: Classes,
        model: ObjectModel,
        valid: Validity | None = None,
        pixels: Pixels | None = None,
    ) -> None:
        self.retina, self.world, self.classes, self.model = retina, retina.world, classes, model
        self._valid, self._pixels = valid, pixels
        self.gazes: list[AnyGaze] = []
        self.calls = 0
        self.viewed: set[int] = set()
        self.rates = RateCorrection()
        self._side = retina.input_spec.side / retina.native
        self._regions = np.array([grid.region for grid in self.world.grids])
        self._areas = np.array([len(grid) for grid in self.world.grids], float)
        self._fuser, self.traits = Fuser(model.detection.weight), DetectorTraits()
        #: For each look that was taken in, its place in `gazes`. One that repeats another's gaze
        #: and boxes tells nothing new.
        self._places: dict[tuple[AnyGaze, int], int] = {}
        self._raster = Raster(self.world)
        self._moments: appearance.Moments | None = None
        self._totals: Statistics | None = None
        self._confidence = np.zeros(0, np.float32)
        self._blocks: dict[int, Block] = {}
        self._scores: dict[int, TrackScores] = {}
        self._forecasts: dict[int, tuple[Forecast, np.ndarray, np.ndarray]] = {}
        self._unscored: set[int] = set()
        self._outdated: set[int] = set()
        self._turns = 0

    def block(self, index: int) -> Block:
        if index not in self._blocks:
            self._blocks[index] = Block(
                self.world.grids[index], self.world.area(index, self._valid)
            )
            self._areas[index] = self._blocks[index].area.sum(dtype=float)
            self._unscored.add(index)
        return self._blocks[index]

    def needs_overview(self, index: int) -> bool:
        """Whether most of a block of a flat scene has yet to be seen. One with no data never does,
        and is never laid out in cells."""
        if index not in self._blocks and self._valid:
            mask = self._valid(self.world.grids[index].region, (1, 1))
            if mask is not None and not mask.any():
                self._areas[index] = 0
                return False
        block = self.block(index)
        return bool(2 * block.viewed.sum() < block.area.sum())

    def update(self, look: Look, view: np.ndarray | None = None) -> None:
        key = look.gaze, hash(look.detections.xyxy.tobytes())
        if key not in self._places:
            scores = self.classes.pool(look.detections)
            self.traits.note(look.detections)
            changed = self._fuser.update(look, scores, self.classes.wanted)
            touched = self._mark_blocks(look, scores, view)
            if len(self._regions) > 1:
                points = np.tile(boxes.centres(changed), 2) + OUTWARD / 2
                touched.update(*(j.tolist() for _, j in boxes.overlaps(points, self._regions)))
            self._unscored |= touched
            self._outdated |= touched
            self._places[key] = len(self.gazes)
        else:
            for index in self.world.near(look.transform):
                self.block(index).retries[self.world.grids[index].under(look.transform)[0]] += 1
                self._outdated.add(index)
        self.gazes.append(look.gaze)
        self.calls = look.call + 1

    def confidence(self) -> np.ndarray:
        """By track."""
        self._confidence = np.pad(
            self._confidence, (0, len(self._fuser.tracks) - len(self._confidence))
        )
        for index in sorted(self._unscored):
            self._score(index)
        self._unscored.clear()
        return self._confidence

    def scores(self, index: int) -> TrackScores:
        self.block(index)
        if self._unscored:
            self.confidence()
        return self._scores[index]

    def features(self, index: int) -> tuple[Features, Features]:
        """What a block's forecast is made from: the features of its cells, and of its tracks."""
        scores, totals = self.scores(index), self._totals
        assert totals
        shared = {**self._context(), **features.of_scene(totals)}
        here, confidence, detection = scores.here, scores.confidence, self.model.detection
        of_cells = features.of_cells(here, confidence, totals, self._moments, detection)
        of_doubts = features.of_doubts(here, confidence, of_cells)
        return {**shared, **of_cells}, {**shared, **scores.features, **of_doubts}

    def forecast(self, index: int) -> Forecast:
        if index in self._outdated or index not in self._forecasts:
            self._correct_rates(index)
            scores = self.scores(index)
            self._forecasts[index] = self._forecast(index), scores.here.ids, scores.confidence
            self._outdated.discard(index)
        return self._forecasts[index][0]

    def forecasts(self) -> dict[int, Forecast]:
        """By block, for those that have been in view."""
        if self._outdated & self.viewed:
            self._turns += 1
            if self._turns % TURN == 0:
                self._outdated.add(self._turns // TURN % len(self._regions))
        return {index: self.forecast(index) for index in sorted(self.viewed)}

    def objects(self, min_confidence: float = 0.0) -> Objects:
        confidence, tracks = self.confidence(), self._fuser.tracks
        ids = ((confidence >= min_confidence) & (confidence > 0)).nonzero()[0]
        ids = ids[np.argsort(-confidence[ids], kind="stable")]
        (xyxy, angles), scores = self.world.to_image(tracks.xyxy[ids]), tracks.scores[ids]
        places = np.array(list(self._places.values()), int)
        sources = tracks.sources(ids)
        objects = Objects(
            xyxy=xyxy,
            labels=[self.classes.labels[column] for column in tracks.label[ids]],
            confidence=confidence[ids].astype(float),
            distribution=scores / scores.sum(axis=1, keepdims=True, dtype=float),
            names=tuple(self.classes.labels),
            looks=[tuple(dict.fromkeys(places[s[:, 0]].tolist())) for s in sources],
            angles=angles,
        )
        if tracks.shapes:
            objects = self._shapes.shaped(objects, ids, sources)
        return objects[boxes.areas(objects.xyxy) > 0]

    @functools.cached_property
    def _shapes(self) -> "ShapeFusion":
        from foveal.tracking.shape_fusion import ShapeFusion

        return ShapeFusion(self.world, self._fuser.looks)

    def progress(self) -> Progress:
        forecasts, confidence = self.forecasts(), self.confidence()
        found, best = int(np.count_nonzero(confidence >= FOUND)), float(confidence.max(initial=0))
        # What has not been in view is taken to be like the rest.
        whole = self._areas.sum()
        viewed, sharp = sum((f.areas for f in forecasts.values()), np.zeros(2))
        missed = sum(f.missed for f in forecasts.values()) * math.sqrt(self.rates.overall)
        within = sum(f.found for f in forecasts.values())
        if 0 < viewed < whole:
            missed = max((within + missed) * whole / viewed - found, missed)
        interval = missed_interval(missed, math.log(self.rates.overall))
        return Progress(
            found, float(missed), best, round(sharp / whole, 9) if whole else 1, interval
        )

    def snapshot(self, maps: bool = True) -> Snapshot:
        tracks = self._fuser.tracks
        xyxy, _ = self.world.to_image(tracks.xyxy)
        confidence = self.confidence() * (boxes.areas(xyxy) > 0)
        snapshot = Snapshot(confidence, tracks.sightings, tracks.label, xyxy, tracks.scores)
        if maps:
            worth = {index: forecast.worth for index, forecast in self.forecasts().items()}
            snapshot.maps["gain"] = self._raster.draw(worth)
        return snapshot

    def _context(self) -> Features:
        return {**vars(self.traits), "many_classes": self.classes.wanted > MANY}

    def _mark_blocks(self, look: Look, scores: np.ndarray, view: np.ndarray | None) -> set[int]:
        """Show a look to the blocks that it touches, and return them."""
        transform, found = look.transform, look.detections
        xyxy, best = transform.to_world(found.xyxy), scores.max(axis=1, initial=0)
        sure = (best > SURE).nonzero()[0]
        blur = 1 - self.model.detection(boxes.sizes(found.xyxy) / 2)
        cues = np.sqrt(scores[:, self.classes.wanted :].max(axis=1, initial=0)) * blur
        touched = set()
        for index in self.world.near(transform):
            block = self.block(index)
            cells, resolution, weights = block.grid.under(transform)
            if block.area[cells].any():
                touched.add(index)
                block.show(
                    cells, resolution, weights, self.retina.input_spec.share(look.gaze.view_size)
                )
                block.add_cues(boxes.centres(xyxy), cues)
                if len(sure):
                    labels = scores[sure].argmax(axis=1)
                    block.add_boxes(xyxy[sure], best[sure], labels, LARGE * self._side)
                if self.retina.even and not block.described[cells].all():
                    self._describe(block, cells, look, view)
        self.viewed |= touched
        return touched

    def _describe(
        self, block: Block, cells: np.ndarray, look: Look, view: np.ndarray | None
    ) -> None:
        if self._pixels:
            cells = np.arange(len(block.grid))
            texels = self._pixels(block.grid.region, appearance.texel_size(block.grid))
        elif view is not None:
            texels = appearance.texels_from_view(block.grid, look.transform, view)
        else:
            return
        self._moments = block.describe(cells[~block.described[cells]], texels, self._moments)

    def _score(self, index: int) -> None:
        block, tracks, native = self.block(index), self._fuser.tracks, self.retina.native
        here = BlockTracks.of(block, tracks, native, self._side)
        own = {**features.of_tracks(here), **self._context()}
        odds = self.model.predict("existence", own, len(here.ids))["level"]
        self._confidence[here.ids] = confidence = sigmoid(odds) * tracks.standing(here.ids)
        sums = Statistics.of(block, tracks, here.ids, here.cells, here.log_size, confidence, native)
        self._totals = sums if self._totals is None else self._totals + sums
        if index in self._scores:
            self._totals -= self._scores[index].statistics
        self._scores[index] = TrackScores(here, own, confidence, sums)

    def _forecast(self, index: int) -> Forecast:
        scores, model, retina = self.scores(index), self.model, self.retina
        here, block = scores.here, scores.here.block
        of_cells, of_tracks = self.features(index)
        live = (scores.confidence > 0).nonzero()[0]
        by_track = model.predict("track_gain", of_tracks, len(here.ids))
        log_missed = model.predict("missed", of_cells, len(block.grid))["level"]
        missed = np.exp(np.minimum(log_missed, math.log(MOST_MISSED)))
        viewed, reached = block.viewed, block.seen * LEAST_STEP
        return Forecast(
            block=block,
            native=retina.native,
            closest=retina.closest,
            exposure=block.exposure(retina.native, retina.closest * retina.even),
            by_cell=model.predict("cell_gain", of_cells, len(block.grid)),
            by_track={name: values[live] for name, values in by_track.items()},
            **{name: values[..., live] for name, values in here.placing().items()},
            finds=block.grid.gather(here.cells, scores.confidence),
            surprises=np.exp(of_cells["surprise"] + of_cells["cell"]) * block.area,
            found=int(np.count_nonzero((scores.confidence >= FOUND) * viewed[here.cells])),
            missed=float(missed @ (viewed * (reached < retina.closest))),
            areas=np.array(
                [
                    viewed.sum(dtype=float),
                    (viewed * (reached >= min(retina.native, retina.closest))).sum(dtype=float),
                ]
            ),
        )

    def _correct_rates(self, index: int) -> None:
        """Compare a block's last forecast with what the looks since then have brought."""
        scores = self.scores(index)
        recent, scores.here.block.recent = scores.here.block.recent, {}
        if index not in self._forecasts or not recent:
            return
        forecast, ids, confidence = self._forecasts[index]
        before = np.zeros(len(self._confidence), np.float32)
        before[ids] = confidence
        change = gain(before[scores.here.ids], scores.confidence, scores.confidence)
        kinds, cells = np.isin(scores.here.ids, ids).astype(int), scores.here.cells
        for share, (resolution, weights) in recent.items():
            weights = weights * (forecast.exposure.seen > 0)
            levels, gained = level_of(resolution / forecast.native), np.zeros((2, LEVELS))
            np.add.at(gained, (kinds, levels[cells]), change * (weights[cells] > 0))
            maps = (forecast.gain(resolution, share, UNCORRECTED * k) for k in np.eye(2)[..., None])
            expected = [np.bincount(levels, each * weights, LEVELS) for each in maps]
            self.rates.add(share, gained, np.array(expected))
