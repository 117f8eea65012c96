"""Which of a folder's images and labels a fit or an evaluation is about."""

import logging
import os
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from foveal.core.classes import Classes, ClassSpec
from foveal.core.detections import Detector
from foveal.errors import InputError, UsageError
from foveal.labelled import read_labelled
from foveal.labelled.data import LabelledImage, LabelledSet, Truth

T = TypeVar("T")
log = logging.getLogger(__name__)


def spread(items: Sequence[T], count: int) -> list[T]:
    """At most `count` of them, evenly spaced."""
    count = min(count, len(items))
    return [items[i * len(items) // count] for i in range(count)]


def labels_for(
    folder: str | os.PathLike[str], detector: Detector, classes: ClassSpec = None
) -> LabelledSet | None:
    """A folder's labels under the names that a search for `classes` gives; None if it has none.

    By default the search is for every labelled class that the detector knows.
    """
    if not (labelled := read_labelled(folder)):
        return None
    if labelled.missing:
        log.warning("Left out %d labelled images that %s lacks.", len(labelled.missing), folder)
    pools = _pools(labelled, detector, classes)
    renamed = {name.casefold(): label for label, group in pools.items() for name in group}
    renamed |= {label.casefold(): label for label in pools}
    if not any(label.casefold() in renamed for label in labelled.classes):
        raise UsageError(f"{folder} has no labels of {', '.join(pools)}.")
    images = []
    for image in labelled.images:
        labels = [renamed.get(label.casefold(), "") for label in image.truth.labels]
        kept = np.array(labels, str) != ""
        truth = Truth(image.truth.xyxy[kept], list(filter(None, labels)), image.truth.crowd[kept])
        images.append(LabelledImage(image.path, truth))
    return LabelledSet(images, pools)


def _pools(labelled: LabelledSet, detector: Detector, classes: ClassSpec) -> dict[str, list[str]]:
    if classes is not None:
        return {
            label: list(labelled.classes.get(label, group) if group == (label,) else group)
            for label, group in Classes(classes).pools.items()
        }
    known = {name.casefold() for name in getattr(detector, "names", None) or ()}
    pools = {
        label: [name for name in group if not known or name.casefold() in known]
        for label, group in labelled.classes.items()
    }
    unknown = ", ".join([label for label, group in pools.items() if not group][:10])
    if not any(pools.values()):
        raise InputError(
            f"The detector knows none of the labelled classes ({unknown or 'there are none'}). "
            "Match them up with `classes`, as in pedestrian=person."
        )
    if unknown:
        log.warning("Left out labelled classes that the detector lacks, such as: %s.", unknown)
    return {label: group for label, group in pools.items() if group}
