"""The layout of the JSON result, which every stored one is checked against.

A new key needs a default here, so that earlier results still open. It is left out of a file while
it has that value. Keys that aren't listed are ignored.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct

from foveal.core.camera import Camera
from foveal.storage.digests import ImageId

FORMAT = 1

#: The limits also shut out NaN and infinity.
Number = Annotated[float, Meta(ge=-1e12, le=1e12)]
Amount = Annotated[float, Meta(ge=0, le=1e12)]
Share = Annotated[float, Meta(ge=0, le=1)]
Index = Annotated[int, Meta(ge=0)]
Length = Annotated[int, Meta(ge=1)]
Side = Annotated[int, Meta(ge=32)]
Box = tuple[Number, Number, Number, Number]
Point = tuple[Number, Number]
Corners = tuple[Point, Point, Point, Point]
Outline = list[Annotated[list[Point], Meta(min_length=3)]]


class Entry(Struct, kw_only=True, omit_defaults=True):
    """The settings that all parts of the file share."""


class StoredObject(Entry, kw_only=True):
    """One that is added by hand needs only its box, label and confidence."""

    xyxy: Box
    yaw: Number | None = None
    pitch: Number | None = None
    angular_size: tuple[Number, Number] | None = None
    label: str
    confidence: Share
    distribution: dict[str, Share] | None = None
    looks: list[Index] | None = None
    corners: Corners | None = None
    polygons: Outline | None = None

    def __post_init__(self) -> None:
        x0, y0, x1, y1 = self.xyxy
        if x1 < x0 or y1 < y0:
            raise ValueError("`xyxy` must be left, top, right, bottom")


class StoredDetections(Entry, kw_only=True):
    """
    Attributes:
        classes: an index of the result's `detector_classes`.
        scores: for each box, pairs of a class's index and its score.
        corners, polygons: for each box, if the detector gave them.
    """

    classes: Index
    exclusive: bool
    partial: bool
    xyxy: list[Box]
    scores: list[list[tuple[Index, Share]]]
    corners: list[Corners] | None = None
    polygons: list[Outline] | None = None

    def __post_init__(self) -> None:
        if any(x is not None and len(x) != len(self.xyxy) for x in (self.corners, self.polygons)):
            raise ValueError("`corners` and `polygons` need an entry for each box")
        if len(self.xyxy) != len(self.scores):
            raise ValueError("`xyxy` and `scores` must be of one length")


class StoredLook(Entry, kw_only=True):
    """With no `call`, it had one to itself."""

    call: Index | None = None
    window: tuple[int, int, int, int] | None = None
    view_size: tuple[Length, Length]
    fixation: tuple[Number, Number] | None = None
    yaw: Number | None = None
    pitch: Number | None = None
    fov: Number | None = None
    detections: StoredDetections

    def __post_init__(self) -> None:
        if self.window is None and None in (self.yaw, self.pitch, self.fov):
            raise ValueError("a look needs a `window`, or `yaw`, `pitch` and `fov`")


class Header(Entry, kw_only=True):
    """What the results of every format have."""

    format: int
    image: str


class StoredResult(Header, kw_only=True):
    """
    Attributes:
        version: foveal's. The first release didn't record it.
        checksum: of the rest, which tells whether it was edited.
    """

    width: Length
    height: Length
    version: str | None = None
    detector: str
    detector_title: str | None = None
    settings: dict[str, Any]
    method: dict[str, Any]
    image_id: ImageId | None = None
    fingerprint: str | None = None
    detector_calls: Index
    camera_seconds: Amount | None = None
    stopped: str | None
    expected_missed: Amount | None
    missed_interval: tuple[Amount, Amount] | None = None
    seen_sharply: Share
    objects: list[StoredObject]
    classes: list[str]
    detector_classes: list[list[str]]
    looks: list[StoredLook]
    checksum: str | None = None

    def __post_init__(self) -> None:
        for number, look in enumerate(self.looks):
            found = look.detections
            if found.classes >= len(self.detector_classes):
                raise ValueError(f"`looks[{number}]` names no list of `detector_classes`")
            known = len(self.detector_classes[found.classes])
            if any(column >= known for row in found.scores for column, _ in row):
                raise ValueError(f"`looks[{number}]` scores a class that `detector_classes` lacks")
        for number, entry in enumerate(self.objects):
            if max(entry.looks or [-1]) >= len(self.looks):
                raise ValueError(f"`objects[{number}]` names a look that `looks` lacks")
            if "panorama" in self.method and None in (entry.yaw, entry.pitch, entry.angular_size):
                raise ValueError(f"`objects[{number}]` needs `yaw`, `pitch` and `angular_size`")


class Options(Entry, kw_only=True):
    """Those among the `settings` and the `method` that the formats are written from."""

    classes: dict[str, list[str]] | None = None
    min_confidence: Share = 0.0
    input_size: Side | Annotated[list[Side], Meta(min_length=1, max_length=2)] = 640
    bands: list[Length] | None = None
    camera: str | None = None
    panorama: bool | list[Number] | None = None

    def __post_init__(self) -> None:
        if self.camera is not None:
            Camera.of(self.camera)
