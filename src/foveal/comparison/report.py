"""The comparison as one HTML page, which has no script and fetches nothing."""

import base64
import functools
import io
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
import numpy as np
from PIL import Image

from foveal.calibration.scope import spread
from foveal.comparison import tables
from foveal.comparison.differences import Find, only_by
from foveal.errors import InputError
from foveal.geometry import boxes, oriented
from foveal.protocols import Scene
from foveal.sources import open_scene

if TYPE_CHECKING:
    from foveal.comparison.result import Comparison

#: The most crops in one group, and the side of each in pixels.
MOST_CROPS, CROP_SIDE = 36, 128
#: A crop is this many times as wide as its object, and at least this many pixels of the image.
CONTEXT, LEAST_SIDE = 2.0, 48

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Crop:
    """`rings` outline the object, as SVG's lists of points in shares of the crop."""

    picture: str
    rings: list[str]
    label: str
    confidence: float
    place: str


def page(comparison: "Comparison", plot: str | None) -> str:
    groups = _groups(comparison)
    shown = {title: spread(finds, MOST_CROPS) for title, finds in groups.items()}
    crops = _crops([find for finds in shown.values() for find in finds], comparison)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        comparison=comparison,
        plot=plot and _data_address("image/svg+xml", plot.encode()),
        overall=tables.overall(comparison.methods, comparison.labelled),
        by_class=tables.by_class(comparison.methods, comparison.labelled),
        marked=[comparison.verdict.foveal.method.title, comparison.verdict.rival.method.title],
        groups=[
            (title, len(groups[title]), [crops[find] for find in finds if find in crops])
            for title, finds in shown.items()
        ],
    )


def _groups(comparison: "Comparison") -> dict[str, list[Find]]:
    ours, rival = comparison.verdict.foveal, comparison.verdict.rival
    finds = {
        one.method.name: list(only_by(one, other, comparison.paths))
        for one, other in ((ours, rival), (rival, ours))
    }
    if not comparison.labelled:
        return {f"Found only by {name}": own for name, own in finds.items()}
    kinds = {True: "Labelled objects found only by", False: "False boxes given only by"}
    return {
        f"{kind} {name}": [find for find in own if find.right == right]
        for right, kind in kinds.items()
        for name, own in finds.items()
    }


def _crops(finds: list[Find], comparison: "Comparison") -> dict[Find, Crop]:
    """Each image is opened once. One that has gone since is left out."""
    opened: Callable[[Path], Scene] = functools.lru_cache(1)(
        functools.partial(open_scene, bands=comparison.bands)
    )
    common, crops = Path(os.path.commonpath([p.absolute().parent for p in comparison.paths])), {}
    for find in sorted(finds, key=lambda find: find.path):
        try:
            name = os.path.relpath(find.path, common)
            crops[find] = _crop(find, opened(find.path), name)
        except InputError as error:
            log.warning("Left an object out of the report: %s", error)
    return crops


def _crop(find: Find, scene: Scene, image: str) -> Crop:
    box, size = find.found.xyxy[0], np.array(scene.size)
    extent = np.minimum(max(CONTEXT * boxes.sides(box).max(), LEAST_SIDE), size).astype(int)
    corner = (boxes.centres(box) - extent / 2).clip(0, size - extent).astype(int)
    x0, y0, x1, y1 = np.append(corner, corner + extent).tolist()
    content = io.BytesIO()
    Image.fromarray(scene.read((x0, y0, x1, y1), (CROP_SIDE, CROP_SIDE))).save(content, "JPEG")
    corners = oriented.from_boxes(box) if find.found.corners is None else find.found.corners[0]
    rings = (find.found.polygons and find.found.polygons[0]) or [corners]
    points = [" ".join(f"{x:.3f},{y:.3f}" for x, y in (ring - corner) / extent) for ring in rings]
    place = "{} at {:.0f}, {:.0f}".format(image, *boxes.centres(box))
    picture = _data_address("image/jpeg", content.getvalue())
    return Crop(picture, points, find.found.labels[0], float(find.found.confidence[0]), place)


def _data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
