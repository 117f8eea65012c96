"""TIFF and BigTIFF.

tifffile decodes most pages. libvips takes those whose colours need converting, strips that
are too large to decode whole, and what it is faster at: LZW and small tiles.
"""

import logging
import re
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffPage

from foveal.errors import InputError
from foveal.sources.layers import Layer, StackedLayer, through_palette
from foveal.sources.raster import (
    MOST_TILED,
    MOST_UNTILED,
    Bands,
    Raster,
    check_size,
    complex_numbers,
    damaged,
)
from foveal.sources.tiff_chunks import ChunkLayer
from foveal.sources.tiff_pages import Page, Pages

GDAL_METADATA, GDAL_NODATA, ORIENTATION = 42112, 42113, 274
ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
GREYS = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
RAW = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
#: The three of fax machines, and the first way of storing JPEG.
OLD_COMPRESSIONS = (2, 3, 4, 6)
#: libvips reads these row by row: none, LZW, JPEG, deflate and PackBits.
VIPS_COMPRESSIONS = (1, 5, 7, 8, 32946, 32773)
#: tifffile decodes a strip whole for any part of it.
MOST_STRIP_BYTES = 32 * 10**6
#: Under this side, Python's time for each tile outweighs its faster codecs.
SMALL_TILE = 256
_BAND_ITEM = re.compile(r'<Item name="(COLORINTERP|DESCRIPTION)" sample="(\d+)"[^>]*>([^<]*)<')

logging.getLogger("tifffile").addHandler(logging.NullHandler())


def read_raster(path: Path) -> Raster:
    try:
        with tifffile.TiffFile(path, _multifile=False) as file:
            return _raster(path, Pages(file))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, ArithmeticError, struct.error) as error:
        raise damaged(path) from error


def _raster(path: Path, pages: Pages) -> Raster:
    tags = pages.main.tags
    check_size(pages.main.size, MOST_TILED if tags.is_tiled else MOST_UNTILED, path)
    if tags.dtype is not None and tags.dtype.kind == "c":
        raise complex_numbers(path)
    if tags.photometric in RAW:
        raise InputError(f"{path} is a camera's raw file. Export it as a TIFF or JPEG.")
    layers, bands = _channels(path, pages) if len(pages.channels) > 1 else _page(path, pages)
    no_data = tags.tags.valueof(GDAL_NODATA)
    if no_data and _palette(tags) is None:
        bands = replace(bands, no_data=(float(no_data.replace(",", ".")),))
    elif not all(tags.databytecounts):  # the tiles that a sparse file leaves out
        bands = replace(bands, no_data=(0,))
    note = None
    if pages.passed_over:
        note = f"only its first image is searched, and it holds {pages.passed_over} more page(s)."
    return Raster(layers, bands, int(tags.tags.valueof(ORIENTATION, 1)), note)


def _channels(path: Path, pages: Pages) -> tuple[list[Layer], Bands]:
    """An image that has a page for each band."""
    by_level = zip(*map(pages.levels, pages.channels), strict=False)
    layers: list[Layer] = [StackedLayer([_stored(path, p) for p in level]) for level in by_level]
    count = len(pages.channels)
    bands = Bands(count, (0, 1, 2) if count in (3, 4) else None)
    return layers, bands.named(enumerate(pages.channel_names()))


def _page(path: Path, pages: Pages) -> tuple[list[Layer], Bands]:
    """An image that has all its bands in one page, and perhaps a mask in another."""
    tags, masks = pages.main.tags, pages.masks()
    masked = pages.main.size in masks
    levels = [page for page in pages.levels(pages.main) if page.size in masks or not masked]
    layers = [_stored(path, page) for page in levels]
    if (palette := _palette(tags)) is not None and isinstance(layers[0], ChunkLayer):
        layers = [through_palette(layer, palette) for layer in layers]
        bands = Bands.usual(palette.shape[1] + tags.samplesperpixel - 1)
    elif tags.photometric in (*GREYS, PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR):
        bands = _bands(tags)
    else:
        bands = Bands.usual(3 + len(tags.extrasamples))
    if masked:
        layers = [StackedLayer([x, ChunkLayer(path, masks[x.size].tags)]) for x in layers]
    return layers, replace(bands, masked=masked)


def _stored(path: Path, page: Page) -> Layer:
    tags = page.tags
    if not _needs_vips(tags):
        return ChunkLayer(path, tags)
    from foveal.sources.vips import VipsLayer

    if max(np.add(tags.dataoffsets, tags.databytecounts)) > tags.parent.filehandle.size:
        raise damaged(path)
    strict = tags.is_tiled and tags.compression not in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    return VipsLayer(path, "tiff", tags.is_tiled, strict, page=page.number, subifd=page.subifd)


def _needs_vips(tags: TiffPage) -> bool:
    ycbcr = tags.photometric == PHOTOMETRIC.YCBCR and tags.planarconfig == PLANARCONFIG.CONTIG
    jpeg = ycbcr and tags.compression == COMPRESSION.JPEG
    plain = tags.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
    if not (plain or jpeg or _palette(tags) is not None) or tags.compression in OLD_COMPRESSIONS:
        return True
    large = not tags.is_tiled and tags.nbytes / len(tags.dataoffsets) > MOST_STRIP_BYTES
    faster = tags.compression == COMPRESSION.LZW or 0 < tags.tilewidth < SMALL_TILE
    return (large or faster) and _suits_vips(tags)


def _suits_vips(tags: TiffPage) -> bool:
    planes = tags.planarconfig == PLANARCONFIG.SEPARATE and tags.samplesperpixel > 1
    usual = tags.samplesperpixel == (1 if tags.photometric in GREYS else 3) and not planes
    return (
        tags.compression in VIPS_COMPRESSIONS
        and (usual or tags.compression != COMPRESSION.JPEG)
        and tags.bitspersample in (8, 16, 32)
        and tags.photometric != PHOTOMETRIC.PALETTE
        and not (planes and tags.is_tiled)
        and max(tags.tilewidth, tags.tilelength) <= 2 * max(tags.imagewidth, tags.imagelength, 256)
        and all(tags.databytecounts)
    )


def _palette(tags: TiffPage) -> np.ndarray | None:
    """(N, 3 or 4) uint8 colours, or (N, 1) greys for samples of under 8 bits."""
    if tags.photometric in GREYS and tags.bitspersample < 8:
        greys = np.linspace(0, 255, 2**tags.bitspersample).round().astype(np.uint8)[:, None]
        return greys[::-1] if tags.photometric == PHOTOMETRIC.MINISWHITE else greys
    if tags.photometric != PHOTOMETRIC.PALETTE or tags.colormap is None:
        return None
    colours: np.ndarray = tags.colormap.T
    colours = colours >> 8 if colours.max() > 255 else colours
    if GDAL_NODATA in tags.tags and tags.samplesperpixel == 1:
        colours = np.column_stack([colours, 255 * (np.arange(len(colours)) != tags.nodata)])
    return colours.astype(np.uint8)


def _bands(tags: TiffPage) -> Bands:
    """By GDAL's colour tags, then its band descriptions, then TIFF's own tags."""
    count = tags.samplesperpixel
    extras = enumerate(tags.extrasamples, count - len(tags.extrasamples))
    alpha = tuple(band for band, kind in extras if kind in ALPHAS)
    colour = Bands.usual(count).colour if tags.photometric in GREYS or count < 3 else (0, 1, 2)
    items = sorted(_BAND_ITEM.findall(tags.tags.valueof(GDAL_METADATA, "")))
    return Bands(count, colour, alpha).named((int(band), name) for _, band, name in items)
