import numpy as np
import onnx
import pytest
import spots

from foveal.detectors.onnx_file import DTYPES, OnnxFile
from foveal.detectors.onnx_schema import ModelProto
from foveal.errors import InputError


def test_number_types_are_those_of_the_onnx_package():
    for number, name in DTYPES.items():
        assert np.dtype(name) == onnx.helper.tensor_dtype_to_np_dtype(number)


def test_fields_are_those_of_the_onnx_package():
    pairs = [(ModelProto.DESCRIPTOR, onnx.ModelProto.DESCRIPTOR)]
    for ours, theirs in pairs:
        for field in ours.fields:
            own = theirs.fields_by_name[field.name]
            assert field.number == own.number
            if field.message_type:
                pairs.append((field.message_type, own.message_type))
    assert len(pairs) == 15


def test_a_file_describes_itself(tmp_path):
    model = OnnxFile.read(spots.save_onnx(tmp_path / "a.onnx", batch="any"))
    assert [(x.name, x.shape, x.dtype) for x in (*model.inputs, *model.outputs)] == [
        ("images", (None, 3, 240, 240), np.float32),
        ("output0", (None, 6, 225), np.float32),
    ]
    assert model.operators == {"AveragePool", "Conv", "Relu", "Add", "Reshape"}
    assert model.constants == {"kernel": (6, 3, 1, 1), "cells": (6, 15, 15), "shape": (3,)}
    assert model.metadata == {"names": "{0: 'red', 1: 'blue'}"}


@pytest.mark.parametrize("length", [0, 500])
def test_a_cut_file_is_refused(tmp_path, length):
    path = spots.save_onnx(tmp_path / "a.onnx")
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(InputError, match="not an ONNX file, or is damaged"):
        OnnxFile.read(path)
