"""GeoJSON (RFC 7946): each box as a polygon of WGS 84 longitudes and latitudes."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from rasterio import transform, warp

from foveal.errors import InputError, UsageError
from foveal.outputs.subject import Subject
from foveal.sources.file import read_raster
from foveal.sources.gdal import open_dataset
from foveal.sources.orientation import as_stored

FORMAT = 1
#: Of a degree, which is about 0.1 mm on the ground.
DECIMALS = 9


def write(subject: Subject, path: Path) -> None:
    if subject.source is None:
        raise UsageError("GeoJSON needs the image's file, which holds its place on the ground.")
    rows = subject.rows()
    shown = np.array([box for _, _, box in rows]).reshape(-1, 4)
    # GDAL counts pixels as they are stored, whatever the orientation tag says.
    stored = as_stored(shown, subject.run.size, read_raster(subject.source).orientation)
    features = [
        {
            "type": "Feature",
            "geometry": outline,
            "properties": {"label": label, "confidence": confidence, "image": subject.image},
        }
        for outline, (label, confidence, _) in zip(
            _outlines(subject.source, stored), rows, strict=True
        )
    ]
    collection = {"foveal": FORMAT, "type": "FeatureCollection", "features": features}
    path.write_text(json.dumps(collection, allow_nan=False) + "\n")


def _outlines(source: Path, xyxy: np.ndarray) -> list[dict[str, Any]]:
    with open_dataset(source) as dataset:
        placed = dataset.crs and not dataset.transform.is_identity
        mapping, crs = (dataset.transform, dataset.crs) if placed else dataset.gcps
    if not (crs and (crs.is_geographic or crs.is_projected)):
        raise InputError(f"{source} has no place on the Earth, so it gets no GeoJSON.")
    if not len(xyxy):
        return []
    columns, rows = xyxy[:, [0, 0, 2, 2, 0]].ravel(), xyxy[:, [1, 3, 3, 1, 1]].ravel()
    rings = np.transpose(transform.xy(mapping, rows, columns, offset="ul")).reshape(-1, 5, 2)
    polygons = [{"type": "Polygon", "coordinates": [ring]} for ring in rings.tolist()]
    # One that lies across the antimeridian comes back as two.
    outlines = warp.transform_geom(crs, "EPSG:4326", polygons, precision=DECIMALS)
    for outline in outlines:
        parts = outline["coordinates"]
        for part in [parts] if outline["type"] == "Polygon" else parts:
            part[0] = _anticlockwise(part[0])
    return outlines


def _anticlockwise(ring: list[Any]) -> list[Any]:
    x, y = np.subtract(ring, ring[0]).T
    return ring if x[:-1] @ y[1:] >= x[1:] @ y[:-1] else ring[::-1]
