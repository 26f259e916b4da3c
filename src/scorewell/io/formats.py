"""Open a file in the format that its first bytes show, whatever its name."""

import codecs
import contextlib
import glob
import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, cast
from zipfile import BadZipFile, ZipFile, is_zipfile

import polars as pl

from scorewell.errors import InputError
from scorewell.io.names import FileOptions
from scorewell.io.parts import LINE, Part
from scorewell.io.text import text_part

MOST_BYTES = 1 << 31
"""The most that is unpacked into memory at once, so that a small archive cannot fill it."""

_GZIP_RATIO = 5
"""About how much gzip shrinks a table."""

_CHUNK_BYTES = 1 << 24
"""How much is held in memory at a time while content is only being measured."""

_SIGNATURE_BYTES = 64
"""Enough for any signature below, or for the white space before JSON's first bracket."""

_GZIP = b"\x1f\x8b"
_XLSX = b"PK\x03\x04"
_XLS = b"\xd0\xcf\x11\xe0"
_PARQUET = b"PAR1"
_ARROW_FILE = b"ARROW1"
_ARROW_STREAM = b"\xff\xff\xff\xff"


@contextlib.contextmanager
def reading(label: str) -> Iterator[None]:
    """Name the file in any failure to read it."""
    try:
        yield
    except (OSError, EOFError, BadZipFile, zlib.error, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or str(error).strip().split("\n")[0]
        raise InputError(
            f"cannot read {label}: {cause}; check the file or write it again"
        ) from None


def open_part(path: str, options: FileOptions, suits: Callable[[Sequence[str]], bool]) -> Part:
    """Open one file, or standard input for `-`.

    `suits` chooses among a workbook's sheets: it says whether column names are the ones wanted.
    """
    label = "standard input" if path == "-" else path
    with reading(label):
        content = _Content(path, label)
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
            return _typed_part(label, pl.read_ipc_stream(content.read()).lazy())
        first_character = start.removeprefix(codecs.BOM_UTF8).lstrip()[:1]
        if first_character in (b"{", b"["):
            return _json_part(content, one_record_per_line=first_character == b"{")
        return text_part(label, content.open, options, content.estimated_size())


class _Content:
    """The bytes of a file or a pipe, unpacked if they are gzipped. They can be read many times."""

    def __init__(self, path: str, label: str) -> None:
        self.path = path
        self.label = label
        # A pipe can be read only once, so what came through it is kept.
        self.piped: bytes | None = None
        if path == "-":
            self.piped = sys.stdin.buffer.read()
        elif not Path(path).is_file():
            self.piped = Path(path).read_bytes()
        with self._open_stored() as stream:
            self.gzipped = stream.read(len(_GZIP)) == _GZIP

    def _open_stored(self) -> IO[bytes]:
        if self.piped is None:
            return Path(self.path).open("rb")
        return io.BytesIO(self.piped)

    def open(self) -> IO[bytes]:
        """A new stream of the content, from its start."""
        if not self.gzipped:
            return self._open_stored()
        # gzip closes only a file that it opened itself, so it is given the path if there is one.
        packed = self.path if self.piped is None else io.BytesIO(self.piped)
        return cast(IO[bytes], gzip.open(packed))

    def read(self) -> bytes:
        """All of the content. It is measured first, and refused if it is too large to hold."""
        size = 0
        with self.open() as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                size += len(chunk)
                _check_unpacked_size(self.label, size)
        with self.open() as stream:
            return stream.read()

    def estimated_size(self) -> int:
        """About how many bytes there are. A pipe counts as 0, since it cannot be opened again."""
        if self.piped is not None:
            return 0
        stored_size = Path(self.path).stat().st_size
        return stored_size * _GZIP_RATIO if self.gzipped else stored_size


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


def _columnar_part(content: _Content, scan: Callable[[str | bytes], pl.LazyFrame]) -> Part:
    """A Parquet or Arrow file. Polars reads it in place unless it is gzipped or piped."""
    if content.gzipped or content.piped is not None:
        return _typed_part(content.label, scan(content.read()))
    return _typed_part(content.label, scan(glob.escape(content.path)), seekable=True)


def _json_part(content: _Content, one_record_per_line: bool) -> Part:
    """JSON Lines or a JSON array. Every record is looked at to find the types of the columns."""
    stream = io.BytesIO(content.read().removeprefix(codecs.BOM_UTF8))
    read = pl.read_ndjson if one_record_per_line else pl.read_json
    return _typed_part(content.label, read(stream, infer_schema_length=None).lazy())


def _typed_part(label: str, scan: pl.LazyFrame, seekable: bool = False) -> Part:
    """A table whose format records the names and types of its columns."""

    def batches(places: Sequence[int], rows: slice | None) -> Iterator[pl.DataFrame]:
        table = scan.select(pl.nth(place).alias(str(place)) for place in places)
        first_row = 1
        if rows is not None:
            table = table[rows]
            first_row += rows.start
        yield table.collect().with_row_index(LINE, first_row)

    row_count = scan.select(pl.len()).collect().item() if seekable else 0
    return Part(label, scan.collect_schema().names(), batches, row_count, seekable)
