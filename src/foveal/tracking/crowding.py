"""How each track lies among the others, which tells a second box of one object from a neighbour."""

from dataclasses import replace

import numpy as np

from foveal.geometry import boxes
from foveal.geometry.transforms import Plane
from foveal.tracking import association, pieces
from foveal.tracking.association import DUPLICATE, INSIDE
from foveal.tracking.tracks import Tracks

#: A track is compared with those stronger than itself, and with all of this strength.
NOTABLE = 0.2


def measure(tracks: Tracks, plane: Plane, windows: list[np.ndarray]) -> None:
    """Work out again, for the tracks in some windows of a plane:

    overlap, inside: its agreement with a stronger track of a like class, and its share in one.
    holds: the summed strength of the uncut tracks of its class that lie inside it.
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
    open_sides = _open_sides(tracks, ids, own)
    cut, their_cut = open_sides.max(axis=1), _open_sides(tracks, others, theirs).max(axis=1)
    rank, rival_rank = strength * (2 - cut), rival * (2 - their_cut)
    overlap, inside, holds, duplicate = np.zeros((4, len(ids)), np.float32)
    for i, j in boxes.overlaps(own.xyxy, theirs.xyxy):
        compared = (rival_rank[j] >= np.minimum(rank[i], NOTABLE)) & (ids[i] != others[j])
        pairs = association.compare(own, theirs, i[compared], j[compared])
        i, j = pairs.a, pairs.b
        # Boxes of nearly equal strength are more often two objects than one.
        lead = (pairs.likeness * np.sqrt(np.maximum(1 - strength[i] / rival[j], 0))).astype("f4")
        np.maximum.at(overlap, i, pairs.agreement * lead)
        np.maximum.at(inside, i, pairs.a_inside * lead)
        held = (pairs.b_inside > INSIDE) & ~their_cut[j]
        holds += np.bincount(i, held * pairs.likeness * rival[j], len(ids))
        tie = (rival_rank[j] == rank[i]) & (others[j] < ids[i])
        duplicate[i[((rival_rank[j] > rank[i]) | tie) & pairs.agree(DUPLICATE)]] = 1
        # A cut box inside one of its class that goes on past the cut, such as one bar of a frame.
        maybe = cut[i] & (pairs.likeness > pieces.SAME_CLASS) & (2 * rival[j] > rank[i])
        maybe &= ~pairs.shaped | (pairs.a_inside > INSIDE)
        i, j = i[maybe], j[maybe]
        duplicate[i[pieces.is_part(replace(own[i], cut=open_sides[i]), theirs[j])]] = 1
    tracks.overlap[ids], tracks.inside[ids] = overlap, inside
    tracks.holds[ids], tracks.duplicate[ids] = holds, duplicate


def _open_sides(tracks: Tracks, ids: np.ndarray, extents: association.Extents) -> np.ndarray:
    """The cut sides, or all those of a box that pieces closed and that was never seen whole."""
    unproven = tracks.wholes[ids] == 0
    return extents.cut | (unproven & ~extents.cut.any(axis=1))[:, None]
