"""The default detector, `facebook/detr-resnet-50`, with no need for torch."""

import functools
import hashlib
import json
from pathlib import Path

import numpy as np

from foveal import boxes
from foveal.detections import WEAKEST_CUE, Detections
from foveal.detectors.runtime import Runtime, import_quietly, open_session
from foveal.errors import InputError
from foveal.files import cache_folder, replacing

REPOSITORY = "facebook/detr-resnet-50"
REVISION = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
WEIGHTS_SHA256 = "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81"
FILES = ("config.json", "model.safetensors")
#: Part of the cached graph's name. Raise it whenever `detr_graph` changes.
GRAPH_VERSION = 1
#: The ids among COCO's 91 that have no labels, and so were never trained.
UNUSED_IDS = frozenset({0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83})


class Detr:
    """Call it on an RGB array of any size, which it reads as it is.

    Args:
        folder: holds `config.json` and `model.safetensors`. By default they are downloaded
            once, and no later use touches the network.
        runtime, reduced_precision, threads: see `open_session`.
    """

    input_size = 640
    any_shape = True

    def __init__(
        self,
        folder: str | Path | None = None,
        *,
        runtime: Runtime | None = None,
        reduced_precision: bool = True,
        threads: int | None = None,
    ) -> None:
        config, weights = (Path(folder, name) if folder else _fetch(name) for name in FILES)
        for file in (config, weights):
            if not file.is_file():
                raise InputError(f"{folder} is not a DETR model's folder: it has no {file.name}.")
        digest = _sha256(weights) if folder else WEIGHTS_SHA256
        #: What a calibration knows this detector by.
        self.name = "detr" if digest == WEIGHTS_SHA256 else f"detr-{digest[:12]}"
        labels = _labels(config)
        self._columns = [i for i in sorted(labels) if len(labels) != 91 or i not in UNUSED_IDS]
        self.names = tuple(labels[i] for i in self._columns)
        self._session = open_session(
            _graph_file(weights, digest),
            runtime=runtime,
            reduced_precision=reduced_precision,
            threads=threads,
        )

    def __call__(self, pixels: np.ndarray) -> Detections:
        height, width = pixels.shape[:2]
        positions = _positions(-(-height // 32), -(-width // 32))
        inputs = {"pixels": np.ascontiguousarray(pixels[None]), "positions": positions}
        (logits,), (box_logits,) = self._session(inputs)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        scores = (odds / odds.sum(axis=1, keepdims=True))[:, self._columns]
        shape = np.tile([width, height], 2) / (1 + np.exp(-box_logits))
        keep = scores.max(axis=1) >= WEAKEST_CUE
        xyxy = boxes.from_centres(shape[keep, :2], shape[keep, 2:])
        return Detections(xyxy, scores[keep], self.names, exclusive=True)


@functools.lru_cache(maxsize=8)
def _positions(rows: int, columns: int) -> np.ndarray:
    """DETR's sine encoding of each feature cell's place, (1, rows · columns, 256)."""
    periods = 10_000 ** (np.arange(64) / 64)
    place = (np.indices((rows, columns)).reshape(2, -1).T + 1) / (rows, columns)
    angles = 2 * np.pi * place[..., None] / periods
    waves = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
    return waves.reshape(1, rows * columns, 256).astype(np.float32)


def _fetch(name: str) -> Path:
    """A file of the published model: the hub's cached copy, or else a download."""
    hub = import_quietly("huggingface_hub")
    cached = hub.try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
    if isinstance(cached, str):
        return Path(cached)
    try:
        return Path(hub.hf_hub_download(REPOSITORY, name, revision=REVISION))
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        raise InputError(
            f"Can't download {REPOSITORY} from huggingface.co ({type(error).__name__}). Connect "
            f"once, or name a folder that holds its {' and '.join(FILES)} as the detector."
        ) from error


def _labels(config: Path) -> dict[int, str]:
    try:
        return {int(i): name for i, name in json.loads(config.read_bytes())["id2label"].items()}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{config} is not a DETR configuration with class names.") from error


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _graph_file(weights: Path, digest: str) -> Path:
    """The ONNX graph for these weights, built on first use."""
    path = cache_folder() / f"detr-{digest[:12]}-{GRAPH_VERSION}.onnx"
    if not path.exists():
        from foveal.detectors import detr_graph

        with replacing(path) as scratch:
            detr_graph.write(weights, scratch, data=path.with_suffix(".data"))
    return path
