"""The omnidirectional camera (Eq. 4–5), rendered exactly.

The circle of directions is cut at every segment end, crossing and pixel edge, so that each
piece shows one segment in one pixel. A line that doesn't pass through the eye is held as the
vector n for which n · d is the inverse depth along the unit direction d: the nearer of two
lines is then the sign of (n₁ − n₂) · d. Pixel i is centred on the bearing 2πi / m.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foveal.search.compiled import kernel

TURN = 2 * math.pi


class Views(NamedTuple):
    """What V viewpoints would show of each of S shapes, were it added to the clutter.

    Shape s, from viewpoint v, owns the entries starts[v, s : s + 2]. With radiance ρ it changes
    the pixel of each entry by δ = ρ · covered − hidden.
    """

    background: NDArray  # (V, m) the image of the clutter alone
    starts: NDArray  # (V, S + 1) uint32
    pixel: NDArray  # (E,) uint16
    covered: NDArray  # (E,) float32, the share of the pixel that the shape fills
    hidden: NDArray  # (E,) float32, the clutter's light that it blocks


class Camera:
    """An m-pixel camera among `clutter`: (C, 6) rows of x₀, y₀, x₁, y₁ and both ends' radiance."""

    def __init__(self, clutter: NDArray, pixels: int) -> None:
        self.clutter = np.ascontiguousarray(clutter, dtype=float).reshape(-1, 6)
        self.pixels = pixels
        self._corners = np.vstack([self.clutter[:, :4].reshape(-1, 2), _crossings(self.clutter)])

    def views(self, points: NDArray, shapes: NDArray) -> Views:
        """Render `shapes`, (S, 4) rows of x₀, y₀, x₁, y₁, from each of `points`, (V, 2)."""
        points = np.ascontiguousarray(points, dtype=float).reshape(-1, 2)
        shapes = np.ascontiguousarray(shapes, dtype=float)
        room = (2 * len(points) + self.pixels) * len(shapes) + self.pixels
        while True:
            views = Views(
                np.zeros((len(points), self.pixels)),
                np.empty((len(points), len(shapes) + 1), np.uint32),
                np.empty(room, np.uint16),
                np.empty(room, np.float32),
                np.empty(room, np.float32),
            )
            if _render(self.clutter, self._corners, points, shapes, views):
                return views
            room *= 2


def _crossings(segments: NDArray) -> NDArray:
    """The points where two segments cross, shape (X, 2)."""
    start = segments[:, 0] + 1j * segments[:, 1]
    along = segments[:, 2] + 1j * segments[:, 3] - start
    with np.errstate(divide="ignore", invalid="ignore"):
        share = ((start - start[:, None]).conj() * along).imag / (
            along[:, None].conj() * along
        ).imag
    inside = (share > 0) & (share < 1)
    first, second = np.nonzero(np.triu(inside & inside.T))
    points = start[first] + share[first, second] * along[first]
    return np.column_stack([points.real, points.imag])


@kernel
def _bearing(x: float, y: float, half_pixel: float) -> float:
    """The angle of (x, y) from the first pixel's edge, in [0, 2π), within 1e-11.

    A series with no branch, because a loop over it vectorises and one over atan2 doesn't.
    """
    low, high = min(abs(x), abs(y)), max(abs(x), abs(y), 1e-300)
    steep = low > 0.4142 * high
    t = (low - high if steep else low) / (low + high if steep else high)
    series = 0.0
    for k in range(12):
        series = 1 / (23 - 2 * k) - t * t * series
    angle = t * series + (math.pi / 4 if steep else 0.0)
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    angle = math.pi - angle if x < 0 else angle
    angle = (-angle if y < 0 else angle) + half_pixel
    return angle + TURN if angle < 0 else angle


@kernel
def _bearings(flat: NDArray, x: float, y: float, half_pixel: float) -> NDArray:
    """The bearing from (x, y) of each point in x₀, y₀, x₁, y₁, …"""
    out = np.empty(len(flat) // 2)
    for i in range(len(out)):
        out[i] = _bearing(flat[2 * i] - x, flat[2 * i + 1] - y, half_pixel)
    return out


# The columns of a profile, which has a row for each piece and a last one to close the circle.
EDGE, COS, SIN, NX, NY, FOOT, SLOPE, PIXEL = range(8)


@kernel
def _profile(clutter: NDArray, corners: NDArray, x: float, y: float, pixels: int) -> NDArray:
    """The pieces of the circle as seen from (x, y), each with the nearest segment's line."""
    width = TURN / pixels
    bearings = _bearings(corners.reshape(-1), x, y, width / 2)
    cuts = np.empty(len(bearings) + pixels + 1)
    for i in range(len(cuts)):  # insertion sort, with the pixel edges already in order
        cut = i * width if i <= pixels else bearings[i - pixels - 1]
        j = i
        while j > 0 and cuts[j - 1] > cut:
            cuts[j] = cuts[j - 1]
            j -= 1
        cuts[j] = cut

    count = len(cuts) - 1
    middle, nearest, owner = np.empty((3, count)), np.zeros(count), np.full(count, -1)
    for i in range(count):
        middle[0, i] = (cuts[i] + cuts[i + 1]) / 2
        middle[1, i] = math.cos(middle[0, i] - width / 2)
        middle[2, i] = math.sin(middle[0, i] - width / 2)
    lines = np.zeros((len(clutter), 4))
    for k in range(len(clutter)):
        ax, ay, bx, by = clutter[k, 0] - x, clutter[k, 1] - y, clutter[k, 2] - x, clutter[k, 3] - y
        area = ax * by - ay * bx
        if abs(area) < 1e-13:
            continue
        nx, ny = (by - ay) / area, (ax - bx) / area
        # Radiance is foot + slope · tan(angle from the normal).
        gradient = (clutter[k, 5] - clutter[k, 4]) / ((bx - ax) ** 2 + (by - ay) ** 2)
        lines[k, 0], lines[k, 1], lines[k, 3] = nx, ny, gradient * area
        lines[k, 2] = clutter[k, 4] - gradient * (ax * (bx - ax) + ay * (by - ay))
        begin, end = bearings[2 * k + (area < 0)], bearings[2 * k + (area > 0)]
        for i in range(count):
            within = (middle[0, i] > begin) ^ (middle[0, i] > end) ^ (begin > end)
            closeness = nx * middle[1, i] + ny * middle[2, i]
            if within & (closeness > nearest[i]):
                nearest[i], owner[i] = closeness, k

    profile = np.zeros((count + 1, 8))
    size, last_owner, last_pixel = 0, -2, -1
    for i in range(count):
        pixel = min(int(middle[0, i] / width), pixels - 1)
        if cuts[i + 1] - cuts[i] > 1e-12 and (owner[i] != last_owner or pixel != last_pixel):
            last_owner, last_pixel = owner[i], pixel
            profile[size, EDGE], profile[size, PIXEL] = cuts[i], pixel
            for column in range(4 if last_owner >= 0 else 0):
                profile[size, NX + column] = lines[last_owner, column]
            size += 1
    profile[0, EDGE], profile[size, EDGE] = 0.0, TURN
    for i in range(size + 1):
        profile[i, COS] = math.cos(profile[i, EDGE] - width / 2)
        profile[i, SIN] = math.sin(profile[i, EDGE] - width / 2)
    return profile[: size + 1]


@kernel
def _shading(nx: float, ny: float, begin: float, end: float) -> float:
    """∫ tan(θ − φ) dθ from `begin` to `end`, for a line whose normal has the angle φ."""
    near = nx * math.cos(begin) + ny * math.sin(begin)
    far = nx * math.cos(end) + ny * math.sin(end)
    return math.log(max(near, 1e-12) / max(far, 1e-12))


@kernel
def _render(
    clutter: NDArray, corners: NDArray, points: NDArray, shapes: NDArray, views: Views
) -> bool:
    """Fill `views`; False if its entries run out of room."""
    background, starts, pixel, covered, hidden = views
    pixels = background.shape[1]
    half, scale = math.pi / pixels, pixels / TURN
    first_piece = np.zeros(pixels + 1, np.int64)
    size = 0
    for v in range(len(points)):
        x, y = points[v, 0], points[v, 1]
        profile = _profile(clutter, corners, x, y, pixels)
        for i in range(len(profile) - 2, -1, -1):
            begin, end = profile[i, EDGE], profile[i + 1, EDGE]
            light = profile[i, FOOT] * (end - begin)
            if profile[i, SLOPE] != 0:
                light += profile[i, SLOPE] * _shading(
                    profile[i, NX], profile[i, NY], begin - half, end - half
                )
            background[v, int(profile[i, PIXEL])] += light * scale
            first_piece[int(profile[i, PIXEL])] = i

        bearings = _bearings(shapes.reshape(-1), x, y, half)
        for s in range(len(shapes)):
            starts[v, s] = size
            if size + pixels > len(pixel):
                return False
            ax, ay, bx, by = shapes[s, 0] - x, shapes[s, 1] - y, shapes[s, 2] - x, shapes[s, 3] - y
            area = ax * by - ay * bx
            if abs(area) < 1e-9:  # edge-on
                continue
            nx, ny = (by - ay) / area, (ax - bx) / area
            if area < 0:
                ax, ay, bx, by = bx, by, ax, ay
            begin, stop = bearings[2 * s + (area < 0)], bearings[2 * s + (area > 0)]
            stop += TURN if stop < begin else 0.0
            i = first_piece[min(int(begin * scale), pixels - 1)]
            while i < len(profile) - 2 and profile[i + 1, EDGE] <= begin:
                i += 1
            while True:
                last = stop <= profile[i + 1, EDGE]
                end = stop if last else profile[i + 1, EDGE]
                ex, ey = (bx, by) if last else (profile[i + 1, COS], profile[i + 1, SIN])
                dx, dy = nx - profile[i, NX], ny - profile[i, NY]
                leads_first, leads_last = dx * ax + dy * ay > 1e-9, dx * ex + dy * ey > 1e-9
                if leads_first or leads_last:
                    low, high = begin, end
                    if not leads_last:  # the shape passes through the clutter's line
                        high = _crossing(-dy, dx, half, begin, end)
                    elif not leads_first:
                        low = _crossing(dy, -dx, half, begin, end)
                    light = profile[i, FOOT] * (high - low)
                    if profile[i, SLOPE] != 0:
                        light += profile[i, SLOPE] * _shading(
                            profile[i, NX], profile[i, NY], low - half, high - half
                        )
                    if size == starts[v, s] or pixel[size - 1] != profile[i, PIXEL]:
                        pixel[size], covered[size], hidden[size] = profile[i, PIXEL], 0, 0
                        size += 1
                    covered[size - 1] += (high - low) * scale
                    hidden[size - 1] += light * scale
                if last:
                    break
                begin, ax, ay, i = end, ex, ey, i + 1
                if i == len(profile) - 1:
                    begin, stop, i = 0.0, stop - TURN, 0
        starts[v, len(shapes)] = size
    return True


@kernel
def _crossing(x: float, y: float, half_pixel: float, begin: float, end: float) -> float:
    """The bearing of (x, y), held within begin..end against rounding."""
    middle = (begin + end) / 2
    angle = middle + (_bearing(x, y, half_pixel) - middle + math.pi) % TURN - math.pi
    return min(max(angle, begin), end)
