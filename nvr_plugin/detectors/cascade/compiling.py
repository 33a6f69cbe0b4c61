"""Compiling the cascade's loops once, and not at every start."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(signature: str, fastmath: bool = False) -> Callable[[Callable[..., Any]], Any]:
    def compile_now(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(signature, nogil=True, cache=True, fastmath=fastmath)(function)
        except RuntimeError:  # numba has no folder to write to, as in a read-only container
            return numba.njit(signature, nogil=True, fastmath=fastmath)(function)

    return compile_now
