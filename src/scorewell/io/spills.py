"""A temporary file for what does not fit in memory."""

import io
import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterable
from typing import IO, Any

import numpy as np

from scorewell.aliases import Array
from scorewell.errors import refuse_spill

HELD_BYTES = 1 << 24
"""How much of what was piped, downloaded or parsed stays in memory, and needs no temporary file."""


class SpillFile:
    """It has no name, so it goes with its last reference, or when the process ends in any way.

    Until it has more than `held` bytes it stays in memory, and needs no folder to write in.
    """

    def __init__(self, held: int = 1) -> None:
        self.process = os.getpid()
        self._lock = threading.Lock()
        self._file = tempfile.SpooledTemporaryFile(held, prefix="scorewell-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def write(self, pieces: Iterable[bytes | memoryview]) -> slice:
        """Add the pieces at the end, and say where they are."""
        with self._lock:
            start = self._file.seek(0, os.SEEK_END)
            for piece in pieces:
                try:
                    self._file.write(piece)
                    self._file.flush()
                except OSError as error:
                    refuse_spill(tempfile.tempdir or "any usual folder", error.strerror)
            return slice(start, self._file.tell())

    def read(self, span: slice) -> bytes:
        with self._lock:
            self._file.seek(span.start)
            return self._file.read(span.stop - span.start)

    def open(self, span: slice) -> IO[bytes]:
        return io.BufferedReader(_Window(self, span))

    def mapped(self, span: slice) -> Array:
        """Bytes that are read when touched. A map has no position, which a fork would share."""
        return np.memmap(self._file, np.uint8, "r", span.start, span.stop - span.start)

    def store(self, value: object) -> slice:
        return self.write([pickle.dumps(value, pickle.HIGHEST_PROTOCOL)])

    def load(self, span: slice) -> Any:
        return pickle.loads(self.mapped(span).data)


class _Window(io.RawIOBase):
    """One span of a spill, as a file of its own."""

    def __init__(self, spill: SpillFile, span: slice) -> None:
        self.spill, self.position, self.end = spill, span.start, span.stop

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self.spill.read(slice(self.position, min(self.end, self.position + len(buffer))))
        buffer[: len(piece)] = piece
        self.position += len(piece)
        return len(piece)
