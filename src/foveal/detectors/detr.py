"""The default detector, `facebook/detr-resnet-50`, with no need for torch."""

import functools
import hashlib
import threading
from pathlib import Path

import numpy as np

from foveal.core.detections import Detections
from foveal.detectors.model import GPU_BATCH, Model, from_queries
from foveal.detectors.names import COCO_IDS, ClassNames, LabelMap
from foveal.detectors.runtime import Session, gpu_providers, import_quietly, open_session
from foveal.errors import InputError
from foveal.storage.files import cache_folder, replacing
from foveal.storage.text import read_json

REPOSITORY = "facebook/detr-resnet-50"
REVISION = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
WEIGHTS_SHA256 = "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81"
FILES = ("config.json", "model.safetensors")
#: Part of the cached graph's name. Raise it whenever `detr_graph` changes.
GRAPH_VERSION = 1
#: What `detr_graph` builds. A configuration that differs is left to `transformers`.
ARCHITECTURE = {
    "model_type": "detr",
    "d_model": 256,
    "dilation": False,
    "encoder_layers": 6,
    "decoder_layers": 6,
    "encoder_attention_heads": 8,
    "decoder_attention_heads": 8,
    "activation_function": "relu",
    "position_embedding_type": "sine",
}


class Detr(Model):
    """It reads an array of any size as it is. The weights are loaded by `load` or the first call.

    Args:
        folder: holds `config.json` and `model.safetensors`. By default they are downloaded
            once, and no later use touches the network.
        reduced_precision, threads: see `open_session`.
    """

    any_shape = True

    def __init__(
        self,
        folder: str | Path | None = None,
        *,
        reduced_precision: bool = True,
        threads: int | None = None,
    ) -> None:
        self._weights, self._digest, self._classes = None, WEIGHTS_SHA256, LabelMap.of(COCO_IDS)
        if folder:
            config, self._weights = (Path(folder, name) for name in FILES)
            for file in (config, self._weights):
                if not file.is_file():
                    raise InputError(f"{folder} is not a DETR folder: it has no {file.name}.")
            self._digest, self._classes = _sha256(self._weights), _label_map(config, self._weights)
        self.name = "detr" if self._digest == WEIGHTS_SHA256 else f"detr-{self._digest[:12]}"
        self.title = Path(folder).resolve().name if folder else REPOSITORY
        self.names = self._classes.names
        self.batch_size = GPU_BATCH if gpu_providers() else 1
        self._open = functools.partial(
            open_session, reduced_precision=reduced_precision, threads=threads, cache=True
        )
        self._session: Session | None = None
        self._loading = threading.Lock()

    def load(self) -> Session:
        with self._loading:
            self._session = self._session or self._open(_graph_file(self._weights, self._digest))
            return self._session

    def _detect(self, views: list[np.ndarray]) -> list[Detections]:
        height, width = views[0].shape[:2]
        positions = _positions(-(-height // 32), -(-width // 32))
        logits, box_logits = self.load()({"pixels": np.stack(views), "positions": positions})
        shapes = 1 / (1 + np.exp(-box_logits)).astype(float)
        return [
            from_queries(own_logits, own_shapes, (width, height), self._classes, softmax=True)
            for own_logits, own_shapes in zip(logits, shapes, strict=True)
        ]


def reads(folder: Path) -> bool:
    """Whether `Detr` can run the model in a folder."""
    config, weights = (folder / name for name in FILES)
    stated = read_json(config)
    if not isinstance(stated, dict) or any(stated.get(k, v) != v for k, v in ARCHITECTURE.items()):
        return False
    if not weights.is_file():
        return not any(folder.glob("*.bin"))
    layers = _layer_shapes(weights)
    stage = "model.backbone.conv_encoder.model.layer3"
    return f"{stage}.5.conv3.weight" in layers and f"{stage}.6.conv3.weight" not in layers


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


def _layer_shapes(weights: Path) -> dict[str, list[int]]:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(weights, "numpy") as checkpoint:
            names = checkpoint.keys()
            return {name: checkpoint.get_slice(name).get_shape() for name in names}
    except SafetensorError as error:
        raise InputError(f"{weights} is cut short or damaged.") from error


def _label_map(config: Path, weights: Path) -> LabelMap:
    # `transformers` leaves its default of two unnamed classes out of the file.
    names = ClassNames.of(read_json(config).get("id2label", ["LABEL_0", "LABEL_1"]), config)
    head = _layer_shapes(weights).get("class_labels_classifier.bias")
    return names.matched(head[0] - 1 if head else None, "first")  # less "no object"


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _graph_file(weights: Path | None, digest: str) -> Path:
    """The ONNX graph for these weights, or for the published ones, built on first use."""
    path = cache_folder() / f"detr-{digest[:12]}-{GRAPH_VERSION}.onnx"
    if not (path.exists() and path.with_suffix(".data").exists()):
        from foveal.detectors import detr_graph

        with replacing(path) as scratch:
            detr_graph.write(weights or _fetch(FILES[1]), scratch, data=path.with_suffix(".data"))
    return path
