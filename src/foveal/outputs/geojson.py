"""GeoJSON (RFC 7946): each box or mask as a polygon of WGS 84 longitudes and latitudes."""

import json
from pathlib import Path

import numpy as np

from foveal.errors import InputError, UsageError
from foveal.outputs.subject import Subject
from foveal.sources.georeference import read_ground

FORMAT = 1


def write(subject: Subject, path: Path) -> None:
    if subject.source is None:
        raise UsageError("GeoJSON needs the image's file, which holds its place on the ground.")
    rows = subject.rows()
    try:
        ground = read_ground(subject.source)
        if rows and subject.run.objects.shaped:
            outlines = ground.shapes(subject.run.objects.outlines())
        else:
            outlines = ground.outlines(np.array([box for _, _, box in rows])) if rows else []
    except InputError as error:
        raise InputError(f"{error} So {subject.image} gets no GeoJSON.") from error
    features = [
        {
            "type": "Feature",
            "geometry": outline.__geo_interface__,
            "properties": {"label": label, "confidence": confidence, "image": subject.image},
        }
        for outline, (label, confidence, _) in zip(outlines, rows, strict=True)
    ]
    collection = {"foveal": FORMAT, "type": "FeatureCollection", "features": features}
    path.write_text(json.dumps(collection, allow_nan=False) + "\n")
