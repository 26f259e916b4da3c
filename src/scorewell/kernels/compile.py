"""The compile options, in one place."""

import contextlib
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from scorewell.errors import on_command_line

Function = TypeVar("Function", bound=Callable[..., Any])


class _CheckedCache(FunctionCache):  # type: ignore[misc]
    """Two processes that compile at once can leave one type's code filed under another type."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        found = super().load_overload(signature, context)
        if found and tuple(found.signature.args) == tuple(signature):
            return found
        if on_command_line.get():
            _announce()
        return None


@cache
def _announce() -> None:
    print("Compiling for this kind of input. Later runs will skip this.", file=sys.stderr)


def _compile(function: Function, **options: object) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    # Numba raises when no folder is writable. Each process then compiles for itself.
    with contextlib.suppress(RuntimeError):
        compiled._cache = _CheckedCache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile on first use, with floating-point arithmetic exactly as written."""
    return _compile(function)


def vector_kernel(function: Function) -> Function:
    """Compile on first use, letting sums be reordered so that they fill vector registers."""
    return _compile(function, fastmath={"reassoc", "nsz"})
