"""Where clutter comes from: the prior of Eq. 6, or a file.

Clutter is a (C, 6) array. A row holds x₀, y₀, x₁, y₁ and the radiance at each end, which varies
linearly between them.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foveal.errors import InputError
from foveal.search.checks import check_format, number, numbers, read_mapping
from foveal.search.flatland.settings import MAX_SEGMENTS, Settings


def random_clutter(settings: Settings, rng: np.random.Generator) -> NDArray:
    """Axis-aligned segments with uniform centres and exponential lengths, clipped to the square."""
    count = settings.clutter
    centre = rng.random((count, 2))
    length = np.maximum(rng.exponential(settings.mean_length, (count, 1)), 1e-6)
    half = np.eye(2)[rng.integers(2, size=count)] * length / 2
    radiance = rng.uniform(0, settings.colours, (count, 2))
    ends = np.clip(np.hstack([centre - half, centre + half]), 0, 1)
    return np.hstack([ends, radiance if settings.shaded else radiance[:, [0, 0]]])


def read_clutter(path: Path | str) -> NDArray:
    """Read `segments: [{from: [x, y], to: [x, y], radiance: ρ}, …]`, as YAML or JSON.

    A list of radiances is spread evenly from one end to the other, and interpolated.
    """
    path = Path(path)
    content = read_mapping(path, "a flatland world")
    check_format(content, path)
    segments = content.get("segments")
    if not isinstance(segments, list):
        raise InputError(f"{path} needs a list called `segments`. For a ROS map, use --map.")
    rows = []
    for index, segment in enumerate(segments, 1):
        where = f"{path}: segment {index}"
        if not isinstance(segment, dict):
            raise InputError(f"{where} needs the keys `from`, `to` and `radiance`.")
        ends = np.array([numbers(segment.get(key), 2, f"{where}: {key}") for key in ("from", "to")])
        if ends.min() < 0 or ends.max() > 1:
            raise InputError(f"{where} leaves the unit square: coordinates run from 0 to 1.")
        if np.array_equal(*ends):
            raise InputError(f"{where} has no length.")
        given = segment.get("radiance")
        levels = given if isinstance(given, list) and given else [given]
        radiance = [number(level, f"{where}: radiance") for level in levels]
        if not 0 <= min(radiance) <= max(radiance) <= 1000:
            raise InputError(f"{where}: radiance must be between 0 and 1000.")
        radiance *= 2 if len(radiance) == 1 else 1
        points = np.linspace(ends[0], ends[1], len(radiance))
        rows.append(np.column_stack([points[:-1], points[1:], radiance[:-1], radiance[1:]]))
    clutter = np.vstack([np.empty((0, 6)), *rows])
    if len(clutter) > MAX_SEGMENTS:
        raise InputError(f"{path} has {len(clutter)} pieces; the limit is {MAX_SEGMENTS}.")
    return clutter
