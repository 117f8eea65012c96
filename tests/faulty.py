"""A detector for worker processes, which records its loading and can die at its work."""

import os
from dataclasses import dataclass
from pathlib import Path

import spots


@dataclass
class Faulty:
    """A square image kills every process that takes it. A tall one kills the first."""

    folder: Path
    name = "spots"

    def __setstate__(self, state):
        vars(self).update(state)
        with (self.folder / "loads").open("a") as log:
            print(os.getpid(), file=log)

    def __call__(self, view):
        height, width = view.shape[:2]
        if height == width or (height > width and not (self.folder / "died").exists()):
            (self.folder / "died").touch()
            os._exit(1)
        return spots.find(view)
