"""ROS `map_server` maps, read as Nav2's `map_io` reads them, except that unknown stays unknown."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from foveal.errors import InputError
from foveal.search.checks import number, numbers, read_mapping

UNKNOWN, FREE, OCCUPIED = -1, 0, 100
MAX_PIXELS = 64_000_000
MODES = ("trinary", "scale", "raw")
UNKNOWN_GREY = 205  # what ROS's map savers write for unknown space in trinary mode
TRUTHS = {"true": 1, "yes": 1, "on": 1, "y": 1, "false": 0, "no": 0, "off": 0, "n": 0}


@dataclass(frozen=True, eq=False)
class OccupancyMap:
    """A `nav_msgs/OccupancyGrid`: row 0 is the lowest, and `origin` is its outer corner's pose."""

    occupancy: NDArray  # (rows, columns) int8: 0..100, or −1 for unknown
    resolution: float  # metres to a cell
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)  # x, y in metres, yaw in radians
    lethal: int = OCCUPIED  # the least occupancy that stops the robot and its sight

    @property
    def free(self) -> NDArray:
        return (self.occupancy >= FREE) & (self.occupancy < self.lethal)

    def to_grid(self, points: ArrayLike) -> NDArray:
        """From the map's frame to metres along the grid's columns and rows, shape (…, 2)."""
        return (np.asarray(points, dtype=float) - self.origin[:2]) @ self._rotation()

    def to_map(self, points: ArrayLike) -> NDArray:
        """The inverse of `to_grid`."""
        return np.asarray(points, dtype=float) @ self._rotation().T + self.origin[:2]

    def _rotation(self) -> NDArray:
        cos, sin = math.cos(self.origin[2]), math.sin(self.origin[2])
        return np.array([[cos, -sin], [sin, cos]])


def read_map(path: Path | str) -> OccupancyMap:
    """Read a map's YAML file and the image that it names."""
    path = Path(path).expanduser()
    content = read_mapping(path, "a map's YAML file")
    resolution, occupied, free = (
        number(content.get(key), f"{path}: {key}")
        for key in ("resolution", "occupied_thresh", "free_thresh")
    )
    x, y, yaw = numbers(content.get("origin"), 3, f"{path}: origin")
    negate = content.get("negate")
    negate = number(TRUTHS.get(str(negate).lower(), negate), f"{path}: negate")
    mode = str(content.get("mode", "trinary")).lower()
    if mode not in MODES:
        raise InputError(f"{path}: mode must be trinary, scale or raw, not {content['mode']!r}.")
    if not 1e-4 <= resolution <= 10:
        raise InputError(f"{path}: resolution is in metres to a pixel; it can't be {resolution:g}.")
    if not 0 <= free <= occupied <= 1:
        raise InputError(f"{path}: it must hold that 0 <= free_thresh <= occupied_thresh <= 1.")
    name = content.get("image")
    if not name or not isinstance(name, str):
        raise InputError(f"{path}: image is missing. It names the map's PGM or PNG file.")
    if not (path.parent / name).is_file():
        raise InputError(f"{path} names the image {path.parent / name}, which isn't there.")

    grey, alpha = read_grey(path.parent / name)
    table = _occupancies(mode, bool(negate), free, occupied)
    lossy = Path(name).suffix.lower() in (".jpg", ".jpeg", ".webp")
    unknown = _unknown_greys(mode, alpha is not None, lossy)
    table[(unknown[::-1] if negate else unknown) & (table != OCCUPIED)] = UNKNOWN
    occupancy = table[grey]
    if alpha is not None and mode != "raw":
        occupancy[alpha < 255] = UNKNOWN
    lethal = max(math.ceil(occupied * 100 - 1e-9), 1) if mode == "raw" else OCCUPIED
    return OccupancyMap(occupancy, resolution, (x, y, yaw), lethal)


def read_grey(path: Path) -> tuple[NDArray, NDArray | None]:
    """An image's 8-bit grey levels and its alpha, if it has any, with the bottom row first."""
    too_large = InputError(f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels.")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            if image.mode.startswith("I"):  # 16 bits, which Pillow would clip and not scale
                return np.rint(np.asarray(image)[::-1] / np.float32(257)).astype(np.uint8), None
            if not image.has_transparency_data:
                return np.asarray(image.convert("L"))[::-1], None
            grey, alpha = image.convert("LA").split()
            return np.asarray(grey)[::-1], np.asarray(alpha)[::-1]
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{path} can't be read as an image: {error}") from error


def _occupancies(mode: str, negate: bool, free: float, occupied: float) -> NDArray:
    """The occupancy of each of the 256 grey levels. Like Nav2's, the sums are in float32."""
    grey = np.arange(256)
    if mode == "raw":
        return np.where(grey <= OCCUPIED, grey, UNKNOWN).astype(np.int8)
    shade = grey.astype(np.float32) / np.float32(255)
    level = shade if negate else 1 - shade
    table = np.full(256, UNKNOWN, np.int8)
    if mode == "scale" and free < occupied:
        table[:] = np.floor(np.clip((level - free) / (occupied - free), 0, 1) * 100 + 0.5)
    table[level >= np.float32(occupied)] = OCCUPIED
    table[level <= np.float32(free)] = FREE
    return table


def _unknown_greys(mode: str, has_alpha: bool, lossy: bool) -> NDArray:
    """Which of the 256 grey levels stand for unknown space, whatever the thresholds say.

    Savers write fixed greys, but may write thresholds that don't match them: Nav2 Humble's
    `free_thresh: 0.25` makes its own 205 free. In scale mode it writes a transparent mid grey,
    of which a PGM keeps only the grey.
    """
    grey = np.arange(256)
    if mode == "raw":
        return np.zeros(256, bool)
    blur = 10 if lossy else 0
    darkest = UNKNOWN_GREY - (5 if mode == "trinary" else 0)  # editors round it to 204 or 200
    light = (darkest - blur <= grey) & (grey <= UNKNOWN_GREY + blur)
    middle = (127 - blur <= grey) & (grey <= 128 + blur)
    return light if mode == "scale" and has_alpha else light | middle
