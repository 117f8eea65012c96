"""Small random models, built by `transformers` and judged by its own post-processing."""

import numpy as np
import pytest
from libraries import assert_holds, enliven, library, picture

import foveal
from foveal.detectors import detr
from foveal.detectors.transformers import Transformers
from foveal.errors import InputError

hf = library("transformers")
torch = library("torch")
pytestmark = pytest.mark.filterwarnings("ignore")

SIDE = 128
LABELS = {"id2label": {0: "ship", 1: "buoy", 2: "raft"}, "num_queries": 20}
LAYERS = {"encoder_layers": 1, "decoder_layers": 2, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
SIZES = {"embedding_size": 8, "hidden_sizes": [8, 16, 32, 64], "depths": [1] * 4}
STAGES = {"out_features": ["stage2", "stage3", "stage4"]}


def build(kind):
    torch.manual_seed(0)
    if kind in ("Detr", "ConditionalDetr"):
        settings = {"backbone_config": hf.ResNetConfig(**SIZES), "init_std": 0.2}
        processor = getattr(hf, f"{kind}ImageProcessor")(do_resize=False)
    else:
        settings = {
            "backbone_config": hf.RTDetrResNetConfig(**SIZES, **STAGES),
            "encoder_in_channels": [16, 32, 64],
            "encoder_hidden_dim": 32,
            "decoder_in_channels": [32] * 3,
        }
        processor = hf.RTDetrImageProcessor(size={"height": SIDE, "width": SIDE})
    config = getattr(hf, f"{kind}Config")(d_model=32, **LABELS, **LAYERS, **settings)
    return enliven(getattr(hf, f"{kind}ForObjectDetection")(config), SIDE), processor


def check(detector, model, processor):
    views = [picture(SIDE, SIDE, seed=7), picture(SIDE, SIDE, seed=8)]
    if detector.any_shape:
        views.append(picture(160, 96))
    for view, found in zip(views, detector.batch(views), strict=True):
        with torch.no_grad():
            output = model(**processor(images=view, return_tensors="pt").to(model.device))
        sizes = [view.shape[:2]]
        (own,) = processor.post_process_object_detection(output, threshold=0, target_sizes=sizes)
        assert_holds(found, own["boxes"], own["scores"], own["labels"], view)
        assert found.exclusive == (model.config.model_type == "detr")


class Raw(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, pixels):
        output = self.model(pixels)
        return output.logits, output.pred_boxes


class Picked(Raw):
    """With the best pairs of a query and a class picked, as RT-DETR's own export has them."""

    def forward(self, pixels, sizes):
        logits, shapes = super().forward(pixels)
        scores, pairs = logits.sigmoid().flatten(1).topk(30)
        centre, extent = shapes.gather(1, (pairs // 3)[..., None].expand(-1, -1, 4)).chunk(2, -1)
        xyxy = torch.cat([centre - extent / 2, centre + extent / 2], -1)
        return pairs % 3, xyxy * sizes.repeat(1, 2)[:, None], scores


def export(module, path, inputs, outputs):
    options = {"input_names": list(inputs), "output_names": outputs, "opset_version": 17}
    torch.onnx.export(module.eval(), tuple(inputs.values()), path, dynamo=False, **options)
    return path


@pytest.mark.parametrize("kind", ["Detr", "ConditionalDetr", "RTDetr", "DFine"])
def test_a_folder_a_model_and_a_pipeline_agree_with_the_library(tmp_path, kind):
    model, processor = build(kind)
    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    pipeline = hf.pipeline("object-detection", model=model, image_processor=processor)
    for spec in (tmp_path, type(model).from_pretrained(tmp_path), pipeline):
        detector = foveal.load_detector(spec)
        assert detector.names == ("ship", "buoy", "raft")
        assert detector.title == (type(model).__name__ if spec is pipeline else tmp_path.name)
        check(detector, model, processor)


@pytest.mark.parametrize("kind", ["Detr", "ConditionalDetr", "RTDetr", "DFine"])
def test_an_export_agrees_with_the_library(tmp_path, kind):
    model, processor = build(kind)
    inputs = {"pixel_values": torch.rand(1, 3, SIDE, SIDE)}
    path = export(Raw(model), tmp_path / "model.onnx", inputs, ["logits", "pred_boxes"])
    (tmp_path / "classes.txt").write_text("ship\nbuoy\nraft\n")
    check(foveal.load_detector(path), model, processor)
    (tmp_path / "classes.txt").unlink()
    model.config.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    assert foveal.load_detector(path).names == ("ship", "buoy", "raft")
    check(foveal.load_detector(path), model, processor)


@pytest.mark.parametrize("kind", ["RTDetr", "DFine"])
def test_an_export_that_picks_its_classes(tmp_path, kind):
    model, processor = build(kind)
    inputs = {"images": torch.rand(1, 3, SIDE, SIDE), "orig_target_sizes": torch.tensor([[9, 9]])}
    path = export(Picked(model), tmp_path / "model.onnx", inputs, ["labels", "boxes", "scores"])
    assert foveal.load_detector(path).names == ("0", "1", "2")
    check(foveal.load_detector(path), model, processor)


@pytest.mark.parametrize("kind", ["Detr", "RTDetr"])
def test_a_processor_that_pads_gives_the_librarys_input(kind):
    model, _ = build(kind)
    processor = getattr(hf, f"{kind}ImageProcessor")(
        size={"max_height": SIDE, "max_width": SIDE},
        do_pad=True,
        pad_size={"height": SIDE, "width": SIDE},
    )
    detector = Transformers(model, processor)
    assert (detector.input_size, detector.any_shape) == ((SIDE, SIDE), False)
    views = [picture(SIDE, 72), picture(96, SIDE)]
    for view, found in zip(views, detector.batch(views), strict=True):
        with torch.no_grad():
            output = model(**processor(images=view, return_tensors="pt").to(model.device))
        # The processor gives the labels for training in shares of the padded image.
        sizes = [(SIDE, SIDE)]
        (own,) = processor.post_process_object_detection(output, threshold=0, target_sizes=sizes)
        assert_holds(found, own["boxes"], own["scores"], own["labels"], view)


def test_deimv2_on_dinov3_is_normalised_with_no_processor_at_hand(tmp_path):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    backbone = hf.DINOv3ViTConfig(
        **sizes, num_hidden_layers=3, num_register_tokens=4, out_indices=[1, 2, 3]
    )
    widths = {"d_model": 32, "encoder_hidden_dim": 32, "decoder_in_channels": [32] * 3}
    config = hf.Deimv2Config(
        backbone_config=backbone, eval_size=[SIDE, SIDE], **widths, **LABELS, **LAYERS
    )
    model = enliven(hf.Deimv2ForObjectDetection(config), SIDE)
    processor = hf.RTDetrImageProcessor(size={"height": SIDE, "width": SIDE}, do_normalize=True)
    check(foveal.load_detector(model), model, processor)
    inputs = {"images": torch.rand(1, 3, SIDE, SIDE), "orig_target_sizes": torch.tensor([[9, 9]])}
    path = export(Picked(model), tmp_path / "model.onnx", inputs, ["labels", "boxes", "scores"])
    check(foveal.load_detector(path), model, processor)


def test_names_that_do_not_fit_the_head_are_refused():
    model, _ = build("ConditionalDetr")
    model.config.id2label = {0: "ship"}
    with pytest.raises(InputError, match="scores 3 classes"):
        foveal.load_detector(model)


def test_the_default_detector_is_the_librarys_detr():
    model = hf.DetrForObjectDetection.from_pretrained(detr.REPOSITORY, revision=detr.REVISION)
    view = picture(320, 256)
    theirs, ours = foveal.load_detector(model)(view), detr.Detr(reduced_precision=False)(view)
    assert theirs.names == ours.names
    assert len(ours) > 3
    np.testing.assert_allclose(theirs.xyxy, ours.xyxy, atol=0.1)
    np.testing.assert_allclose(theirs.scores, ours.scores, atol=1e-3)


def test_a_classifier_is_refused():
    with pytest.raises(InputError, match="not a model for object detection"):
        foveal.load_detector(hf.ResNetForImageClassification(hf.ResNetConfig(**SIZES)))
