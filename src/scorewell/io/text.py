"""Delimited text: CSV, TSV and columns separated by spaces."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from scorewell.errors import InputError, option
from scorewell.io.cells import DECIMAL_COMMA
from scorewell.io.decoding import BLOCK, Opener, detect_encoding, not_text_error, read_blocks
from scorewell.io.dialect import Dialect, find_dialect
from scorewell.io.header import HEAD_ROWS, find_header, has_content
from scorewell.io.names import FileOptions
from scorewell.io.parsing import Parser, first_unpaired_quote, stray_quote_error
from scorewell.io.parts import Part, Wanted, empty_error
from scorewell.io.stray_rows import Head, without_stray_rows

MOST_COLUMNS = 20_000
"""Parsing takes time for every column, wanted or not, so a wider file is refused."""

_HEAD_CHARACTERS = 1 << 15
_FEWEST_HEAD_ROWS = 30
"""Where rows are long, the head is cut short at that many characters, but not below these rows."""

_MOST_MAPPED = 1 << 30
"""The bytes of a file that is parsed in place, all at once. A larger one is read in blocks."""

_ROW = re.compile(r'((?:[^"\n]++|"[^"]*"|")*+)\n')
"""One row. It takes several lines if a quoted cell holds a newline."""

_PLAIN_NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?|")
_DECIMAL_COMMA = re.compile(DECIMAL_COMMA)
_DECIMAL_POINT = re.compile(r"-?\d*\.\d+")


def text_part(
    label: str, opener: Opener, options: FileOptions, size: int, path: Path | None = None
) -> Part:
    """Find the table in a text of about `size` characters, which may be stored at `path`."""
    encoding = options.encoding or detect_encoding(label, opener)
    head = _read_head(label, opener, encoding)
    dialect = find_dialect(head, options.separator)
    head_cells = _split_head(label, head, dialect)
    rows_above_data, names = find_header(head_cells)
    first_data = head_cells[rows_above_data:]
    names = _column_names(label, names, first_data)
    text_above_data = "".join(row + "\n" for row in head[:rows_above_data])
    lines_above_data = text_above_data.count("\n")
    row_bytes = 1 + sum(map(len, head)) / len(head)
    parser = Parser(label, dialect.separator, len(names), options.empty_rows, row_bytes)
    is_plain = encoding == "utf-8" or (encoding == "utf-8-sig" and rows_above_data > 0)
    in_place = path if is_plain and not dialect.padding and size <= _MOST_MAPPED else None

    def frames(wanted: Wanted) -> Iterator[pl.DataFrame]:
        numbers = [place for place in wanted.numbers if _are_plain_numbers(first_data, place)]
        wanted = wanted._replace(numbers=numbers)
        if in_place and (wanted.whole or size <= BLOCK):
            frame = parser.file(in_place, lines_above_data, wanted)
            if frame is not None:
                yield frame
                return
        line, unwanted = 1 + lines_above_data, len(text_above_data)
        for block in read_blocks(label, opener, encoding):
            text, unwanted = block[unwanted:], max(0, unwanted - len(block))
            frame, line = parser.block(dialect.without_padding(text), line, wanted)
            yield frame

    first_rows = Head(label, "line", names, first_data, small=size <= BLOCK)

    def parse(wanted: Wanted) -> Iterator[pl.DataFrame]:
        if options.keeps_stray_rows:
            return frames(wanted)
        return without_stray_rows(first_rows, frames, wanted)

    return Part(
        label,
        names,
        lambda places, _rows: parse(Wanted(places)),
        rows=int(size / row_bytes),
        unit="line",
        decimal_comma=_uses_decimal_comma(first_data, dialect.separator),
        advice=_separator_advice(names),
        parse=parse,
    )


def _are_plain_numbers(data: Sequence[Sequence[str]], place: int) -> bool:
    return all(_PLAIN_NUMBER.fullmatch(row[place].strip()) for row in data if place < len(row))


def _separator_advice(names: Sequence[str]) -> str:
    if len(names) > 1:
        return ""
    return (
        ". The file was read as a single column; if it has more, name the mark between them with "
        f"{option('separator')}"
    )


def _read_head(label: str, opener: Opener, encoding: str) -> list[str]:
    """The first rows of the file, without their line endings."""
    head: list[str] = []
    for block in read_blocks(label, opener, encoding, _HEAD_CHARACTERS):
        head += [match[1] for match in islice(_ROW.finditer(block), HEAD_ROWS - len(head))]
        if len(head) >= _FEWEST_HEAD_ROWS:
            break
    if not any(row.strip() for row in head):
        raise empty_error(label)
    if "\0" in head[0]:
        raise not_text_error(label, encoding)
    return head


def _split_head(label: str, head: Sequence[str], dialect: Dialect) -> list[list[str]]:
    """The cells of the first rows."""
    # By default the csv module refuses a cell of over 128 KiB. A row may run into a second block.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * BLOCK))
    try:
        cells = [dialect.split(row) for row in head]
    except csv.Error:
        line = first_unpaired_quote("\n".join(head), 1)
        raise stray_quote_error(label, dialect.separator, line) from None
    if not has_content(cells):
        raise empty_error(label)
    return cells


def _column_names(label: str, header: list[str], data: Sequence[Sequence[str]]) -> list[str]:
    """A name for each column of the data, given the cells of the header."""
    if len(header) > MOST_COLUMNS:
        raise InputError(
            f"{label} has {len(header):,} columns, and the limit is {MOST_COLUMNS:,}; drop some"
        )
    first, *others = header
    uncommented = first.removeprefix("#").strip()  # NumPy's savetxt writes its header as a comment.
    names = [uncommented or first, *others]
    if _has_row_names(data, len(names)):
        return ["", *names]
    return names


def _has_row_names(data: Sequence[Sequence[str]], width: int) -> bool:
    """Whether each row starts with its own name, which R's `write.table` gives no heading."""
    rows = [row for row in data if row]
    one_cell_longer = all(len(row) == width + 1 and row[-1].strip() for row in rows)
    first_cells_differ = len({row[0] for row in rows}) == len(rows)
    return len(rows) > 1 and one_cell_longer and first_cells_differ


def _uses_decimal_comma(data: Sequence[Sequence[str]], separator: str) -> bool:
    """Whether a number shows a decimal comma, or semicolons suggest one and no number objects."""
    cells = [cell for row in data for cell in row]
    if any(_DECIMAL_COMMA.fullmatch(cell.strip()) for cell in cells if "," in cell):
        return True
    return separator == ";" and not any(_DECIMAL_POINT.fullmatch(cell.strip()) for cell in cells)
