"""How the inner loops are compiled: cached on disk, and free to reorder sums so they vectorise."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with Numba. Infinities keep their meaning, since they mark what can't be reached."""
    options = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}
    return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))
