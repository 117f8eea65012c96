"""Detection models of the `transformers` library, with a softmax head or a sigmoid one."""

from pathlib import Path
from typing import Any

import numpy as np

from foveal.core.detections import Detections
from foveal.detectors.intake import REAL_TIME, Intake
from foveal.detectors.model import Model, from_queries
from foveal.detectors.names import Vocabulary
from foveal.detectors.runtime import import_quietly
from foveal.detectors.torch_model import TorchNetwork, as_array, name_of_weights, on_best_device
from foveal.errors import InputError
from foveal.storage.text import read_json

PROCESSOR = "preprocessor_config.json"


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
        self._intake = Intake.of(settings, model.config.model_type in REAL_TIME)
        self.input_size, self.any_shape = self._intake.size or 640, not self._intake.size
        self._classes = Vocabulary.of(model.config.id2label)
        self.name, self.names = name_of_weights(model), self._classes.names
        source = Path(model.name_or_path or type(model).__name__)
        self.title = source.resolve().name if source.exists() else source.as_posix()
        self._labels = len(model.config.id2label)
        self._network = TorchNetwork(model, *self._intake.scaling())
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

    def _detect(self, views: list[np.ndarray]) -> list[Detections]:
        output = self._network(self._intake.fitted(views))
        logits, shapes = as_array(output.logits), as_array(output.pred_boxes)
        softmax = logits.shape[-1] > self._labels  # its last column is "no object"
        return [
            from_queries(*rows, self._classes, softmax)
            for rows in zip(logits, shapes, views, strict=True)
        ]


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
