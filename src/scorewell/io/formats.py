"""Open a file by what its first bytes say that it is."""

import contextlib
import glob
import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, cast
from zipfile import BadZipFile, ZipFile, is_zipfile

import polars as pl

from scorewell.errors import InputError
from scorewell.io.names import FileOptions
from scorewell.io.parts import LINE, Part
from scorewell.io.text import text_part

MOST_BYTES = 1 << 31
PACKING = 5
"""About how much gzip shrinks a table."""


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
    """Open one file, or standard input for `-`."""
    label = "standard input" if path == "-" else path
    with reading(label):
        # A pipe can be read only once, so its content is kept.
        piped = sys.stdin.buffer.read() if path == "-" else None
        if piped is None and not Path(path).is_file():
            piped = Path(path).read_bytes()

        def raw() -> IO[bytes]:
            return Path(path).open("rb") if piped is None else io.BytesIO(piped)

        def unzipped() -> IO[bytes]:
            return cast(IO[bytes], gzip.open(path if piped is None else raw()))

        opener = unzipped if _start(raw).startswith(b"\x1f\x8b") else raw

        def content() -> bytes:
            with opener() as stream:
                size = sum(
                    map(
                        len,
                        islice(iter(partial(stream.read, 1 << 24), b""), 1 + (MOST_BYTES >> 24)),
                    )
                )
            if size > MOST_BYTES:  # Measured first, so that a small archive cannot fill the memory.
                raise InputError(f"{label} unpacks to over 2 GiB; save it as Parquet or CSV")
            with opener() as stream:
                return stream.read()

        start = _start(opener)
        if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            from scorewell.io.workbook import workbook_part

            if (
                is_zipfile(book := io.BytesIO(content()))
                and sum(f.file_size for f in ZipFile(book).filelist) > MOST_BYTES
            ):
                raise InputError(f"{label} unpacks to over 2 GiB; save it as Parquet or CSV")
            return workbook_part(label, book.getvalue(), options.sheet, suits)
        json = start.removeprefix(b"\xef\xbb\xbf").lstrip()[:1]
        if start.startswith((b"PAR1", b"ARROW1")):
            source = glob.escape(path) if opener is raw and piped is None else content()
            scan = pl.scan_parquet if start.startswith(b"PAR1") else pl.scan_ipc
            return _typed_part(label, scan(source), isinstance(source, str))
        if start.startswith(b"\xff\xff\xff\xff"):
            return _typed_part(label, pl.read_ipc_stream(content()).lazy())
        if json in (b"{", b"["):
            read = pl.read_ndjson if json == b"{" else pl.read_json
            text = io.BytesIO(content().removeprefix(b"\xef\xbb\xbf"))
            return _typed_part(label, read(text, infer_schema_length=None).lazy())
        size = 0 if piped else Path(path).stat().st_size * (1 if opener is raw else PACKING)
        return text_part(label, opener, options.encoding, size)


def _start(opener: Callable[[], IO[bytes]]) -> bytes:
    with opener() as stream:
        return stream.read(64)


def _typed_part(label: str, scan: pl.LazyFrame, seekable: bool = False) -> Part:
    def batches(places: Sequence[int], rows: slice | None) -> Iterator[pl.DataFrame]:
        columns = scan.select(pl.nth(place).alias(str(place)) for place in places)
        some = columns[rows] if rows else columns
        yield some.collect().with_row_index(LINE, 1 + (rows.start if rows else 0))

    rows = scan.select(pl.len()).collect().item() if seekable else 0
    return Part(label, scan.collect_schema().names(), batches, rows, seekable)
