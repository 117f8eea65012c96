"""DETR with a ResNet-50 backbone (Carion et al. 2020) as an ONNX graph, made from its weights.

Inputs: `pixels` (B, H, W, 3) uint8 RGB, and `positions` (1, ⌈H/32⌉·⌈W/32⌉, 256).
Outputs: class `logits` (B, 100, K + 1) and `boxes` (B, 100, 4), the logits of centre and size.
The last softmax and sigmoid are left to the caller, where reduced precision can't touch them.
"""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, external_data_helper, helper, numpy_helper
from safetensors import SafetensorError, safe_open

from foveal.detectors import preprocessing
from foveal.errors import InputError
from foveal.storage.files import replacing

WIDTH, HEADS, LAYERS = 256, 8, 6
BLOCKS = (3, 4, 6, 3)
BACKBONE = "model.backbone.conv_encoder.model"
IMAGENET_MEAN = 255 * np.array(preprocessing.IMAGENET_MEAN, np.float32).reshape(3, 1, 1)
IMAGENET_STD = 255 * np.array(preprocessing.IMAGENET_STD, np.float32).reshape(3, 1, 1)


def write(weights: Path, path: Path, data: Path) -> None:
    """Write the graph to `path` and its tensors to `data`, which must lie in the same folder.

    Tensors stream from one file to the other, and a runtime can map them without a copy.
    """
    try:
        with (
            safe_open(weights, "numpy") as checkpoint,
            replacing(data) as scratch,
            scratch.open("wb") as store,
        ):
            model = _build(_Graph(checkpoint, store, data.name))
    except SafetensorError as error:
        raise InputError(f"{weights} doesn't hold DETR ResNet-50 weights: {error}") from error
    path.write_bytes(model.SerializeToString())


def _build(graph: "_Graph") -> onnx.ModelProto:
    decoded = graph.decoder(graph.encoder(graph.backbone("pixels")))
    boxes = decoded
    for layer in (0, 1):
        boxes = graph.op("Relu", graph.linear(boxes, f"bbox_predictor.layers.{layer}"))
    outputs = {
        "logits": graph.linear(decoded, "class_labels_classifier"),
        "boxes": graph.linear(boxes, "bbox_predictor.layers.2"),
    }
    graph.nodes += [helper.make_node("Identity", [x], [name]) for name, x in outputs.items()]
    value = helper.make_tensor_value_info
    return helper.make_model(
        helper.make_graph(
            graph.nodes,
            "detr",
            [
                value("pixels", TensorProto.UINT8, ["batch", "height", "width", 3]),
                value("positions", TensorProto.FLOAT, [1, "cells", WIDTH]),
            ],
            [value(name, TensorProto.FLOAT, ["batch", None, None]) for name in outputs],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )


class _Graph:
    """Collects nodes. Each method takes and returns the names of tensors."""

    def __init__(self, checkpoint: safe_open, store: BinaryIO, store_name: str) -> None:
        self.tensor = checkpoint.get_tensor
        self.store, self.store_name = store, store_name
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        output = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self.constants)}"
        if array.size < WIDTH:  # shape inference must be able to read the small ones
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        tensor = TensorProto(name=name, dims=array.shape, data_type=TensorProto.FLOAT, raw_data=b"")
        offset = self.store.tell()
        length = self.store.write(array.astype("<f4").tobytes())
        external_data_helper.set_external_data(tensor, self.store_name, offset, length)
        tensor.ClearField("raw_data")
        self.constants.append(tensor)
        return name

    def parameters(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def linear(self, x: str, name: str) -> str:
        weight, bias = self.parameters(name)
        return self.op("Add", self.op("MatMul", x, weight.T), bias)

    def conv(self, x: str, name: str, norm: str, stride: int = 1) -> str:
        """A convolution with its frozen batch normalisation folded in."""
        kernel = self.tensor(f"{name}.weight")
        gain, shift = self.parameters(norm)
        gain = gain / np.sqrt(self.tensor(f"{norm}.running_var") + 1e-5)
        shift = shift - gain * self.tensor(f"{norm}.running_mean")
        folded = kernel * gain[:, None, None, None]
        pads = [kernel.shape[-1] // 2] * 4
        return self.op("Conv", x, folded, shift, strides=[stride] * 2, pads=pads)

    def backbone(self, pixels: str) -> str:
        x = self.op("Transpose", self.op("Cast", pixels, to=TensorProto.FLOAT), perm=[0, 3, 1, 2])
        x = self.op("Div", self.op("Sub", x, IMAGENET_MEAN), IMAGENET_STD)
        x = self.op("Relu", self.conv(x, f"{BACKBONE}.conv1", f"{BACKBONE}.bn1", stride=2))
        x = self.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for stage, blocks in enumerate(BLOCKS, 1):
            for block in range(blocks):
                name = f"{BACKBONE}.layer{stage}.{block}"
                stride = 2 if stage > 1 and block == 0 else 1
                y = self.op("Relu", self.conv(x, f"{name}.conv1", f"{name}.bn1"))
                y = self.op("Relu", self.conv(y, f"{name}.conv2", f"{name}.bn2", stride))
                y = self.conv(y, f"{name}.conv3", f"{name}.bn3")
                if block == 0:
                    x = self.conv(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
                x = self.op("Relu", self.op("Add", x, y))
        x = self.op("Conv", x, *self.parameters("model.input_projection"))
        return self.op("Transpose", self.reshape(x, 0, WIDTH, -1), perm=[0, 2, 1])

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, np.array(shape, np.int64))

    def attention(self, queries: str, keys: str, values: str, name: str) -> str:
        def heads(x: str, projection: str, order: list[int]) -> str:
            x = self.reshape(self.linear(x, f"{name}.{projection}"), 0, 0, HEADS, WIDTH // HEADS)
            return self.op("Transpose", x, perm=order)

        affinity = self.op(
            "MatMul", heads(queries, "q_proj", [0, 2, 1, 3]), heads(keys, "k_proj", [0, 2, 3, 1])
        )
        affinity = self.op("Mul", affinity, np.array((WIDTH / HEADS) ** -0.5, np.float32))
        mixed = self.op(
            "MatMul", self.op("Softmax", affinity, axis=-1), heads(values, "v_proj", [0, 2, 1, 3])
        )
        mixed = self.reshape(self.op("Transpose", mixed, perm=[0, 2, 1, 3]), 0, 0, WIDTH)
        return self.linear(mixed, f"{name}.out_proj")

    def residual(self, x: str, change: str, norm: str) -> str:
        return self.op("LayerNormalization", self.op("Add", x, change), *self.parameters(norm))

    def attend_to_self(self, x: str, positions: str, name: str) -> str:
        placed = self.op("Add", x, positions)
        change = self.attention(placed, placed, x, f"{name}.self_attn")
        return self.residual(x, change, f"{name}.self_attn_layer_norm")

    def feed_forward(self, x: str, name: str) -> str:
        change = self.linear(self.op("Relu", self.linear(x, f"{name}.fc1")), f"{name}.fc2")
        return self.residual(x, change, f"{name}.final_layer_norm")

    def encoder(self, x: str) -> str:
        for layer in range(LAYERS):
            name = f"model.encoder.layers.{layer}"
            x = self.feed_forward(self.attend_to_self(x, "positions", name), name)
        return x

    def decoder(self, memory: str) -> str:
        embeddings = self.tensor("model.query_position_embeddings.weight")
        queries = self.constant(embeddings[None])
        keys = self.op("Add", memory, "positions")
        batch = self.op("Shape", memory, end=1)
        shape = self.op("Concat", batch, np.array(embeddings.shape, np.int64), axis=0)
        x = self.op("ConstantOfShape", shape)
        for layer in range(LAYERS):
            name = f"model.decoder.layers.{layer}"
            x = self.attend_to_self(x, queries, name)
            change = self.attention(
                self.op("Add", x, queries), keys, memory, f"{name}.encoder_attn"
            )
            x = self.feed_forward(self.residual(x, change, f"{name}.encoder_attn_layer_norm"), name)
        return self.op("LayerNormalization", x, *self.parameters("model.decoder.layernorm"))
