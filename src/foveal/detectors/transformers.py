"""Detection models of the `transformers` library, with a softmax head or a sigmoid one."""

import inspect
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np

from foveal.core.detections import Detections
from foveal.detectors.model import SOFTMAX_KINDS, Model, from_queries
from foveal.detectors.names import ClassNames
from foveal.detectors.preprocessing import RT_DETR_FAMILY, Preprocessing, has_dinov3
from foveal.detectors.runtime import import_quietly
from foveal.detectors.sidecars import PROCESSOR
from foveal.detectors.torch_model import TorchNetwork, as_array, name_of_weights, on_best_device
from foveal.errors import InputError
from foveal.storage.text import read_json

#: What the library's models call the layer that scores the classes.
CLASSIFIERS = ("class_embed", "class_labels_classifier")


class Transformers(Model):
    """
    Args:
        model: a `...ForObjectDetection` model, which is put in evaluation mode, or a pipeline.
        processor: its image processor. The default is the one that was saved with it, if that
            is on this machine, and else the usual one for its kind.
    """

    def __init__(self, model: Any, processor: Any = None) -> None:
        if hasattr(model, "image_processor"):
            model, processor = model.model, processor or model.image_processor
        if not any(kind.__name__.endswith("ForObjectDetection") for kind in type(model).__mro__):
            raise InputError(f"A {type(model).__name__} is not a model for object detection.")
        if getattr(model.config, "text_config", None):
            raise InputError(
                "This model needs text prompts. Wrap it in a function that gives them."
            )
        settings = processor.to_dict() if processor else _saved_processor(model.name_or_path)
        config, kind = model.config.to_dict(), model.config.model_type
        self._preprocessing = Preprocessing.of(settings, kind in RT_DETR_FAMILY, has_dinov3(config))
        if size := config.get("eval_size") or config.get("anchor_image_size"):
            self._preprocessing = self._preprocessing.for_input((size[1], size[0]))
        self.input_size = self._preprocessing.input_size
        self.any_shape = not self._preprocessing.size
        source = Path(model.name_or_path or type(model).__name__)
        self.name = name_of_weights(model)
        self.title = source.resolve().name if source.exists() else source.as_posix()

        names = ClassNames.of(model.config.id2label, f"the id2label of {self.title}")
        self._softmax = kind in SOFTMAX_KINDS
        width = _head_width(model)
        self._classes = names.matched(width and width - self._softmax, "first")
        self.names = self._classes.names
        takes_mask = "pixel_mask" in inspect.signature(model.forward).parameters
        mask_argument = "pixel_mask" if takes_mask else None
        self._network = TorchNetwork(model, *self._preprocessing.scaling(), mask_argument)
        self.batch_size = self._network.batch_size

    @classmethod
    def from_folder(cls, folder: Path, threads: int | None = None) -> "Transformers":
        """From a folder that `save_pretrained` wrote. No code in it is run."""
        auto = import_quietly("transformers").AutoModelForObjectDetection
        try:
            model = auto.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
        except Exception as error:  # its errors share no narrower base
            cause = str(error).strip().partition("\n")[0][:200]
            raise InputError(f"{folder} holds no detection model that loads: {cause}") from error
        return cls(on_best_device(model, threads))

    def _input_shape(self, view: np.ndarray) -> Hashable:
        return self._preprocessing.input_shape(view)

    def _detect(self, views: list[np.ndarray]) -> list[Detections]:
        batch = self._preprocessing.batch(views)
        output = self._network(batch.planes, batch.mask)
        outputs = as_array(output.logits), as_array(output.pred_boxes)
        return [
            from_queries(logits, shapes, extent, self._classes, self._softmax)
            for logits, shapes, extent in zip(*outputs, batch.extents, strict=True)
        ]


def _head_width(model: Any) -> int | None:
    """The scores that it gives each box, whatever its configuration names."""
    layers = (layer for name, layer in model.named_modules() if _is_classifier(name))
    widths = [layer.out_features for layer in layers if hasattr(layer, "out_features")]
    return widths[-1] if widths else None


def _is_classifier(layer_name: str) -> bool:
    return any(part in CLASSIFIERS for part in layer_name.split("."))


def _saved_processor(source: str) -> dict[str, Any]:
    """From the model's folder or the hub's cache, never the network."""
    path: Any = Path(source, PROCESSOR)
    if source and not Path(source).exists():
        try:
            path = import_quietly("huggingface_hub").try_to_load_from_cache(source, PROCESSOR)
        except ValueError:  # the name of a folder that is gone
            return {}
    found = source and isinstance(path, str | Path) and Path(path).is_file()
    return read_json(Path(path)) if found else {}
