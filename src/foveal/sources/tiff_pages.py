"""Which pages of a TIFF are its image, and that image's channels, pyramid and masks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC, TiffFile, TiffPage

from foveal.geometry.boxes import Size

#: Smaller levels of a pyramid are no use, and libvips refuses those much smaller than a tile.
SMALLEST_LEVEL = 512
_OME_CHANNEL = re.compile(r"<(?:\w+:)?Channel\b([^>]*)>")
_NAME = re.compile(r'\bName="([^"]*)"')


@dataclass(frozen=True, eq=False)
class Page:
    """The page with this number, or one of its sub-images."""

    tags: TiffPage
    number: int
    subifd: int = -1

    @property
    def size(self) -> Size:
        return self.tags.imagewidth, self.tags.imagelength

    def is_like(self, other: "Page") -> bool:
        """Whether they hold the same kind of pixel."""
        ours, theirs = self.tags, other.tags
        same = ours.samplesperpixel == theirs.samplesperpixel and ours.dtype == theirs.dtype
        return same and ours.is_mask == theirs.is_mask


class Pages:
    """
    Attributes:
        main: the largest, since a label, a thumbnail or a preview may come before it.
        channels: the page of each band; only `main` if that holds all the bands.
    """

    def __init__(self, file: TiffFile) -> None:
        self._file, self._all = file, list(_every_page(file))
        images = [page for page in self._all if not page.tags.is_mask] or self._all
        self.main = main = max(images, key=lambda page: page.size[0] * page.size[1])
        self._peers = [page for page in images if page.size == main.size]
        self.channels = self._channels()

    @property
    def passed_over(self) -> int:
        """The further images of the same size, such as a film's frames."""
        return len(self._peers) - len(self.channels)

    def levels(self, page: Page) -> list[Page]:
        """A channel, then its smaller copies."""
        levels = [other for other in self._attached(page) if _is_level(other, page)]
        return [page, *sorted(levels, key=lambda level: -level.size[0])]

    def masks(self) -> dict[Size, Page]:
        return {page.size: page for page in self._attached(self.main) if page.tags.is_mask}

    def channel_names(self) -> list[str]:
        if self._file.is_ome:
            channels = _OME_CHANNEL.findall(self._file.ome_metadata or "")
            return ["".join(_NAME.findall(channel)) for channel in channels]
        labels = (self._file.imagej_metadata or {}).get("Labels")
        names = labels or [page.tags.tags.valueof("PageName", "") for page in self.channels]
        return [str(name) for name in names]

    def _attached(self, page: Page) -> Iterator[Page]:
        """Its sub-images, and the masks and reduced pages that follow it if it stands alone."""
        for other in self._all[self._all.index(page) + 1 :]:
            tags = other.tags
            follows = len(self.channels) == 1 and (tags.is_reduced or tags.is_mask)
            if not (other.number == page.number or follows or self._file.is_svs):
                return
            yield other

    def _channels(self) -> list[Page]:
        """Grey pages of one size are bands, unless they are a document's, or steps in z or time."""
        main, tags = self.main, self.main.tags
        alike = {page.tags.offset: page for page in self._peers if page.is_like(main)}
        if len(alike) == 1 or tags.samplesperpixel > 1 or tags.bitspersample < 8:
            return [main]
        if (series := self._series()) is not None:
            axes = series.axes[:-2]
            numbers = np.arange(len(series)).reshape(series.shape[:-2])
            first_plane = numbers[tuple(slice(None) if axis == "C" else 0 for axis in axes)]
            pages = [series[number] for number in np.ravel(first_plane).tolist()]
            return [alike[page.offset] for page in pages if page is not None]
        if tags.is_multipage or tags.photometric == PHOTOMETRIC.PALETTE:
            return [main]
        return list(alike.values())

    def _series(self) -> tifffile.TiffPageSeries | None:
        """The main page's stack, if OME's, ImageJ's or other metadata names its axes."""
        for series in self._file.series:
            if series.keyframe.offset == self.main.tags.offset and set(series.axes) & set("CZT"):
                return series
        return None


def _every_page(file: TiffFile) -> Iterator[Page]:
    for number, frame in enumerate(file.pages):
        yield Page(page := frame.aspage(), number)
        for index, part in enumerate(page.pages or ()):
            yield Page(part.aspage(), number, index)


def _is_level(page: Page, main: Page) -> bool:
    """A slide's label is a reduced page too, but of another shape."""
    (width, height), (full_width, full_height) = page.size, main.size
    misfit = abs(width * full_height - height * full_width) / (full_width + full_height)
    usable = page.tags.is_tiled and max(page.size) >= SMALLEST_LEVEL
    return usable and page.is_like(main) and width < full_width and misfit <= 1
