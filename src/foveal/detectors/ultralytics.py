"""Ultralytics model objects and `.pt` files.

The network is called directly. That keeps every class's score, and leaves out the library's
predictor, which reports usage and installs packages.
"""

import copy
from pathlib import Path
from typing import Any

import numpy as np

from foveal.core.detections import WEAKEST_CUE
from foveal.detectors.names import LabelMap
from foveal.detectors.runtime import import_quietly
from foveal.detectors.torch_model import TorchNetwork, as_array, name_of_weights, on_best_device
from foveal.detectors.yolo_head import YoloHead
from foveal.errors import InputError


class Ultralytics(YoloHead):
    """
    Args:
        model: a `YOLO` or `RTDETR` object, or the network in one. It is copied, not changed.
        input_size: the default is the size that it was trained at.
    """

    def __init__(self, model: Any, input_size: int | None = None) -> None:
        network = model if hasattr(type(model), "init_criterion") else model.model
        if isinstance(network, str | Path):
            raise InputError(f"Give foveal the .pt or .onnx file, not a YOLO made from {network}.")
        kinds = " ".join(kind.__name__ for kind in type(network.model[-1]).__mro__)
        if not ("Detect" in kinds or "RTDETR" in kinds):
            raise InputError(f"A model with a {kinds.split()[0]} head gives no boxes.")
        self._oriented, self._masked = "OBB" in kinds, "Segment" in kinds
        self.shaped = self._oriented or self._masked
        self.name = name_of_weights(network)
        source = getattr(network, "pt_path", None) or network.yaml.get("yaml_file")
        self.title = Path(source or type(network).__name__).name
        self._classes = LabelMap.of(network.names)
        self.names = self._classes.names
        arguments = getattr(network, "args", {})
        trained = dict(arguments).get("imgsz") or 640
        stride = max(int(network.stride.max()), 32)
        side = -(-int(np.max(input_size or trained)) // stride) * stride
        self.input_size, self._channels = (side, side), network.yaml.get("channels", 3)
        network = copy.deepcopy(network).eval().fuse(verbose=False)
        picks = getattr(network.model[-1], "end2end", False)
        self._layout = "rt_detr" if "RTDETR" in kinds else "end_to_end" if picks else "yolov8"
        self._network = TorchNetwork(network, self._gain)
        self.batch_size = self._network.batch_size

    @classmethod
    def from_file(cls, path: Path, threads: int | None = None) -> "Ultralytics":
        """A checkpoint is a pickle: loading one runs whatever code it holds."""
        import_quietly("ultralytics")
        import torch

        try:
            # The library's own loader would install any module that the file names.
            stored = torch.load(path, map_location="cpu", weights_only=False)
            network = stored.get("ema") or stored["model"]
            network.args = stored.get("train_args") or {}
            network.pt_path = path  # as the library's loader notes it
            return cls(on_best_device(network, threads))
        except InputError:
            raise
        except Exception as error:  # unpickling can raise anything
            raise InputError(
                f"{path} is not a checkpoint that the installed ultralytics reads "
                f"({type(error).__name__}). Export it to ONNX where it was trained."
            ) from error

    def _run(self, planes: np.ndarray) -> list[np.ndarray]:
        output, *others = _tensors(self._network(planes))
        # Releases nest the prototypes differently, but they are always the last of this form.
        prototypes = [x for x in others if x.ndim == 4][-1:] if self._masked else []
        if self._layout == "yolov8":  # few are worth fetching from a GPU
            best = output[:, 4 : 5 + self._classes.columns[-1]].amax(dim=(0, 1))
            output = output[..., best.float() >= WEAKEST_CUE]
        return [as_array(tensor) for tensor in (output, *prototypes)]


def _tensors(output: Any) -> list[Any]:
    """Those in nested tuples and lists, in order. A dictionary holds only what training needs."""
    if isinstance(output, tuple | list):
        return [tensor for part in output for tensor in _tensors(part)]
    return [output] if hasattr(output, "ndim") else []
