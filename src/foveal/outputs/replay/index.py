"""A folder's index: a row for each image, which links to its replay."""

import os
import re
from collections import Counter
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from foveal.errors import InputError
from foveal.outputs import FORMATS
from foveal.outputs.replay import document, figures
from foveal.outputs.subject import Collection, Subject

#: An index of more images than this has no thumbnails.
MOST_THUMBNAILS = 2000
#: A page's thumbnail is its icon, and lies within this many bytes of its start.
ICON = re.compile(rb'<link rel="icon" href="(data:image/jpeg;base64,[A-Za-z0-9+/=]+)">')
HEAD = 40_000


def link_from(image: str) -> str:
    """The index's address, from an image's page."""
    return "../" * len(PurePath(image).parent.parts) + str(FORMATS["html"].together)


def write_all(collection: Collection, path: Path) -> None:
    if path.stem in collection.sources:
        raise InputError(f"{path} is the page of the image {path.stem!r}, so there is no index.")
    pictured = len(collection.sources) <= MOST_THUMBNAILS
    rows = [_row(subject, path.parent, pictured) for subject in collection]
    totals: Counter[str] = Counter()
    for row in rows:
        totals.update(dict(row["counts"]))
    missed = [row["missed"] for row in rows]
    page = document.render(
        "index",
        ("dom", "index"),
        rows=rows,
        counts=totals.most_common(),
        any_missed=any(figure is not None for figure in missed),
        missed=None if None in missed else sum(figure.expected for figure in missed),
    )
    with collection.writing(path, FORMATS["html"].opening) as scratch:
        document.save(page, scratch)


def _row(subject: Subject, folder: Path, pictured: bool) -> dict[str, Any]:
    run, name = subject.run, f"{subject.image}.html"
    icon = None
    if (folder / name).is_file():
        with (folder / name).open("rb") as file:
            icon = ICON.search(file.read(HEAD))
    return {
        "name": subject.image,
        "link": icon and quote(os.fsencode(name)),
        "thumbnail": icon[1].decode() if icon and pictured else None,
        "count": len(run.objects),
        "counts": Counter(run.objects.labels).most_common(),
        "missed": figures.missed(run),
        "exactly_missed": run.expected_missed,
        "calls": run.detector_calls,
        "sharp": figures.sharp(run.seen_sharply),
    }
