"""What the adapters of PyTorch models share."""

import hashlib
from typing import Any

import numpy as np

from foveal.detectors.model import GPU_BATCH


class TorchNetwork:
    """Runs a module, on its own device and in its own precision, from and to NumPy."""

    def __init__(self, module: Any) -> None:
        self._module = module.eval()
        self._sample = next(module.parameters())
        self.batch_size = 1 if self._sample.device.type == "cpu" else GPU_BATCH

    def __call__(self, tensor: np.ndarray) -> Any:
        import torch

        with torch.inference_mode():
            return self._module(torch.from_numpy(tensor).to(self._sample))


def as_array(tensor: Any) -> np.ndarray:
    return tensor.float().cpu().numpy()


def name_of_weights(module: Any) -> str:
    """The same for a model whether it comes as a file or as an object."""
    digest = hashlib.sha256()
    for tensor in module.state_dict().values():
        digest.update(np.ascontiguousarray(as_array(tensor)).data)
    return f"torch-{digest.hexdigest()[:12]}"


def on_best_device(module: Any, threads: int | None) -> Any:
    """For a model that foveal loads itself."""
    import torch

    if threads:
        torch.set_num_threads(threads)
    return module.float().to("cuda" if torch.cuda.is_available() else "cpu")
