"""Pictures with red and blue squares on them, and detectors that find those by their colour."""

import cv2
import numpy as np
import onnx
from onnx import helper, numpy_helper
from PIL import Image

from foveal import Detections
from foveal.geometry import boxes

NAMES = ["red", "blue"]
COLOURS = [(230, 30, 30), (30, 30, 230)]
SIZE = (960, 640)
SQUARES = np.array([[64, 96, 128, 160], [704, 416, 768, 480], [384, 64, 448, 128]])
LABELS = ["red", "red", "blue"]


def picture(size=SIZE, squares=SQUARES, labels=LABELS):
    pixels = np.empty((*size[::-1], 3), np.uint8)
    pixels[:] = np.linspace(70, 150, size[0]).astype(np.uint8)[:, None]
    for (x0, y0, x1, y1), label in zip(squares, labels, strict=True):
        pixels[y0:y1, x0:x1] = COLOURS[NAMES.index(label)]
    return pixels


def save(path, shift=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture(squares=SQUARES + shift)).save(path, compress_level=1)
    return path


def find(pixels):
    red, green, blue = cv2.split(pixels)
    xyxy, kinds = [], []
    for kind, plane in enumerate((red, blue)):
        mask = (cv2.subtract(plane, green) > 100).view(np.uint8)
        for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, width, height = cv2.boundingRect(outline)
            xyxy.append([x, y, x + width, y + height])
            kinds.append(kind)
    return Detections(xyxy, 0.95 * np.eye(2)[kinds], NAMES)


find.name = "spots"


def assert_found(objects, squares=SQUARES, labels=LABELS):
    assert len(objects) == len(squares)
    overlap = boxes.iou(np.array(squares, float), objects.xyxy)
    assert overlap.max(axis=1).min() > 0.8
    assert [objects.labels[row] for row in overlap.argmax(axis=1)] == list(labels)


def save_graph(path, nodes, inputs, outputs, constants, **metadata):
    """`inputs` and `outputs` give each name's shape, or its shape and ONNX type."""

    def values(forms):
        forms = {k: v if isinstance(v, tuple) else (v, 1) for k, v in forms.items()}
        return [helper.make_tensor_value_info(k, kind, shape) for k, (shape, kind) in forms.items()]

    tensors = [numpy_helper.from_array(np.asarray(x), name) for name, x in constants.items()]
    graph = helper.make_graph(nodes, "test", values(inputs), values(outputs), tensors)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.save(model, path)
    return path


def save_onnx(path, batch=1, strength=1.2):
    """A YOLOv8 layout that gives each 16 px cell of its 240 px input its redness and blueness."""
    centres = 8 + 16 * np.indices((15, 15))[::-1]
    kernel = np.zeros((6, 3, 1, 1), np.float32)
    kernel[4:, :, 0, 0] = strength * np.array([[1, -1, 0], [0, -1, 1]])
    constants = {
        "kernel": kernel,
        "cells": np.float32([*centres, *np.full((2, 15, 15), 16), *np.zeros((2, 15, 15))]),
        "shape": np.array([0, 6, 225]),
    }
    nodes = [
        helper.make_node("AveragePool", ["images"], ["a"], kernel_shape=[16, 16], strides=[16, 16]),
        helper.make_node("Conv", ["a", "kernel"], ["b"]),
        helper.make_node("Relu", ["b"], ["c"]),
        helper.make_node("Add", ["c", "cells"], ["d"]),
        helper.make_node("Reshape", ["d", "shape"], ["output0"]),
    ]
    shapes = {"images": [batch, 3, 240, 240]}, {"output0": [batch, 6, 225]}
    return save_graph(path, nodes, *shapes, constants, names=dict(enumerate(NAMES)))
