"""Open a file in the format that its first bytes show, whatever its name."""

import codecs
import contextlib
import glob
import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, cast
from zipfile import BadZipFile, ZipFile, is_zipfile

import polars as pl

from scorewell.errors import InputError
from scorewell.io.columnar import typed_part
from scorewell.io.names import FileOptions
from scorewell.io.parts import Part
from scorewell.io.records import array_part, lines_part
from scorewell.io.spills import HELD_BYTES, SpillFile
from scorewell.io.text import text_part
from scorewell.io.urls import downloaded, fetching, is_url, scanned, without_secrets

MOST_BYTES = 1 << 31
"""The most that is unpacked into memory at once, so that a small archive cannot fill it."""

_GZIP_SAMPLE = 1 << 16
"""So many bytes are unpacked to see how much gzip has shrunk a table."""

_CHUNK_BYTES = 1 << 24
"""How much is held in memory at a time while content is only being measured."""

_SIGNATURE_BYTES = 64
"""Enough for any signature below, or for the white space before JSON's first bracket."""

_JSON_ARRAY = re.compile(rb"\[\s*([{\]]|$)")
"""Of records. Any other bracket opens a header, such as `[actual]`."""

_GZIP = b"\x1f\x8b"
_XLSX = b"PK\x03\x04"
_XLS = b"\xd0\xcf\x11\xe0"
_PARQUET = b"PAR1"
_ARROW_FILE = b"ARROW1"
_ARROW_STREAM = b"\xff\xff\xff\xff"

_POLARS_FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


@contextlib.contextmanager
def reading(label: str) -> Iterator[None]:
    """Name the file in any failure to read it."""
    try:
        with fetching(label) if is_url(label) else contextlib.nullcontext():
            yield
    except (OSError, EOFError, BadZipFile, zlib.error, *_POLARS_FAILURES) as error:
        cause = getattr(error, "strerror", None) or str(error).strip().split("\n")[0]
        raise InputError(
            f"cannot read {label}: {cause}; check the file or write it again"
        ) from None


def open_part(
    path: str,
    options: FileOptions,
    suits: Callable[[Sequence[str]], bool],
    spill: SpillFile | None = None,
) -> Part:
    """Open one file or URL, or standard input for `-`.

    `suits` chooses among a workbook's sheets: it says whether column names are the ones wanted.
    `spill` keeps what is piped, downloaded or parsed. Many files share one.
    """
    spill = spill or SpillFile(HELD_BYTES)
    label = "standard input" if path == "-" else without_secrets(path)
    with reading(label):
        if is_url(path) and (scan := scanned(path)) is not None:
            return typed_part(label, scan, seekable=True)
        content = _Content(path, label, spill)
        with content.open() as stream:
            start = stream.read(_SIGNATURE_BYTES)
        if start.startswith((_XLSX, _XLS)):
            from scorewell.io.workbook import workbook_part

            return workbook_part(label, _workbook_bytes(content), options.sheet, suits)
        if start.startswith(_PARQUET):
            return _columnar_part(content, pl.scan_parquet)
        if start.startswith(_ARROW_FILE):
            return _columnar_part(content, pl.scan_ipc)
        if start.startswith(_ARROW_STREAM):
            return typed_part(label, pl.read_ipc_stream(content.read()).lazy())
        start = start.removeprefix(codecs.BOM_UTF8).lstrip()
        if _JSON_ARRAY.match(start):
            return array_part(label, content.read(), spill)
        if start.startswith(b"{"):
            with content.open() as stream:
                return lines_part(label, stream, spill)
        in_place = None if content.gzipped or content.kept is not None else Path(path)
        return text_part(label, content.open, options, content.estimated_size(), in_place)


class _Content:
    """The bytes of a file, pipe or URL, unpacked if gzipped. They can be read many times."""

    def __init__(self, path: str, label: str, spill: SpillFile) -> None:
        self.path, self.label, self.spill = path, label, spill
        self.kept: slice | None = None
        """Where in the spill a copy is, of what is not a file on a disk."""
        if path == "-":
            self.kept = spill.write(_chunks(sys.stdin.buffer))
        elif is_url(path):
            self.kept = spill.write(downloaded(path))
        elif not Path(path).is_file():
            with Path(path).open("rb") as pipe:
                self.kept = spill.write(_chunks(pipe))
        with self._open_stored() as stream:
            self.gzipped = stream.read(len(_GZIP)) == _GZIP

    def _open_stored(self) -> IO[bytes]:
        return Path(self.path).open("rb") if self.kept is None else self.spill.open(self.kept)

    def open(self) -> IO[bytes]:
        """A new stream of the content, from its start."""
        if not self.gzipped:
            return self._open_stored()
        # gzip closes only a file that it opened itself, so it is given the path if there is one.
        packed = self.path if self.kept is None else self._open_stored()
        return cast(IO[bytes], gzip.open(packed))

    def read(self) -> bytes:
        """All of the content. It is measured first, and refused if it is too large to hold."""
        size = 0
        with self.open() as stream:
            for chunk in _chunks(stream):
                size += len(chunk)
                _check_unpacked_size(self.label, size)
        with self.open() as stream:
            return stream.read()

    def estimated_size(self) -> int:
        """About how many bytes there are."""
        kept = self.kept
        stored_size = Path(self.path).stat().st_size if kept is None else kept.stop - kept.start
        if not self.gzipped:
            return stored_size
        with self._open_stored() as stream:
            sample, unpacker = stream.read(_GZIP_SAMPLE), zlib.decompressobj(16 + zlib.MAX_WBITS)
        unpacked = unpacker.decompress(sample)
        return stored_size * len(unpacked) // (len(sample) - len(unpacker.unused_data))


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    while chunk := stream.read(_CHUNK_BYTES):
        yield chunk


def _check_unpacked_size(label: str, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{label} unpacks to over 2 GiB; save it as Parquet or CSV")


def _workbook_bytes(content: _Content) -> bytes:
    """The bytes of a workbook. An xlsx file is a zip archive, so its members are measured too."""
    workbook = content.read()
    stream = io.BytesIO(workbook)
    if is_zipfile(stream):
        members = ZipFile(stream).infolist()
        _check_unpacked_size(content.label, sum(member.file_size for member in members))
    return workbook


def _columnar_part(content: _Content, scan: Callable[..., pl.LazyFrame]) -> Part:
    """A Parquet or Arrow file. Polars reads it in place if it is on a disk and not gzipped."""
    if content.gzipped or content.kept is not None:
        return typed_part(content.label, scan(content.read()))
    table = scan(glob.escape(content.path), hive_partitioning=False)
    parquet = content.path if scan is pl.scan_parquet else None
    return typed_part(content.label, table, seekable=True, parquet=parquet)
