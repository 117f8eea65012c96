"""Hashes, by which images and results are known again."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

#: A larger image is known by its size, its time and this much of its start.
MOST_HASHED = 256 * 2**20
#: The hexadecimal digits of SHA-256 that are kept.
LENGTH = 32


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:LENGTH]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:LENGTH]


@dataclass(frozen=True)
class ImageId:
    """Tells apart images of one name.

    Attributes:
        content: a hash of its bytes; None if that is unknown, as in a result of foveal 0.1.0.
        path: a hash of its absolute path, if it has a file.
    """

    content: str | None = None
    path: str | None = None

    @classmethod
    def of_file(cls, path: Path) -> "ImageId":
        content = hashlib.sha256()
        with path.open("rb") as file:
            while file.tell() < MOST_HASHED and (block := file.read(2**20)):
                content.update(block)
            if (facts := os.fstat(file.fileno())).st_size > MOST_HASHED:
                content.update(f"{facts.st_size} {facts.st_mtime_ns}".encode())
        place = path.parent.resolve() / path.name
        return cls(content.hexdigest()[:LENGTH], digest(os.fsencode(place)))

    def same_content(self, other: "ImageId") -> bool:
        return self.content is not None and self.content == other.content

    def is_another(self, other: "ImageId") -> bool:
        """Whether they are known to be two images, and not one that was moved or retouched."""
        if None in (self.content, other.content) or self.same_content(other):
            return False
        return self.path is None or self.path != other.path
