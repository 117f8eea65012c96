"""ONNX exports of the DETR family: DETR, RT-DETR, D-FINE, DEIM and RF-DETR."""

from collections.abc import Hashable

import numpy as np

from foveal.core.detections import Detections
from foveal.core.pixels import resize
from foveal.detectors.model import SOFTMAX_KINDS, Model, from_queries, from_top_classes
from foveal.detectors.names import ClassNames, LabelMap
from foveal.detectors.onnx_file import OnnxFile, Tensor, normalised
from foveal.detectors.preprocessing import RT_DETR_FAMILY, Batch, Preprocessing, has_dinov3
from foveal.detectors.sidecars import CONFIG, PROCESSOR, read_sidecar

#: The names of the outputs: in `transformers`, in DETR's own code, and in RF-DETR's.
RAW = (("logits", "pred_boxes"), ("pred_logits", "pred_boxes"), ("labels", "dets"))
#: As RT-DETR's and D-FINE's own scripts export them, with the best classes already picked.
PICKED = ("boxes", "scores", "labels")
SIZES, MASK = "orig_target_sizes", "pixel_mask"
#: A layer that only RT-DETR and its descendants have, with one bias for each class.
RT_DETR_LAYER = "enc_score_head"
#: Layers of DEIMv2's DINOv3 backbone, in its own code and in `transformers`.
DINOV3_LAYERS = (
    "backbone.dinov3.",
    "backbone.sta.",
    "conv_encoder.backbone.",
    "spatial_tuning_adapter",
)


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
        config = read_sidecar(model.path, CONFIG)
        kind = config.get("model_type")
        layer = [shape for name, shape in model.constants.items() if RT_DETR_LAYER in name]
        rt_detr = kind in RT_DETR_FAMILY if kind else bool(layer) or self._layout == PICKED
        dinov3 = any(part in name for name in model.constants for part in DINOV3_LAYERS)
        self._preprocessing = Preprocessing.of(
            read_sidecar(model.path, PROCESSOR), rt_detr, dinov3 or has_dinov3(config)
        )
        height, width = self._input.shape[2:]
        if width and height:
            self._preprocessing = self._preprocessing.for_input((width, height))
        self.input_size = self._preprocessing.input_size
        self.any_shape = not self._preprocessing.size
        self._session = model.open(threads)

        names = ClassNames.of_export(model.path, model.metadata)
        # RF-DETR has a column to spare, first or last by its version and its data.
        rf_detr = "dets" in self._layout or kind == "rf_detr"
        if self._layout == PICKED:
            count = next((shape[0] for shape in layer if len(shape) == 1), None)
        else:
            declared = model.outputs[self._outputs[0]].shape
            columns = (declared[-1] if declared else None) or self._blank_logits().shape[-1]
            known = kind or rt_detr or rf_detr
            self._softmax = kind in SOFTMAX_KINDS if known else self._is_softmax(columns, names)
            count = columns - self._softmax
        if names:
            self._classes = names.matched(count, "either" if rf_detr else "first")
        elif count:
            self._classes = LabelMap.unnamed(count)
        else:
            raise model.lacks_names()
        self.names = self._classes.names

    def _is_softmax(self, columns: int, names: ClassNames | None) -> bool:
        """Whether the last column is "no object", in a file that doesn't say what it is."""
        if names and len(names) == columns and not names.ends_in_placeholder:
            return False
        if columns in (80, 91, 92) and (not names or names.coco_classes):
            return columns == 92
        if names and names.numbered and len(names) < columns:
            return columns > max(names.by_id) + 1
        # On a blank image "no object" wins, while every logit of a sigmoid is negative.
        logits = self._blank_logits()
        last_wins = logits.argmax(axis=1) == columns - 1
        if names:
            return bool(np.mean(last_wins | (logits.max(axis=1) > 0)) > 0.5)
        return bool(np.mean(last_wins & (logits[:, -1] > 0)) > 0.5)

    def _blank_logits(self) -> np.ndarray:
        blank = np.full((320, 320, 3), 128, np.uint8)
        return self._infer(self._preprocessing.batch([blank]))[0][0]

    def _input_shape(self, view: np.ndarray) -> Hashable:
        return self._preprocessing.input_shape(view)

    def _detect(self, views: list[np.ndarray]) -> list[Detections]:
        batch = self._preprocessing.batch(views)
        outputs = self._infer(batch)
        if self._layout == PICKED:
            return [
                from_top_classes(xyxy, scores, labels, self._classes)
                for xyxy, scores, labels in zip(*outputs, strict=True)
            ]
        return [
            from_queries(logits, shapes, extent, self._classes, self._softmax)
            for logits, shapes, extent in zip(*outputs, batch.extents, strict=True)
        ]

    def _infer(self, batch: Batch) -> list[np.ndarray]:
        tensor = normalised(batch.planes, self._input.dtype, *self._preprocessing.scaling())
        if batch.mask is not None:
            tensor *= batch.mask[:, None]
        inputs = {self._input.name: tensor}
        if sizes := self._extras.get(SIZES):
            inputs[SIZES] = batch.extents.round().astype(sizes.dtype)
        if mask := self._extras.get(MASK):
            inputs[MASK] = _pixel_mask(batch, mask)
        outputs = self._session(inputs)
        return [outputs[index] for index in self._outputs]


def _pixel_mask(batch: Batch, declared: Tensor) -> np.ndarray:
    """Exporters often fix its size apart from the image's, as the network scales it anyway."""
    sides = zip(declared.shape[1:], batch.planes.shape[2:], strict=True)
    height, width = (fixed or own for fixed, own in sides)
    if batch.mask is None:
        return np.ones((len(batch.planes), height, width), declared.dtype)
    masks = [resize(mask.astype(np.float32), (width, height)) >= 0.5 for mask in batch.mask]
    return np.array(masks, declared.dtype)
