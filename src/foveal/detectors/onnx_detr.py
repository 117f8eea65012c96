"""ONNX exports of the DETR family: DETR and its descendants, RT-DETR, D-FINE and RF-DETR."""

from dataclasses import replace

import numpy as np

from foveal.core.detections import Detections
from foveal.detectors.intake import REAL_TIME, Intake
from foveal.detectors.model import Model, from_queries, from_top_classes
from foveal.detectors.names import Vocabulary, companion, vocabulary_of
from foveal.detectors.onnx_file import OnnxFile, scaled

#: The names of the outputs: in `transformers`, in DETR's own code, and in RF-DETR's.
RAW = (("logits", "pred_boxes"), ("pred_logits", "pred_boxes"), ("labels", "dets"))
#: As RT-DETR's and D-FINE's own scripts export them, with the best classes already picked.
PICKED = ("boxes", "scores", "labels")
SIZES, MASK = "orig_target_sizes", "pixel_mask"
SOFTMAX = frozenset({"detr", "yolos", "table-transformer"})
#: A layer that only RT-DETR and its descendants have, with one bias for each class.
REAL_TIME_LAYER = "enc_score_head"


def outputs_of(model: OnnxFile) -> tuple[str, ...] | None:
    """The outputs to read, if the model is of this family."""
    outputs = {output.name for output in model.outputs}
    layouts = (*RAW, PICKED) if any(x.name == SIZES for x in model.inputs) else RAW
    return next((layout for layout in layouts if outputs.issuperset(layout)), None)


class OnnxDetr(Model):
    """What the file doesn't say comes from `config.json` and `preprocessor_config.json` beside it.

    Args:
        threads: see `open_session`.
    """

    def __init__(self, model: OnnxFile, *, threads: int | None = None) -> None:
        self._extras = {x.name: x for x in model.inputs if x.name in (SIZES, MASK)}
        self._input = model.image_input(besides=self._extras)
        self._layout = outputs_of(model) or ()
        self._outputs = [[x.name for x in model.outputs].index(name) for name in self._layout]
        self.name, self.title, self.batch_size = model.name, model.path.name, model.batch_size()
        kind = companion(model.path, "config.json").get("model_type")
        biases = [shape for name, shape in model.constants.items() if REAL_TIME_LAYER in name]
        real_time = kind in REAL_TIME if kind else bool(biases) or self._layout == PICKED
        self._intake = Intake.of(companion(model.path, "preprocessor_config.json"), real_time)
        height, width = self._input.shape[2:]
        if width and height:
            self._intake = replace(self._intake, size=(width, height))
        self.input_size, self.any_shape = self._intake.size or 640, not self._intake.size
        self._session = model.open(threads=threads)

        classes = vocabulary_of(model.path, model.metadata)
        if self._layout == PICKED:
            counts = [shape[0] for shape in biases if len(shape) == 1]
            if not (classes or counts):
                raise model.lacks_names()
            self._classes = classes or Vocabulary.unnamed(counts[0])
        else:
            self._classes, self._softmax = self._head(model, kind, real_time, classes)
        self.names = self._classes.names

    def _head(
        self, model: OnnxFile, kind: str | None, real_time: bool, classes: Vocabulary | None
    ) -> tuple[Vocabulary, bool]:
        """The classes, and whether a softmax ends in a column for "no object"."""
        declared = model.outputs[self._outputs[0]].shape
        blank = [np.full((320, 320, 3), 128, np.uint8)]
        columns = (declared[-1] if declared else None) or self._infer(blank)[0].shape[-1]
        if classes and classes.columns[-1] >= columns:
            raise model.refusal(f"it has {columns} scores, but {len(classes.names)} class names")
        if kind or real_time or "dets" in self._layout:
            softmax = kind in SOFTMAX
        elif classes:
            softmax = columns > classes.columns[-1] + 1
        elif columns in (80, 91, 92):
            softmax = columns == 92
        else:  # on a blank image, "no object" wins, while every sigmoid's logit is negative
            logits = self._infer(blank)[0][0]
            softmax = bool(np.mean((logits.argmax(1) == columns - 1) & (logits[:, -1] > 0)) > 0.5)
        return classes or Vocabulary.unnamed(columns - softmax), softmax

    def _detect(self, views: list[np.ndarray]) -> list[Detections]:
        rows = zip(views, *self._infer(views), strict=True)
        if self._layout == PICKED:
            return [from_top_classes(xyxy, p, k, self._classes) for _, xyxy, p, k in rows]
        return [
            from_queries(logits, shapes, view, self._classes, self._softmax)
            for view, logits, shapes in rows
        ]

    def _infer(self, views: list[np.ndarray]) -> list[np.ndarray]:
        tensor = scaled(self._intake.fitted(views), self._input.dtype, *self._intake.scaling())
        inputs = {self._input.name: tensor}
        if sizes := self._extras.get(SIZES):
            inputs[SIZES] = np.array([view.shape[1::-1] for view in views], sizes.dtype)
        if mask := self._extras.get(MASK):
            sides = (a or b for a, b in zip(mask.shape[1:], tensor.shape[2:], strict=True))
            inputs[MASK] = np.ones((len(views), *sides), mask.dtype)
        outputs = self._session(inputs)
        return [outputs[index] for index in self._outputs]
