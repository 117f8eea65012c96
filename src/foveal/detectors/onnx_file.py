"""What an ONNX file says about itself."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from foveal.detectors.model import GPU_BATCH
from foveal.detectors.onnx_schema import ModelProto
from foveal.detectors.runtime import Session, gpu_providers, open_session
from foveal.errors import InputError

#: Dynamic quantisation, which ONNX Runtime runs about twice as fast as OpenVINO does.
INTEGER_OPERATORS = frozenset({"ConvInteger", "MatMulInteger"})
#: By `onnx.TensorProto.DataType`, those that a detector takes or gives.
DTYPES = {1: "f4", 2: "u1", 6: "i4", 7: "i8", 9: "bool", 10: "f2", 11: "f8"}


@dataclass(frozen=True)
class Tensor:
    """An input or output. A dimension that the file leaves open is None."""

    name: str
    shape: tuple[int | None, ...]
    dtype: np.dtype


@dataclass(frozen=True)
class OnnxFile:
    path: Path
    digest: str
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    metadata: dict[str, str]
    operators: frozenset[str]
    #: The shape of each weight, by name.
    constants: dict[str, tuple[int, ...]]

    @classmethod
    def read(cls, path: str | Path) -> "OnnxFile":
        content = Path(path).read_bytes()
        try:
            model = ModelProto.FromString(content)
        except DecodeError as error:
            raise InputError(f"{path} is not an ONNX file, or is damaged.") from error
        graph = model.graph
        if not graph.output:
            raise InputError(f"{path} is not an ONNX file, or is damaged.")
        constants = {tensor.name: tuple(tensor.dims) for tensor in graph.initializer}
        return cls(
            path=Path(path),
            digest=hashlib.sha256(content).hexdigest()[:12],
            inputs=tuple(_tensor(x) for x in graph.input if x.name not in constants),
            outputs=tuple(_tensor(x) for x in graph.output),
            metadata={entry.key: entry.value for entry in model.metadata_props},
            operators=frozenset(node.op_type for node in graph.node),
            constants=constants,
        )

    @property
    def name(self) -> str:
        return f"onnx-{self.digest}"

    def image_input(
        self, channels: Collection[int] = (3,), besides: Collection[str] = ()
    ) -> Tensor:
        """The one input, `besides` those named, which must be floats of (B, channels, H, W)."""
        inputs = [x for x in self.inputs if x.name not in besides]
        forms = [(len(x.shape), x.dtype.kind) for x in inputs]
        if forms != [(4, "f")] or inputs[0].shape[1] not in (*channels, None):
            raise self.refusal("it doesn't take one RGB image")
        return inputs[0]

    def batch_size(self) -> int:
        """See `Model`."""
        return self._fixed_batch() or (GPU_BATCH if gpu_providers() else 1)

    def open(self, threads: int | None = None) -> Session:
        """A session that takes a batch of any size, whatever size the file fixes."""
        quantised = bool(self.operators & INTEGER_OPERATORS)
        with self._running():
            session = open_session(self.path, quantised=quantised, threads=threads)
        size = self._fixed_batch()

        def run(inputs: Mapping[str, np.ndarray]) -> list[np.ndarray]:
            count = len(next(iter(inputs.values())))
            with self._running():
                if size in (None, count):
                    return session(inputs)
                # The last batch is filled up with the first images again.
                batches = (
                    np.arange(start, start + size) % count for start in range(0, count, size)
                )
                parts = [session({k: x[rows] for k, x in inputs.items()}) for rows in batches]
            return [np.concatenate(output)[:count] for output in zip(*parts, strict=True)]

        return run

    def lacks_names(self) -> InputError:
        return InputError(
            f"{self.path} carries no class names. If it is a detector, "
            f"list them, one a line, in {self.path.with_suffix('.txt').name} beside it."
        )

    def _fixed_batch(self) -> int | None:
        if "NonMaxSuppression" in self.operators:  # exporters unroll it for one size of batch
            return self.inputs[0].shape[0] or int(self.metadata.get("batch", 1))
        return self.inputs[0].shape[0]

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # neither runtime's errors share a narrower base
            cause = " ".join(str(error).split())[-200:]
            raise InputError(f"{self.path} can't be run: {cause}") from error

    def refusal(self, reason: str) -> InputError:
        """The error for a model that isn't of a kind that foveal reads."""
        return InputError(
            f"{self.path} is not a detector that foveal can read: {reason}. "
            "Wrap it in a Python function instead."
        )


def normalised(
    planes: np.ndarray, dtype: np.dtype, gain: np.ndarray | float, offset: np.ndarray | None = None
) -> np.ndarray:
    """(B, channels, H, W) uint8 as a file's input."""
    tensor = np.multiply(planes, gain, dtype=np.float32, order="C")
    if offset is not None:
        tensor += offset
    return tensor.astype(dtype, copy=False)


def _tensor(value: Any) -> Tensor:
    kind = value.type.tensor_type
    dtype = DTYPES.get(kind.elem_type, "object")
    shape = tuple(dim.dim_value if dim.dim_value > 0 else None for dim in kind.shape.dim)
    return Tensor(value.name, shape, np.dtype(dtype))
