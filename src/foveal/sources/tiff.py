"""TIFF and BigTIFF: which pages are the image, its pyramid and its masks, and what its bands are.

tifffile reads the tags, and libvips the pixels of most files. GDAL is the last resort.
"""

import logging
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import tifffile

from foveal.core.record import Size
from foveal.errors import InputError
from foveal.sources import tiff_chunks
from foveal.sources.raster import (
    MOST_TILED,
    MOST_UNTILED,
    Bands,
    Layer,
    Raster,
    check_size,
    damaged,
)
from foveal.sources.tiff_chunks import ChunkLayer, MaskedLayer
from foveal.sources.vips import VipsLayer

GDAL_METADATA, GDAL_NODATA, ORIENTATION = 42112, 42113, 274
RGB, PALETTE, YCBCR = 2, 3, 6
ALPHAS, JPEG = (1, 2), (6, 7)
#: The compressions that libvips's wheels read: none, fax, LZW, JPEG, deflate, PackBits and WebP.
VIPS_COMPRESSIONS = frozenset({1, 2, 3, 4, 5, 6, 7, 8, 32773, 32946, 50001})
#: Smaller levels of a pyramid are no use, and libvips refuses those much smaller than a tile.
SMALLEST_LEVEL = 512
_BAND_ITEM = re.compile(r'<Item name="(COLORINTERP|DESCRIPTION)" sample="(\d+)"[^>]*>([^<]*)<')

logging.getLogger("tifffile").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class _Page:
    """`place` is how libvips finds it."""

    tags: tifffile.TiffPage
    place: dict[str, int]

    @property
    def size(self) -> Size:
        return self.tags.imagewidth, self.tags.imagelength


def read_raster(path: Path) -> Raster:
    try:
        with tifffile.TiffFile(path) as file:
            return _raster(path, file)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, ArithmeticError, struct.error) as error:
        raise damaged(path) from error


def _raster(path: Path, file: tifffile.TiffFile) -> Raster:
    main, *others = pages = list(_pages(file))
    check_size(main.size, MOST_TILED if main.tags.is_tiled else MOST_UNTILED, path)
    for page in pages:
        ends = np.add(page.tags.dataoffsets, page.tags.databytecounts, dtype=np.int64)
        if ends.max() > file.filehandle.size:
            raise damaged(path)
    if main.tags.dtype is not None and main.tags.dtype.kind == "c":
        raise InputError(f"{path} holds complex numbers. Save their magnitude as an image.")
    orientation = int(main.tags.tags.valueof(ORIENTATION, 1))
    masks = {page.size: page for page in others if page.tags.is_mask}
    levels = [main, *sorted((p for p in others if _is_level(p, main)), key=lambda p: -p.size[0])]
    if not all(_suits_vips(page) or tiff_chunks.suits(page.tags) for page in levels):
        from foveal.sources import gdal

        layers, masked = gdal.read_layers(path, main.tags.is_tiled)
        return Raster(layers, _bands(main.tags, main.tags.samplesperpixel, masked), orientation)
    masked = main.size in masks
    first, *_ = layers = [_layer(path, page) for page in levels if page.size in masks or not masked]
    if masked:
        layers = [MaskedLayer(x, ChunkLayer(path, masks[x.size].tags)) for x in layers]
    if isinstance(first, VipsLayer) and (first.converted or main.tags.photometric == PALETTE):
        bands = Bands.usual(first.image.bands)
        bands = replace(bands, alpha=bands.alpha + (bands.count,) * masked)
    else:
        bands = _bands(main.tags, main.tags.samplesperpixel, masked)
    return Raster(layers, bands, orientation)


def _layer(path: Path, page: _Page) -> Layer:
    if _suits_vips(page):
        strict = page.tags.is_tiled and page.tags.compression not in JPEG
        return VipsLayer(path, "tiff", page.tags.is_tiled, strict, **page.place)
    return ChunkLayer(path, page.tags)


def _pages(file: tifffile.TiffFile) -> Iterator[_Page]:
    """The first whole image, then what belongs to it."""
    pages = ((number, page.aspage()) for number, page in enumerate(file.pages))
    number, main = next((p for p in pages if not p[1].is_reduced), (0, file.pages.first))
    yield _Page(main, {"page": number})
    for index, page in enumerate(main.pages or ()):
        yield _Page(page.aspage(), {"page": number, "subifd": index})
    for number, page in pages:
        if not (page.is_reduced or page.is_mask or file.is_svs):
            return
        yield _Page(page, {"page": number})


def _is_level(page: _Page, main: _Page) -> bool:
    """A slide's label is a reduced page too, but of another shape."""
    (width, height), (full_width, full_height) = page.size, main.size
    alike = all(
        getattr(page.tags, tag) == getattr(main.tags, tag) for tag in ("samplesperpixel", "dtype")
    )
    misfit = abs(width * full_height - height * full_width) / (full_width + full_height)
    usable = page.tags.is_tiled and not page.tags.is_mask and max(page.size) >= SMALLEST_LEVEL
    return usable and alike and width < full_width and misfit <= 1


def _suits_vips(page: _Page) -> bool:
    tags = page.tags
    planes = tags.planarconfig == 2 and tags.samplesperpixel > 1
    packed = tags.bitspersample in (1, 2, 4) and tags.samplesperpixel == 1 and not tags.is_tiled
    return (
        tags.compression in VIPS_COMPRESSIONS
        and (packed or tags.bitspersample in (8, 16, 32))
        and not (planes and tags.is_tiled)
        and max(tags.tilewidth, tags.tilelength) <= 2 * max(*page.size, 256)
        and all(tags.databytecounts)  # a sparse file leaves out its empty tiles
    )


def _bands(page: tifffile.TiffPage, count: int, masked: bool) -> Bands:
    """By GDAL's colour tags, then its band descriptions, then TIFF's own tags."""
    roles: dict[str, int] = {}
    for _, band, role in sorted(_BAND_ITEM.findall(page.tags.valueof(GDAL_METADATA, ""))):
        if int(band) < count:
            roles.setdefault(role.strip().lower(), int(band))
    extras = enumerate(page.extrasamples, count - len(page.extrasamples))
    alpha = {band for band, kind in extras if kind in ALPHAS} | {roles.get("alpha")}
    colour: tuple[int, ...] | None
    if roles.keys() >= {"red", "green", "blue"}:
        colour = roles["red"], roles["green"], roles["blue"]
    elif page.photometric in (RGB, YCBCR) and count >= 3:
        colour = 0, 1, 2
    else:
        colour = Bands.usual(count).colour
    no_data = page.tags.valueof(GDAL_NODATA)
    transparent = [band for band in range(count) if band in alpha and band not in (colour or ())]
    return Bands(
        count,
        colour,
        (*transparent, *[count] * masked),
        float(no_data.replace(",", ".")) if no_data else None,
    )
