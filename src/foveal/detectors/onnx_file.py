"""What an ONNX file says about itself."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from foveal.detectors.runtime import Runtime, Session, open_session
from foveal.errors import InputError

#: Dynamic quantisation, which ONNX Runtime runs about twice as fast as OpenVINO does.
INTEGER_OPERATORS = frozenset({"ConvInteger", "MatMulInteger"})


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
    quantised: bool

    @classmethod
    def read(cls, path: str | Path) -> "OnnxFile":
        content = Path(path).read_bytes()
        try:
            model = onnx.load_model_from_string(content)
        except DecodeError as error:
            raise InputError(f"{path} is not an ONNX file, or is damaged.") from error
        graph = model.graph
        constants = {tensor.name for tensor in graph.initializer}
        return cls(
            path=Path(path),
            digest=hashlib.sha256(content).hexdigest()[:12],
            inputs=tuple(_tensor(x) for x in graph.input if x.name not in constants),
            outputs=tuple(_tensor(x) for x in graph.output),
            metadata={entry.key: entry.value for entry in model.metadata_props},
            quantised=any(node.op_type in INTEGER_OPERATORS for node in graph.node),
        )

    def open(self, runtime: Runtime | None = None, threads: int | None = None) -> Session:
        runtime = runtime or ("onnxruntime" if self.quantised else None)
        try:
            return open_session(self.path, runtime=runtime, threads=threads)
        except Exception as error:  # neither runtime's errors share a narrower base
            cause = " ".join(str(error).split())[-200:]
            raise InputError(f"{self.path} can't be run: {cause}") from error

    def refusal(self, reason: str) -> InputError:
        """The error for a model that isn't of a kind that foveal reads."""
        return InputError(
            f"{self.path} is not a detector that foveal can read: {reason}. "
            "Wrap it in a Python function instead."
        )


def _tensor(value: onnx.ValueInfoProto) -> Tensor:
    kind = value.type.tensor_type
    dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type or onnx.TensorProto.STRING)
    shape = tuple(dim.dim_value if dim.dim_value > 0 else None for dim in kind.shape.dim)
    return Tensor(value.name, shape, np.dtype(dtype))
