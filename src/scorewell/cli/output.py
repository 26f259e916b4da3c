"""Standard output and error that cannot turn a gate's exit status into another."""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Any, TextIO, cast

from scorewell.errors import InputError


class _Guarded:
    """A stream that goes quiet once its reader has left, as `head` does."""

    def __init__(self, stream: TextIO, name: str) -> None:
        self._stream, self._name = stream, name

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._failing_once():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._failing_once():
            self._stream.flush()

    @contextlib.contextmanager
    def _failing_once(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Python flushes the stream again at exit, and would change the status if that failed.
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if not isinstance(error, BrokenPipeError):
                raise InputError(
                    f"cannot write to {self._name}: {error.strerror}; send it elsewhere"
                ) from None


@contextlib.contextmanager
def guarded_stdout() -> Iterator[None]:
    """Within it a closed pipe is ignored, and any other failure to print is an `InputError`."""
    stream = _Guarded(sys.stdout, "standard output")
    with contextlib.redirect_stdout(cast(TextIO, stream)):
        try:
            yield
        finally:
            stream.flush()


def print_error(message: str) -> None:
    """If even this cannot be written, the exit status is all that is left to say it."""
    with contextlib.suppress(InputError):
        print(f"error: {message}", file=_Guarded(sys.stderr, "standard error"), flush=True)
