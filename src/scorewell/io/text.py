"""Delimited text: CSV, TSV and columns separated by spaces."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import polars as pl

from scorewell.errors import InputError, option
from scorewell.io.cells import DECIMAL_COMMA
from scorewell.io.decoding import BLOCK, Opener, detect_encoding, not_text_error, read_blocks
from scorewell.io.dialect import Dialect, find_dialect
from scorewell.io.header import HEAD_ROWS, find_header, has_content
from scorewell.io.names import FileOptions
from scorewell.io.parts import LINE, Part, empty_error, is_filled, not_blank

MOST_COLUMNS = 20_000
"""Parsing takes memory for every column, wanted or not, so a wider file is refused."""

_SPARE_COLUMNS = 2
"""Columns parsed beyond the header's. A trailing separator leaves them empty; extra cells don't."""

_ROW = re.compile(r'((?:"[^"]*"|[^\n])*+)\n')
"""One row. It takes several lines if a quoted cell holds a newline."""

_DECIMAL_COMMA = re.compile(DECIMAL_COMMA)
_DECIMAL_POINT = re.compile(r"-?\d*\.\d+")


def text_part(label: str, opener: Opener, options: FileOptions, size: int) -> Part:
    """Find the table in a text file of about `size` characters."""
    encoding = options.encoding or detect_encoding(label, opener)
    head = _read_head(label, opener, encoding)
    dialect = find_dialect(head, options.separator)
    head_cells = _split_head(label, head, dialect)
    rows_above_data, names = find_header(head_cells)
    first_data = head_cells[rows_above_data:]
    names = _column_names(label, names, first_data)
    text_above_data = "".join(row + "\n" for row in head[:rows_above_data])

    def batches(places: Sequence[int], _rows: slice | None) -> Iterator[pl.DataFrame]:
        line = 1 + text_above_data.count("\n")
        for number, block in enumerate(read_blocks(label, opener, encoding)):
            if number == 0:
                block = block[len(text_above_data) :]
            text = dialect.without_padding(block)
            if options.empty_rows:
                text = _with_empty_rows_marked(text, dialect.separator, len(names))
            yield _parse(
                label, text, dialect.separator, len(names), line, places, options.empty_rows
            )
            line += block.count("\n")

    head_size = sum(len(row) + 1 for row in head)
    return Part(
        label,
        names,
        batches,
        rows=size * len(head) // head_size,
        unit="line",
        decimal_comma=_uses_decimal_comma(first_data, dialect.separator),
        advice=_separator_advice(names),
    )


def _with_empty_rows_marked(text: str, separator: str, width: int) -> str:
    """Each row of empty cells gets a filled one after the spare columns, so it is not blank."""
    empty_row = rf'^(?:(?:"")?{re.escape(separator)}){{{max(width - 1, 1)}}}(?:"")?$'
    return re.sub(empty_row, separator * (width + _SPARE_COLUMNS) + "-", text, flags=re.MULTILINE)


def _separator_advice(names: Sequence[str]) -> str:
    if len(names) > 1:
        return ""
    return (
        ". The file was read as a single column; if it has more, name the mark between them with "
        f"{option('separator')}"
    )


def _read_head(label: str, opener: Opener, encoding: str) -> list[str]:
    """The first rows of the file, without their line endings."""
    first_block = next(read_blocks(label, opener, encoding), "")
    head = [match[1] for match in islice(_ROW.finditer(first_block), HEAD_ROWS)]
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
        raise _stray_quote_error(label, "\n".join(head), dialect.separator, 1) from None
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
    cells = [cell.strip() for row in data for cell in row]
    if any(_DECIMAL_COMMA.fullmatch(cell) for cell in cells):
        return True
    return separator == ";" and not any(_DECIMAL_POINT.fullmatch(cell) for cell in cells)


def _parse(
    label: str,
    text: str,
    separator: str,
    width: int,
    first_line: int,
    places: Sequence[int],
    marked: bool,
) -> pl.DataFrame:
    """The columns at `places` of a block whose rows should have `width` cells, with `LINE`."""
    columns = [str(place) for place in range(width + _SPARE_COLUMNS + marked)]
    scan = pl.scan_csv(
        (separator.join(columns) + "\n" + text).encode(),
        separator=separator,
        infer_schema=False,
        truncate_ragged_lines=True,
    ).with_row_index(LINE, first_line)
    padded = any(space in text for space in " \t" if space != separator)
    too_long = pl.any_horizontal(is_filled(pl.col(columns[width:][:_SPARE_COLUMNS]), padded)).alias(
        "too_long"
    )
    try:
        frame = not_blank(scan, padded).select(LINE, *map(str, places), too_long).collect()
    except pl.exceptions.ComputeError:
        raise _stray_quote_error(label, text, separator, first_line) from None
    if frame["too_long"].any():
        line = frame.filter("too_long")[LINE][0]
        raise InputError(
            f"{label} has more cells at line {line} than its {width} column names; put quotes "
            f"round any cell that holds {separator!r}, or name another separator with "
            f"{option('separator')}"
        )
    return frame.drop("too_long")


def _stray_quote_error(label: str, text: str, separator: str, first_line: int) -> InputError:
    """The refusal of text that cannot be parsed. It points to the first unpaired quote."""
    where = ""
    for number, line in enumerate(text.split("\n"), first_line):
        if line.count('"') % 2 == 1:
            where = f" (see line {number})"
            break
    return InputError(
        f"{label} has a stray quotation mark{where}; put such cells in quotes and double the "
        f"mark, or if the separator is not {separator!r}, name it with {option('separator')}"
    )
