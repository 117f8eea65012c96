"""The picture, with the numbered looks as well as the objects."""

from pathlib import Path

from foveal.outputs import picture
from foveal.outputs.subject import Subject


def write(subject: Subject, path: Path) -> None:
    picture.write(subject, path, looks=True)
