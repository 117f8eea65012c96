"""A detector whose outputs are kept on disk, so that an experiment's second run takes seconds."""

import hashlib
import json
import sqlite3
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from foveal.core.detections import Detections, Detector
from foveal.storage.files import cache_folder

SETUP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS calls (pixels BLOB PRIMARY KEY, rows BLOB, classes TEXT);
CREATE TABLE IF NOT EXISTS shapes (pixels BLOB PRIMARY KEY, shapes TEXT)
"""
LOOK_UP = "SELECT rows, classes, shapes FROM calls LEFT JOIN shapes USING (pixels) WHERE pixels = ?"


class CachedDetector:
    """Stands in for `detector`, which it calls only on pixels that it has never been given.

    The detector's `name` keys the store, so it must change whenever the outputs would.
    Several processes may share one store.
    """

    def __init__(self, detector: Detector, folder: Path | None = None) -> None:
        self._detector = detector
        folder = folder or cache_folder() / "detections"
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{self.name}.sqlite"
        self._store = sqlite3.connect(path, timeout=600, isolation_level=None)
        # SQLite doesn't wait for another process that is changing the journal mode.
        with FileLock(path.with_suffix(".lock")):
            self._store.executescript(SETUP)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._detector, name)

    def __call__(self, pixels: np.ndarray) -> Detections:
        digest = hashlib.sha256(np.ascontiguousarray(pixels).data)
        digest.update(repr(pixels.shape).encode())
        key = digest.digest()
        if stored := self._store.execute(LOOK_UP, [key]).fetchone():
            names, exclusive = json.loads(stored[1])
            rows = np.frombuffer(stored[0], np.float32).reshape(-1, 4 + len(names))
            # A call that was stored without its shapes is made again.
            if stored[2] or not getattr(self._detector, "shaped", False):
                shapes = json.loads(stored[2] or "{}")
                return Detections(rows[:, :4], rows[:, 4:], names, exclusive, **shapes)
        found = self._detector(pixels)
        rows = np.hstack([found.xyxy, found.scores])
        entry = [key, rows.tobytes(), json.dumps([found.names, found.exclusive])]
        if found.shaped:
            self._store.execute(
                "INSERT OR REPLACE INTO shapes VALUES (?, ?)", [key, _shapes(found)]
            )
        self._store.execute("INSERT OR REPLACE INTO calls VALUES (?, ?, ?)", entry)
        return found


def _shapes(found: Detections) -> str:
    corners = None if found.corners is None else found.corners.tolist()
    masks = (
        None if found.polygons is None else [[x.tolist() for x in own] for own in found.polygons]
    )
    return json.dumps({"corners": corners, "polygons": masks})
