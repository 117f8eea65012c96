"""How the inner loops are compiled: cached on disk, and free to reorder sums so they vectorise."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with Numba. Infinities keep their meaning, since they mark what can't be reached."""
    fastmath = {"reassoc", "contract", "nsz"}
    compile_ = numba.njit(cache=True, nogil=True, fastmath=fastmath, error_model="numpy")
    return cast(Function, compile_(function))
