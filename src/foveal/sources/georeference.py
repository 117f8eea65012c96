"""Reading an image's place on the ground, from its own tags or from the files beside it."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import rasterio
from rasterio import Affine
from rasterio.crs import CRS

from foveal.errors import InputError
from foveal.geometry.boxes import Size
from foveal.geometry.ground import Ground
from foveal.sources import gdal
from foveal.sources.file import checked_kind, read_header
from foveal.sources.orientation import points_as_stored, turned_size


def read_ground(path: Path) -> Ground:
    """GDAL's tags and `.aux.xml` come first. A world file and a `.prj` fill in what they lack."""
    kind = checked_kind(path)
    stored_size, orientation = read_header(path)
    size = turned_size(stored_size, orientation)
    # Places are given for pixels as they are stored, whatever the orientation tag says.
    to_stored = _to_stored(size, orientation)
    crs, mapping, points, points_crs = None, None, [], None
    if kind in gdal.DRIVERS:
        with gdal.open_dataset(path, kind) as dataset:
            crs, (points, points_crs) = dataset.crs, dataset.gcps
            mapping = None if dataset.transform.is_identity else dataset.transform
    if points_crs and len(points) >= 3 and not (crs and mapping):
        table = np.array([(point.col, point.row, point.x, point.y) for point in points])
        crs = _on_earth(points_crs, path)
        return Ground.from_control_points(size, crs, table[:, :2], table[:, 2:], to_stored)
    mapping = mapping or _world_file(path)
    if mapping is None or mapping.is_degenerate:
        raise InputError(f"{path} has no place on the Earth.")
    return Ground(size, _on_earth(crs or _projection_file(path), path), mapping, to_stored)


def _on_earth(crs: CRS, path: Path) -> CRS:
    if not (crs.is_geographic or crs.is_projected):
        raise InputError(f"{path} has no place on the Earth: its coordinate system is a local one.")
    return crs


def _to_stored(size: Size, orientation: int) -> np.ndarray:
    origin, right, down = points_as_stored(np.array([(0, 0), (1, 0), (0, 1)]), size, orientation)
    return np.vstack([np.column_stack([right - origin, down - origin, origin]), (0, 0, 1)])


def _world_file(path: Path) -> Affine | None:
    """Its six lines place the middle of the first pixel, not the corner."""
    suffix = path.suffix
    found = _beside(path, [f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld"])
    if found is None:
        return None
    try:
        a, d, b, e, x, y = map(float, _text(found).replace(",", ".").split())
    except ValueError as error:
        raise InputError(f"{found} isn't a world file, which has six lines of numbers.") from error
    return Affine(a, b, x - (a + b) / 2, d, e, y - (d + e) / 2)


def _projection_file(path: Path) -> CRS:
    found = _beside(path, [".prj", f"{path.suffix}.prj"])
    if found is None:
        raise InputError(
            f"{path} has no place on the Earth, as nothing names its coordinate system. "
            f"Put that in {path.stem}.prj."
        )
    text = _text(found).strip()
    try:
        with rasterio.Env():  # which keeps GDAL's own messages off the terminal
            return CRS.from_string(text) if text.startswith(("EPSG:", "+")) else CRS.from_wkt(text)
    except ValueError as error:
        raise InputError(f"{found} isn't a coordinate system in WKT, or an EPSG: code.") from error


def _beside(path: Path, suffixes: Iterable[str]) -> Path | None:
    names = (path.stem + case(suffix) for suffix in suffixes for case in (str.lower, str.upper))
    return next((found for name in names if (found := path.with_name(name)).is_file()), None)


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")
