"""A user's idea of where the target is likely to be: a picture, or regions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foveal.errors import InputError, UsageError
from foveal.search.building.floor import Floor
from foveal.search.building.rosmap import read_grey
from foveal.search.checks import check_format, number, numbers, read_mapping


@dataclass(frozen=True)
class Region:
    """A polygon in the map's frame, each square metre of which is `weight` times as likely."""

    polygon: ArrayLike  # (n, 2)
    weight: float

    def holds(self, points: NDArray) -> NDArray:
        """Whether each of `points`, (N, 2), is inside, by the even-odd rule."""
        corners = np.asarray(self.polygon, dtype=float)
        x, y = points.T
        inside = np.zeros(len(points), bool)
        for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            if y0 != y1:
                inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
        return inside


# A file, regions, or weights laid out like the map's image: top row first.
Prior = Path | str | Sequence[Region] | NDArray | None


def prior_weights(prior: Prior, floor: Floor, visible: NDArray) -> NDArray:
    """Relative chances over the floor's flat cells; 0 where `visible` isn't set."""
    if prior is None:
        return visible.astype(float)
    if isinstance(prior, str | Path):
        path = Path(prior).expanduser()
        if path.suffix.lower() in (".yaml", ".yml", ".json"):
            weights = _from_regions(*read_regions(path), floor, visible)
        else:
            grey, alpha = read_grey(path)
            picture = grey if alpha is None else grey * (alpha / np.float32(255))
            weights = _from_picture(picture, floor)
    elif isinstance(prior, np.ndarray):
        weights = _from_picture(prior[::-1], floor)
    else:
        weights = _from_regions(prior, 1.0, floor, visible)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise UsageError("A prior's weights must be finite and not negative.")
    weights *= visible
    if not weights.any():
        raise InputError("The prior gives no weight to any place that the robot could see.")
    return weights / weights.max()


def read_regions(path: Path) -> tuple[list[Region], float]:
    """The regions in a file, each a `box` or a `polygon`, and the weight of everywhere else."""
    content = read_mapping(path, "a list of regions")
    check_format(content, path, ("elsewhere", "regions"))
    if not isinstance(content.get("regions"), list):
        raise InputError(f"{path} needs a list called `regions`.")
    regions = []
    for index, entry in enumerate(content["regions"], 1):
        where = f"{path}: region {index}"
        if isinstance(entry, dict) and "box" in entry:
            x0, y0, x1, y1 = numbers(entry["box"], 4, f"{where}: box")
            polygon = [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]
        elif isinstance(entry, dict) and isinstance(entry.get("polygon"), list):
            polygon = [numbers(corner, 2, f"{where}: each corner") for corner in entry["polygon"]]
        else:
            polygon = []
        if len(polygon) < 3:
            raise InputError(f"{where} needs a `box`, or a `polygon` of three or more corners.")
        regions.append(Region(polygon, number(entry.get("weight"), f"{where}: weight")))
    elsewhere = number(content.get("elsewhere", 1), f"{path}: elsewhere")
    if min([elsewhere, *(region.weight for region in regions)]) < 0:
        raise InputError(f"{path}: a weight can't be negative.")
    return regions, elsewhere


def _from_regions(
    regions: Sequence[Region], elsewhere: float, floor: Floor, visible: NDArray
) -> NDArray:
    cells = np.flatnonzero(visible)
    points, weights = floor.points(cells), np.full(len(visible), elsewhere)
    for index, region in enumerate(regions, 1):
        inside = region.holds(points)
        if region.weight > 0 and not inside.any():
            raise InputError(
                f"Region {index} of the prior holds no place that the robot could see. "
                "Its corners are metres in the map's frame, not pixels."
            )
        weights[cells[inside]] = region.weight
    return weights


def _from_picture(picture: NDArray, floor: Floor) -> NDArray:
    if picture.shape != floor.source.occupancy.shape:
        sizes = ("×".join(map(str, a.shape[::-1])) for a in (picture, floor.source.occupancy))
        raise InputError("The prior is {} pixels, but the map's image is {}.".format(*sizes))
    return floor.pool(picture).mean(axis=(1, 3), dtype=float).ravel()
