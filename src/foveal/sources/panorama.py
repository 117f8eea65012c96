"""Whether an image is a panorama, and which part of the sphere it shows."""

import math
import os
import re
from pathlib import Path

from foveal.errors import InputError, UsageError
from foveal.geometry.boxes import Size
from foveal.geometry.sphere import WHOLE, Bounds, Placement, mismatch
from foveal.sources.file import BY_GDAL, BY_PILLOW, checked_kind

#: The degrees that the longer side of a flat image covers for a simulated camera.
FLAT_SPAN = 90.0
#: A field of Google's Photo Sphere metadata, written as an attribute or as an element.
FIELD = re.compile(rb"""GPano:(\w+)(?:\s*=\s*["']|(?:\s[^<>]*)?>)\s*([^"'<\s]+)""")
CROP = (
    *("FullPanoWidthPixels", "CroppedAreaLeftPixels", "CroppedAreaImageWidthPixels"),
    *("FullPanoHeightPixels", "CroppedAreaTopPixels", "CroppedAreaImageHeightPixels"),
)
POSE = ("PosePitchDegrees", "PoseRollDegrees")
NUMBER = re.compile(r"[-+]?(\d{1,3}\.?\d*|\.\d+)(e-\d+|e\+?0*[012])?")


def check_span(span: float | None) -> None:
    if span is not None and not (isinstance(span, int | float) and 1 <= span <= 360):
        raise UsageError(f"span is the degrees across the image, 1 to 360, not {span!r}.")


def place(
    origin: object, size: Size, name: str, wanted: bool | None, span: float | None = None
) -> Placement | None:
    """Where an image lies on the sphere; None if it is flat.

    Args:
        origin: its file or PIL image, whose metadata is read, or anything else.
        wanted: whether the user says that it is a panorama. None leaves it to the metadata.
        span: the degrees that its width covers, if the user says so.
    """
    if span is not None:
        bounds = strip(size, span)
        if bounds[3] > 90.9:
            raise InputError(f"{name} can't span {span:g}°: it would be {2 * bounds[3]:.0f}° high.")
        return (*bounds[:2], max(bounds[2], -90), min(bounds[3], 90))
    if wanted is False:
        return None
    fields = {k.decode(): v.decode("latin-1").lower() for k, v in FIELD.findall(_xmp(origin))}
    projection = fields.get("ProjectionType")
    fault: str | None = f"its metadata gives its projection as {projection}, not equirectangular."
    if projection in (None, "equirectangular"):
        # Editors keep the metadata of what they have cropped, so it must fit the pixels.
        bounds = _cropped(fields) or WHOLE
        fault = mismatch(size, bounds)
        if wanted and fault and not mismatch(size, WHOLE):
            return *WHOLE, *_tilt(fields)
        shown = projection and fields.get("UsePanoramaViewer") != "false"
        if not fault and (wanted or shown):
            return *bounds, *_tilt(fields)
    if wanted:
        raise InputError(
            f"{name} can't be a panorama: {fault} If it is a strip of one, give its --span."
        )
    return None


def strip(size: Size, span: float | None = None) -> Bounds:
    """An image centred on the horizon, with this many degrees across it."""
    across = span or FLAT_SPAN * size[0] / max(size)
    return -across / 2, across / 2, -across / 2 * size[1] / size[0], across / 2 * size[1] / size[0]


def _cropped(fields: dict[str, str]) -> Bounds | None:
    try:
        full_width, left, width, full_height, top, height = (float(fields[key]) for key in CROP)
        start, high = 360 * left / full_width - 180, 90 - 180 * top / full_height
        end, low = start + 360 * min(width / full_width, 1), high - 180 * height / full_height
    except (KeyError, ValueError, ZeroDivisionError):
        return None
    sound = math.isfinite(start) and start < end and -90.5 < low < high < 90.5
    return (start, end, max(low, -90), min(high, 90)) if sound else None


def _tilt(fields: dict[str, str]) -> tuple[float, ...]:
    """The camera's pitch and roll; nothing if it was level. A value that is no number is 0."""
    angles = [fields.get(key, "").replace(",", ".") for key in POSE]
    tilt = tuple(float(angle) if NUMBER.fullmatch(angle) else 0.0 for angle in angles)
    return tilt if any(tilt) else ()


def _xmp(origin: object) -> bytes:
    if not isinstance(origin, str | os.PathLike):
        packet = getattr(origin, "info", {}).get("xmp") or b""
        return packet.encode() if isinstance(packet, str) else bytes(packet)
    path = Path(origin)
    if (kind := checked_kind(path)) in BY_PILLOW:
        from foveal.sources import pillow

        with pillow.opened(path, kind) as image:
            return _xmp(image)
    if kind == "tiff":
        import tifffile

        with tifffile.TiffFile(path) as file:
            packet = file.pages.first.tags.valueof("XMP") or b""
        return packet.encode() if isinstance(packet, str) else bytes(packet)
    if kind in BY_GDAL:
        return b""
    from foveal.sources.vips import VipsLayer

    return bytes(VipsLayer(path, kind).get("xmp-data", b""))
