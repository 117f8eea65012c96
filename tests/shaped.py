"""Scenes of shapes, and detectors that give those as oriented boxes or masks."""

import cv2
import numpy as np
import shapely

from foveal import Detections
from foveal.geometry import oriented, polygons


def moored(count=8, angle=45.0, length=160, beam=24, gap=3, centre=(900, 700)):
    """(count, 4, 2) ships side by side, whose upright boxes nearly coincide."""
    turn = np.radians(angle)
    abeam = np.array([-np.sin(turn), np.cos(turn)]) * (beam + gap)
    centres = centre + (np.arange(count) - (count - 1) / 2)[:, None] * abeam
    extents = np.tile([length, beam], (count, 1))
    return oriented.from_centres(centres, extents, np.full(count, turn))


def paint(shapes, size):
    """Each shape is a list of rings, and is drawn red on black."""
    pixels = np.zeros((*size[::-1], 3), np.uint8)
    for rings in shapes:
        points = [np.rint((np.array(ring) - 0.5) * 16).astype(np.int32) for ring in rings]
        cv2.fillPoly(pixels, points, (255, 0, 0), shift=4)
    return pixels


def find_masks(pixels):
    """Each connected red patch."""
    red = (cv2.subtract(pixels[..., 0], pixels[..., 2]) > 170).view(np.uint8)
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(red, connectivity=4)
    kept = (stats[1:, 4] >= 6).nonzero()[0] + 1
    xyxy = np.hstack([stats[kept, :2], stats[kept, :2] + stats[kept, 2:4]])
    masks = numbers == kept[:, None, None]
    return Detections(xyxy, np.full((len(kept), 1), 0.9), ["ship"], masks=masks)


def find_corners(pixels):
    found = find_masks(pixels)
    corners = [oriented.around(np.vstack(rings)) for rings in found.polygons]
    return Detections(found.xyxy, found.scores, found.names, corners=corners)


def seen(shapes, gaze, kind):
    """What a perfect detector gives for Shapely's polygons in a window, as "corners" or masks."""
    window = np.array(gaze.window)
    scale = gaze.view_size / (window[2:] - window[:2])
    parts = shapely.get_parts(shapely.intersection(shapes, shapely.box(*window)))
    parts = shapely.transform(parts[shapely.area(parts) > 4], lambda xy: (xy - window[:2]) * scale)
    given = {"polygons": list(map(polygons.to_rings, parts))}
    if kind == "corners":
        given = {"corners": [oriented.around(shapely.get_coordinates(x)) for x in parts]}
    return Detections(shapely.bounds(parts), np.full((len(parts), 1), 0.9), ["ship"], **given)


def assert_shapes(objects, shapes, least):
    """There is one object for each polygon, with at least this IoU, and no other."""
    found = polygons.of_rows(objects.xyxy, objects.corners, objects.polygons)
    assert len(found) == len(shapes)
    for shape in shapes:
        assert polygons.iou(np.full(len(found), shape), found).max() > least
