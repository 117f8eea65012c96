"""The two questions that §5.2 leaves open."""

import math
from dataclasses import replace

import numpy as np

from foveal.core.input_spec import InputSpec
from foveal.core.record import Objects
from foveal.evaluation.metrics import MOST_BOXES, Estimate, Ranking, centred
from foveal.evaluation.plots import Panel, line
from foveal.evaluation.thesis.bench import Bench, Findings, Photo, claim
from foveal.evaluation.thesis.gazes import MODIFIED, over_seeds
from foveal.labelled.data import Truth
from foveal.sources.array import ArrayScene

#: The longer sides that a photo is plainly scaled to.
SIDES = (192, 256, 384, 512, 640, 896)
#: Each retina's looks: enough to pass the pixels of one plain pass at 640.
RETINAS = {"laplacian": 2, "log-polar": 2, "tessellated": 2, "compact": 4, "compact:shrink=0.4": 6}
TILE = (640, 480)


def pixels(bench: Bench) -> Findings:
    """Does foveation save computing? AP50 against the pixels given to the detector."""
    part = replace(bench.third(), calibration=None)
    plain, cost = [], []
    for side in bench.track(SIDES, "Downscaling"):
        sizes = [InputSpec.of(side).view_size(*photo.scene.size) for photo in part.photos]
        found = list(map(_plain_pass, part.photos, sizes))
        ranking = Ranking.of([photo.truth for photo in part.photos], found)
        plain.append(100 * centred(ranking.ap50(part.weights)))
        cost.append(np.prod(sizes, axis=1).mean() / 1e6)
    lines, claims = {"plain downscaling, one pass": line(np.transpose(plain), cost)}, []
    for name, looks in RETINAS.items():
        seen = replace(part, photos=[replace(photo, retina_name=name) for photo in part.photos])
        ap50 = over_seeds(seen, seen.objects("information", looks), "ap50", looks)
        view = np.mean([math.prod(photo.retina.view_size) for photo in seen.photos]) / 1e6
        lines[name] = line(ap50, spent := view * np.arange(1, looks + 1))
        equal = np.array([np.interp(spent, cost, row) for row in np.transpose(plain)])
        best = (ap50 - equal)[0].argmax()
        unit = f"AP50 at best, at {spent[best]:.2f} Mpx"
        lead = (ap50 - equal)[:, best]
        claims.append(claim("5.2", f"{name} beats downscaling at equal pixels", lead, unit))
    panel = Panel(
        title="",
        x="Megapixels given to the detector",
        y=f"AP50 of {MOST_BOXES} boxes, %",
        lines=lines,
    )
    title = f"Does foveation save computing? {len(part.photos)} photos"
    return Findings(claims=claims, figures={"pixels": (title, [panel])})


def scene_size(bench: Bench) -> Findings:
    """Does the lead over random gaze grow with the scene? The eye sees one photo's worth of a
    mosaic at a time, and has ten looks whatever its size."""
    count, leads = -(-len(bench.photos) // 8), []
    for side in (1, 2, 3):
        part = bench if side == 1 else replace(bench, photos=_mosaics(bench, side, count), seeds=1)
        kl, random = (part.maps(MODIFIED, policy)[0, :, -1] for policy in ("kl", "random"))
        ours, own = (
            over_seeds(part, part.objects(policy), "ap50")[:, -1]
            for policy in ("information", "random")
        )
        leads.append([kl - random, ours - own])
    claims, panels = [], []
    whose = "KL gain's lead in cell F1", "Our default's lead in AP50"
    for name, lead in zip(whose, np.transpose(leads, (1, 2, 0)), strict=True):
        for k, photos in ((1, 4), (2, 9)):
            unit = f"points, from {lead[0, 0]:+.1f} to {Estimate.of(lead[:, k]):+.1f}"
            text = f"{name} grows in a scene of {photos} photos"
            claims.append(claim("5.2", text, lead[:, k] - lead[:, 0], unit))
        lines = {name: line(lead, [1, 4, 9])}
        panels.append(Panel(title="", x="Photos in the scene", y="Points at look 10", lines=lines))
    title = f"Does the lead over random gaze grow with the scene? {count} mosaics of each size"
    return Findings(claims=claims, figures={"scene": (title, panels)})


def _plain_pass(photo: Photo, size: tuple[int, int]) -> Objects:
    found = photo.detector(photo.scene.read((0, 0, *photo.scene.size), size)).usable(size)
    xyxy = found.xyxy * np.tile(np.divide(photo.scene.size, size), 2)
    labels = [found.names[row.argmax()] for row in found.scores]
    best = found.scores.max(axis=1, initial=0)
    return Objects(xyxy, labels, best, found.scores, found.names, [(0,)] * len(found))


def _mosaics(bench: Bench, side: int, count: int) -> list[Photo]:
    """Scenes of side × side photos, each stretched to `TILE`; wide ones, if there are any."""
    wide = [p for p in bench.photos if 1.2 < p.scene.size[0] / p.scene.size[1] < 1.6]
    stock, rng, mosaics = wide or bench.photos, np.random.default_rng(side), []
    order = np.resize(rng.permutation(len(stock)), (count, side * side))
    for number, picks in enumerate(order):
        photos = [stock[pick] for pick in picks]
        tiles = np.array([photo.scene.read((0, 0, *photo.scene.size), TILE) for photo in photos])
        canvas = np.vstack([np.hstack(list(row)) for row in np.split(tiles, side)])
        xyxy = [
            photo.truth.xyxy * np.tile(np.divide(TILE, photo.scene.size), 2)
            + np.tile(np.multiply(TILE, (k % side, k // side)), 2)
            for k, photo in enumerate(photos)
        ]
        labels = [label for photo in photos for label in photo.truth.labels]
        truth = Truth(np.vstack(xyxy), labels, np.hstack([photo.truth.crowd for photo in photos]))
        retina = f"laplacian:field={TILE[0]}x{TILE[1]}"
        scene, detector = ArrayScene(canvas), photos[0].detector
        mosaics.append(Photo(number, scene, truth, detector, retina, 10 * side))
    return mosaics
