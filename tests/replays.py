"""Reads a replay page's data back, with none of foveal's code, and scripts a search for one."""

import base64
import io
import json
import re
import zlib

import numpy as np
from PIL import Image

from foveal.protocols import Choice


class Scripted:
    """A policy that makes these calls, each a gaze or a pack."""

    def __init__(self, *calls):
        self.calls = calls

    def choose(self, belief):
        return map(Choice, self.calls[belief.calls :])


def _block(page, name):
    return re.search(f'id="{name}">(.*?)</script>', page)[1]


def data_of(page):
    return json.loads(zlib.decompress(base64.b64decode(_block(page, "data"))))


def images_of(page):
    """With its pictures opened."""
    images = json.loads(_block(page, "images"))
    contents = (base64.b64decode(address.split(",")[1]) for address in images["pictures"])
    return images | {"pictures": [Image.open(io.BytesIO(content)) for content in contents]}


def frames_of(frames):
    cells = np.zeros(frames["rows"] * frames["columns"], int)
    for gaps, flips in frames["changes"]:
        cells[np.cumsum(gaps, dtype=int)] ^= np.array(flips, int)
        yield cells.reshape(frames["rows"], -1).copy()
