"""Which of a folder's images and labels a fit or an evaluation is about."""

import logging
import os
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from foveal.core.classes import Aliases, Classes, ClassSpec
from foveal.core.detections import Detector
from foveal.errors import InputError, UsageError
from foveal.labelled import read_labelled
from foveal.labelled.data import LabelledImage, LabelledSet

T = TypeVar("T")
log = logging.getLogger(__name__)


def spread(items: Sequence[T], count: int) -> list[T]:
    """At most `count` of them, evenly spaced."""
    count = min(count, len(items))
    return [items[i * len(items) // count] for i in range(count)]


def labels_for(
    folder: str | os.PathLike[str],
    detector: Detector,
    classes: ClassSpec = None,
    learnable: bool | Container[str] = False,
) -> LabelledSet | None:
    """A folder's labels under the names that a search for `classes` gives; None if it has none.

    By default the search is for every labelled class that the detector knows, or that is
    `learnable` from its other classes: all are, or those named.
    """
    if not (labelled := read_labelled(folder)):
        return None
    if labelled.missing:
        log.warning("Left out %d labelled images that %s lacks.", len(labelled.missing), folder)
    pools = _pools(labelled, detector, classes, learnable)
    renamed = {name.casefold(): label for label, group in pools.items() for name in group}
    renamed |= {label.casefold(): label for label in pools}
    if not any(label.casefold() in renamed for label in labelled.classes):
        raise UsageError(f"{folder} has no labels of {', '.join(pools)}.")
    images = []
    for image in labelled.images:
        labels = [renamed.get(label.casefold(), "") for label in image.truth.labels]
        kept = np.array(labels, str) != ""
        truth = replace(image.truth, labels=labels)[kept]
        images.append(LabelledImage(image.path, truth))
    return LabelledSet(images, pools)


def unknown_classes(labelled: LabelledSet, detector: Detector) -> Aliases:
    """An empty entry for each labelled class that the detector has no name for."""
    known = {name.casefold() for name in getattr(detector, "names", None) or ()}
    used = {label for image in labelled.images for label in image.truth.labels}
    lone = (
        label for label, group in labelled.classes.items() if group == [label] and label in used
    )
    return {label: {} for label in lone if known and label.casefold() not in known}


def report_unknown(unknown: list[str], classes: int) -> None:
    """Tell of the labelled classes that can't be found, of so many in all."""
    listed = ", ".join(unknown[:10])
    if unknown and len(unknown) == classes:
        raise InputError(
            f"The detector knows none of the labelled classes ({listed}). "
            "Match them up with `classes`, as in pedestrian=person."
        )
    if unknown:
        log.warning("Left out labelled classes that the detector lacks, such as: %s.", listed)


def _pools(
    labelled: LabelledSet, detector: Detector, classes: ClassSpec, learnable: bool | Container[str]
) -> dict[str, list[str]]:
    if classes is not None:
        return {
            label: list(labelled.classes.get(label, group) if group == (label,) else group)
            for label, group in Classes(classes).pools.items()
        }
    if not labelled.classes:
        raise InputError("The labels name no class.")
    known = {name.casefold() for name in getattr(detector, "names", None) or ()}
    used = {label for image in labelled.images for label in image.truth.labels}
    pools = {}
    for label, group in labelled.classes.items():
        learnt = learnable and label in used if isinstance(learnable, bool) else label in learnable
        own = [name for name in group if not known or name.casefold() in known]
        pools[label] = own or ([label] if learnt else [])
    report_unknown([label for label, group in pools.items() if not group], len(pools))
    return {label: group for label, group in pools.items() if group}
