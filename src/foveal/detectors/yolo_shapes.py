"""The masks of YOLO's -seg models, and the oriented boxes of its -obb models."""

from functools import partial

import cv2
import numpy as np

from foveal.core.masks import WEAKEST_MASK, Masks, MaskSource
from foveal.geometry import boxes, oriented, outlines
from foveal.geometry.boxes import Size


def masks_from(
    prototypes: np.ndarray,
    coefficients: np.ndarray,
    xyxy: np.ndarray,
    strength: np.ndarray,
    placing: tuple[np.ndarray, np.ndarray],
    view_size: Size,
) -> Masks:
    """A mask is where its sum of the prototypes is positive, inside its box.

    Only that box's few sums are kept. They are enlarged and traced if the mask is ever read.

    Args:
        prototypes, coefficients: (C, H, W) and (N, C).
        xyxy: in pixels of the view.
        placing: the gain and the offset from those pixels to the prototypes' cells.
    """
    sources: list[MaskSource] = [[] for _ in xyxy]
    pixels = np.ceil(boxes.clip(np.nan_to_num(xyxy), (0, 0, *view_size))).astype(int)
    rows = ((strength >= WEAKEST_MASK) & (boxes.sides(pixels).min(axis=1) > 0)).nonzero()[0]
    gain, offset = placing
    placed = pixels[rows] * np.tile(gain, 2) + np.tile(offset, 2)
    cells = boxes.clip(np.add(placed.astype(int), (-1, -1, 2, 2)), (0, 0, *prototypes.shape[:0:-1]))
    # From the centre of a box's first pixel to that of its crop's first cell.
    starts = placed[:, :2] + gain / 2 - 0.5 - cells[:, :2]
    for row, (x0, y0, x1, y1), start in zip(rows.tolist(), cells.tolist(), starts, strict=True):
        sums = np.einsum("c,chw->hw", coefficients[row], prototypes[:, y0:y1, x0:x1])
        sources[row] = partial(_outline, sums, gain, start.tolist(), pixels[row].tolist())
    return Masks(sources)


def _outline(
    sums: np.ndarray, gain: np.ndarray, start: list[float], box: list[int]
) -> outlines.Rings:
    enlarged = cv2.warpAffine(
        sums,
        np.array([(gain[0], 0, start[0]), (0, gain[1], start[1])]),
        (box[2] - box[0], box[3] - box[1]),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return outlines.trace(enlarged > 0, box[:2])


def suppress_oriented(
    centre: np.ndarray, extent: np.ndarray, angle: np.ndarray, label: np.ndarray, most: float
) -> np.ndarray:
    """Of boxes given strongest first, the rows that no stronger one of their class overlaps.

    As Ultralytics does, it takes each box for a Gaussian, and measures overlap by ProbIoU: one
    less their Hellinger distance (Murrugarra-Llerena and others, 2024).
    """
    corners = oriented.from_centres(np.zeros_like(centre), np.maximum(extent, 1e-3), angle)
    covariance = np.einsum("nki,nkj->nij", corners, corners) / 12
    volume, keep = np.linalg.det(covariance), np.ones(len(centre), bool)
    xyxy = oriented.to_boxes(corners + centre[:, None])
    for i, j in boxes.overlaps(xyxy, xyxy):
        rivals = (i > j) & (label[i] == label[j])
        i, j = i[rivals], j[rivals]
        (a, c), (_, b) = np.moveaxis(covariance[i] + covariance[j], 0, -1) / 2
        (x, y), joint = (centre[i] - centre[j]).T, a * b - c**2
        distance = (b * x**2 - 2 * c * x * y + a * y**2) / (8 * joint)
        distance += np.log(joint / np.sqrt(volume[i] * volume[j])) / 2
        keep[i[1 - np.sqrt(1 - np.exp(-np.maximum(distance, 0))) >= most]] = False
    return keep.nonzero()[0]
