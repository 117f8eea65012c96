"""How each track lies among the others, which tells a second box of one object from a neighbour."""

import numpy as np

from foveal.geometry import boxes
from foveal.geometry.boxes import OUTWARD
from foveal.geometry.transforms import Plane
from foveal.tracking import association
from foveal.tracking.association import DUPLICATE
from foveal.tracking.tracks import Tracks

#: A track is compared with those stronger than itself, and with all of this strength.
NOTABLE = 0.2
#: A box with this share of it in another lies inside that.
INSIDE = 0.8


def measure(tracks: Tracks, plane: Plane, windows: list[np.ndarray]) -> None:
    """Work out again, for the tracks in some windows of a plane:

    overlap, inside: its agreement with a stronger track of a like class, and its share in one.
    holds: the summed strength of the tracks of its class that lie inside it.
    duplicate: 1 if it is another track over again, or a cut piece of one.
    """
    ids = np.unique(np.concatenate([tracks.near(plane, window) for window in windows]))
    if not len(ids):
        return
    own, _ = tracks.extents(ids, plane)
    others = tracks.near(plane, boxes.hull(own.xyxy))
    theirs, _ = tracks.extents(others, plane)
    strength, rival = tracks.strength(ids), tracks.strength(others)
    # A piece gives way to a whole box even if that is a little weaker.
    rank, rival_rank = strength * (2 - own.cut.any(axis=1)), rival * (2 - theirs.cut.any(axis=1))
    overlap, inside, holds, duplicate = np.zeros((4, len(ids)), np.float32)
    for i, j in boxes.overlaps(own.xyxy, theirs.xyxy):
        compared = (rival_rank[j] >= np.minimum(rank[i], NOTABLE)) & (ids[i] != others[j])
        pairs = association.compare(own, theirs, i[compared], j[compared])
        i, j = pairs.a, pairs.b
        # Boxes of nearly equal strength are more often two objects than one.
        lead = (pairs.likeness * np.sqrt(np.maximum(1 - strength[i] / rival[j], 0))).astype("f4")
        np.maximum.at(overlap, i, pairs.agreement * lead)
        np.maximum.at(inside, i, pairs.a_inside * lead)
        holds += np.bincount(i, (pairs.b_inside > INSIDE) * pairs.likeness * rival[j], len(ids))
        tie = (rival_rank[j] == rank[i]) & (others[j] < ids[i])
        duplicate[i[((rival_rank[j] > rank[i]) | tie) & pairs.agree(DUPLICATE)]] = 1
        # A cut box inside one of its class that goes on past the cut, such as one bar of a frame.
        within = (pairs.a_inside > INSIDE) & (pairs.likeness > INSIDE) & (2 * rival[j] > rank[i])
        i, j = i[within], j[within]
        goes_on = (theirs.xyxy[j] - own.xyxy[i]) * OUTWARD > 0
        larger = boxes.areas(theirs.xyxy[j]) > boxes.areas(own.xyxy[i])
        duplicate[i[(own.cut[i] & goes_on).any(axis=1) & larger]] = 1
    tracks.overlap[ids], tracks.inside[ids] = overlap, inside
    tracks.holds[ids], tracks.duplicate[ids] = holds, duplicate
