"""Reads a replay page's data back, with none of foveal's code."""

import base64
import io
import json
import re
import zlib

import numpy as np
from PIL import Image


def _block(page, name):
    return re.search(f'id="{name}">(.*?)</script>', page)[1]


def data_of(page):
    return json.loads(zlib.decompress(base64.b64decode(_block(page, "data"))))


def album_of(page):
    """With its pictures opened."""
    album = json.loads(_block(page, "album"))
    contents = (base64.b64decode(address.split(",")[1]) for address in album["pictures"])
    return album | {"pictures": [Image.open(io.BytesIO(content)) for content in contents]}


def frames_of(film):
    cells = np.zeros(film["rows"] * film["columns"], int)
    for gaps, flips in film["changes"]:
        cells[np.cumsum(gaps, dtype=int)] ^= np.array(flips, int)
        yield cells.reshape(film["rows"], -1).copy()
