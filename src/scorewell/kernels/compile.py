"""How kernels are compiled, and how their machine code is kept between runs.

Numba has no public way to check what its cache loads, so this module extends its private cache
classes. That is why `pyproject.toml` gives Numba an upper bound; raise it when `tests/kernels`
passes with the new release.
"""

import contextlib
import pickle
import sys
import zlib
from collections.abc import Callable
from functools import cache
from typing import TypeVar, cast

import numba
from numba.core.base import BaseContext
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.core.types import Type

from scorewell.errors import on_command_line

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first use, with floating-point arithmetic exactly as written."""
    return _compile(function)


def vector_kernel(function: Function) -> Function:
    """Compile on first use, letting sums be reordered so that they fill vector registers."""
    return _compile(function, fastmath={"reassoc", "nsz"})


def bare_kernel(function: Function) -> Function:
    """For a kernel that makes no array. Passing one to another then counts no references."""
    return _compile(function, _nrt=False, forceinline=True)


def _compile(function: Function, **options: object) -> Function:
    decorate = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    compiled = decorate(function)
    # Numba raises when no folder is writable. Each process then compiles for itself.
    with contextlib.suppress(RuntimeError):
        compiled._cache = _CheckedCache(function)
    return cast(Function, compiled)


class _ChecksummedCode(CompileResultCacheImpl):  # type: ignore[misc]
    """Stores compiled code with a checksum, since loading damaged code can crash the process."""

    def reduce(self, compiled: CompileResult) -> tuple[int, bytes]:
        # The last part names the modules of Numba's that the code came from, and loading it would
        # import them. Only code that prints or calls back into Python needs it.
        *parts, _ = super().reduce(compiled)
        code = dumps((*parts, ()))
        return zlib.crc32(code), code

    def rebuild(self, context: BaseContext, stored: tuple[int, bytes]) -> CompileResult | None:
        checksum, code = stored
        if zlib.crc32(code) != checksum:
            return None
        return super().rebuild(context, pickle.loads(code))


class _CheckedCache(FunctionCache):  # type: ignore[misc]
    """A cache that treats a damaged or misfiled entry as missing, so that it is written anew."""

    _impl_class = _ChecksummedCode

    def load_overload(self, types: tuple[Type, ...], context: BaseContext) -> CompileResult | None:
        """The code for arguments of these types, or None if Numba must compile it."""
        try:
            # Numba's own method first imports all that compiling needs: a fifth of a short run.
            rtsys.initialize(context)
            compiled = self._load_overload(types, context)
        except Exception:  # Unpickling a damaged file can raise any error at all.
            compiled = None
        # Two processes that compile at once can leave one type's code filed under another type.
        if compiled is not None and tuple(compiled.signature.args) == tuple(types):
            return compiled
        if on_command_line.get():
            _announce_once()
        return None

    def save_overload(self, types: tuple[Type, ...], compiled: CompileResult) -> None:
        """Keep new code for later runs."""
        try:
            super().save_overload(types, compiled)
        except Exception:  # Saving reads the index first. If that is damaged, start an empty one.
            with contextlib.suppress(OSError):  # A full disk costs only the next run's time.
                self.flush()
                super().save_overload(types, compiled)


@cache
def _announce_once() -> None:
    print("Compiling for this kind of input. Later runs will skip this.", file=sys.stderr)
