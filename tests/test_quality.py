"""The default search with a real detector on real scenes.

The shipped model was fitted on these sets, so this guards against a fall and is no benchmark.
"""

import numpy as np
import pytest

import foveal
from foveal.calibration.scope import spread
from foveal.evaluation.metrics import average_precision
from foveal.labelled import read_labelled


@pytest.mark.parametrize(
    ("name", "least_ap50", "most_calls"),
    [("drone4k", 89, 21), ("traffic", 64, 12), ("sea", 82, 6), ("airport", 36, 26)],
)
def test_the_default_search_is_accurate_and_brief(data, name, least_ap50, most_calls):
    labelled = read_labelled(data / "scenes" / name)
    detector = foveal.load_detector(data / "detectors" / "yolov8n_int8_640.onnx", threads=1)
    images, options = spread(labelled.images, 4), {"classes": labelled.classes, "min_confidence": 0}
    results = [foveal.explore(image.path, detector=detector, **options) for image in images]
    _, ap50 = average_precision([image.truth for image in images], [r.objects for r in results])
    calls = np.mean([result.detector_calls for result in results])
    assert 100 * ap50 >= least_ap50 and calls <= most_calls, (ap50, calls)
