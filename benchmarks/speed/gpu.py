"""The time for each view through the torch adapters on a GPU, beside the bare network's.

The weights are random, which takes the same time but gives YOLOv8n no boxes to sort.
"""

import argparse
import time
from functools import partial

import numpy as np
import torch

import foveal
from foveal.detectors.runtime import import_quietly
from foveal.evaluation.tables import table

SIDE, BATCHES = 640, (1, 8)


def milliseconds(call, views: int) -> str:
    laps = []
    for _ in range(60):
        started = time.perf_counter()
        call()
        torch.cuda.synchronize()
        laps.append(time.perf_counter() - started)
    return f"{1000 * np.median(laps[10:]) / views:.1f} ms"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def main(args: argparse.Namespace) -> None:
    hf, yolo = import_quietly("transformers"), import_quietly("ultralytics").YOLO("yolov8n.yaml")
    config = hf.DetrConfig(backbone_config=hf.ResNetConfig(), num_labels=91)
    detr = hf.DetrForObjectDetection(config).cuda().eval()
    yolo.cuda().eval()
    view = np.random.default_rng(0).integers(0, 256, (SIDE, SIDE, 3), np.uint8)
    pixels = torch.rand(max(BATCHES), 3, SIDE, SIDE, device="cuda")
    ours = {"YOLOv8n": foveal.load_detector(yolo), "DETR": foveal.load_detector(detr)}
    yolo.fuse()
    calls = {
        "YOLOv8n, the network": lambda count: yolo.model(pixels[:count]),
        "YOLOv8n, foveal": lambda count: ours["YOLOv8n"].batch([view] * count),
        "YOLOv8n, `predict`": lambda count: yolo.predict([view] * count, verbose=False),
        "DETR, the network": lambda count: detr(pixels[:count]),
        "DETR, foveal": lambda count: ours["DETR"].batch([view] * count),
    }
    with torch.inference_mode():
        rows = [
            [name, *(milliseconds(partial(call, count), count) for count in BATCHES)]
            for name, call in calls.items()
        ]
    print(torch.cuda.get_device_name())
    print(table(["For each view", *(f"In batches of {count}" for count in BATCHES)], rows))
