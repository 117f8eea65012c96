"""What the adapters of PyTorch models share."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from foveal.detectors.model import GPU_BATCH


class TorchNetwork:
    """Runs a module on its own device and in its own precision.

    It takes (B, channels, H, W) uint8, and gives the module that times `gain` plus `offset`. The
    scaling is done on the device, as on the CPU it takes longer than a GPU does for the network.

    Args:
        mask_argument: what the module calls its mask of the pixels that aren't padding, if any.
    """

    def __init__(
        self,
        module: Any,
        gain: ArrayLike,
        offset: ArrayLike = 0.0,
        mask_argument: str | None = None,
    ) -> None:
        import torch

        self._module, self._mask_argument = module.eval(), mask_argument
        self._sample = next(module.parameters())
        self._gain, self._offset = (
            torch.tensor(np.array(x, np.float32), device=self._sample.device)
            for x in (gain, offset)
        )
        self.batch_size = 1 if self._sample.device.type == "cpu" else GPU_BATCH

    def __call__(self, planes: np.ndarray, mask: np.ndarray | None = None) -> Any:
        """Where a (B, H, W) `mask` is false, the module is given zeros."""
        import torch

        with torch.inference_mode():
            pixels = torch.from_numpy(planes).to(self._sample.device).contiguous().float()
            pixels.mul_(self._gain).add_(self._offset)
            further = {}
            if mask is not None:
                shown = torch.from_numpy(mask).to(self._sample.device)
                pixels.mul_(shown[:, None])
                further = {self._mask_argument: shown.long()} if self._mask_argument else {}
            return self._module(pixels.to(self._sample), **further)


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
