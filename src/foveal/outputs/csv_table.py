"""A table for spreadsheets, with a row for each object."""

import csv
from pathlib import Path

from foveal.outputs import FORMATS
from foveal.outputs.subject import Collection

COLUMNS = ("object", "image", "label", "confidence", "x0", "y0", "x1", "y1")
#: Further columns, in degrees, of a table that has a panorama or a camera in it.
ANGLES = ("yaw", "pitch", "angular_width", "angular_height")
#: A cell that begins with one of these would be run as a formula.
FORMULA = tuple("=+-@＝＋－＠")


def write_all(collection: Collection, path: Path) -> None:
    with (
        collection.writing(path, FORMATS["csv"].opening) as scratch,
        # Excel reads accents rightly only after a byte-order mark.
        scratch.open("w", newline="", encoding="utf-8-sig", errors="backslashreplace") as file,
    ):
        table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        angular = ANGLES * any("panorama" in subject.run.method for subject in collection)
        table.writerow(COLUMNS + angular)
        for subject in collection:
            rows = zip(subject.rows(), subject.angles(), strict=True)
            for number, ((label, confidence, box), angles) in enumerate(rows):
                names = _text(subject.image), _text(label)
                blanks = [""] * (len(angular) - len(angles))
                table.writerow([number, *names, confidence, *box, *angles, *blanks])


def _text(cell: str) -> str:
    risky = cell.lstrip().startswith(FORMULA) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if risky else cell
