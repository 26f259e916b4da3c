"""Delimited text: CSV, TSV and columns separated by spaces."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import IO

import polars as pl
from charset_normalizer import from_bytes

from scorewell.errors import InputError, option
from scorewell.io.cells import DECIMAL_COMMA
from scorewell.io.parts import LINE, Part, filled, find_header, not_blank

BLOCK = 1 << 24
"""Characters parsed at a time. No line may be longer."""

MOST_COLUMNS = 20_000
_ROW = re.compile(r'((?:"[^"]*"|[^\n])*+)\n')

_SEPARATORS = "\t;|, "


def text_part(label: str, opener: Callable[[], IO[bytes]], encoding: str | None, size: int) -> Part:
    """Find the table in a text file of about `size` characters."""
    encoding = encoding or _encoding(opener)

    def blocks() -> Iterator[str]:
        return _blocks(label, opener, encoding)

    head = next(blocks(), "")
    lines = [found[1] for found in islice(_ROW.finditer(head), 200)]
    if not any(map(str.strip, lines)):
        raise InputError(f"{label} is empty; it needs a header and at least one row")
    if "\0" in lines[0]:
        raise InputError(
            f"{label} is not text in {encoding}, nor Parquet, Arrow or xlsx; save it as one of "
            f"those, or pass {option('encoding')}"
        )
    separator = _separator(lines)
    tidy = _tidier(separator, lines)
    csv.field_size_limit(max(csv.field_size_limit(), 2 * BLOCK))
    rows = [next(csv.reader([tidy(line)], delimiter=separator), []) for line in lines]
    rows = [
        [] if re.fullmatch("sep=.", line) else row for line, row in zip(lines, rows, strict=True)
    ]
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"{label} is empty; it needs a header and at least one row")
    skip, names = find_header(rows)
    if len(names) > MOST_COLUMNS:
        raise InputError(
            f"{label} has {len(names):,} columns, and the limit is {MOST_COLUMNS:,}; drop some"
        )
    names[0] = names[0].removeprefix("#").strip() or names[0]
    body = [row for row in rows[skip:] if row]
    longer = all(len(row) == len(names) + 1 and row[-1].strip() for row in body)
    if len(body) > 1 and longer and len({row[0] for row in body}) == len(body):
        names.insert(0, "")  # R's write.table gives its row names no heading.

    def batches(places: Sequence[int], _: slice | None) -> Iterator[pl.DataFrame]:
        start = sum(len(text) + 1 for text in lines[:skip])
        line = 1 + sum(text.count("\n") + 1 for text in lines[:skip])
        for number, block in enumerate(blocks()):
            body = block if number else block[start:]
            yield _parse(label, tidy(body), separator, len(names), line, places)
            line += body.count("\n")

    cells = [cell.strip() for row in rows[skip:] for cell in row]
    decimal_comma = any(re.fullmatch(DECIMAL_COMMA, cell) for cell in cells) or (
        separator == ";" and not any(re.fullmatch(r"-?\d*\.\d+", cell) for cell in cells)
    )
    guess = size * len(lines) // (sum(map(len, lines)) + len(lines))
    return Part(label, names, batches, guess, False, "line", decimal_comma)


def _encoding(opener: Callable[[], IO[bytes]]) -> str:
    with opener() as stream:
        head = stream.read(BLOCK)
    if len(head) == BLOCK:  # End on a whole line and an even byte, so that no character is cut.
        head = head[: (head.rfind(b"\n") + 1) // 2 * 2]
    candidates = ["utf_8", "utf_16", "cp1252"]
    match = from_bytes(head, cp_isolation=candidates, threshold=100).best()
    return match.encoding if match else "utf_8"


def _blocks(label: str, opener: Callable[[], IO[bytes]], encoding: str) -> Iterator[str]:
    """The text in pieces that each end with a whole row."""
    try:
        with io.TextIOWrapper(opener(), encoding) as text:
            while block := text.read(BLOCK):
                pieces, quotes, size = [block], block.count('"') if '"' in block else 0, 0
                while (quotes % 2 or pieces[-1][-1] != "\n") and (more := text.readline(BLOCK)):
                    pieces.append(more)
                    quotes += more.count('"')
                    if (size := size + len(more)) >= BLOCK:
                        raise InputError(
                            f"{label} has a row of over {BLOCK:,} characters; check that it is a "
                            "table and that every quotation mark is closed"
                        )
                pieces += [] if pieces[-1][-1] == "\n" else ["\n"]
                yield "".join(pieces).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(
            f"{label} is not valid {encoding}; name its encoding with {option('encoding')}"
        ) from None
    except LookupError:
        raise InputError(
            f"{option('encoding', encoding)} is unknown; try one like cp1250"
        ) from None


def _separator(lines: Sequence[str]) -> str:
    # The sniffer mistakes apostrophes for quotation marks, and runs of spaces for empty cells.
    bare = (re.sub(r""""[^"]*"|'""", "x", line).strip(" ") for line in lines)
    rows = [re.sub(" +", " ", line) for line in bare if line.strip(_SEPARATORS)]
    if not rows:
        return ","
    common = [m for m in _SEPARATORS[:-1] if sum(m in row for row in rows) > len(rows) / 2]
    # A mark that first appears among numbers is not in the header, so it is part of the cells.
    firsts = {m: re.split(f"[{_SEPARATORS}]", next(r for r in rows if m in r)) for m in common}
    wordy = [m for m in common if not any(re.fullmatch(r"[-\d.]+", cell) for cell in firsts[m])]
    marks = "".join(wordy or common)
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:  # The later rows are clear of any title.
        sample = "\n".join(rows[-min(20, (len(rows) + 1) // 2) :])
        return sniffer.sniff(sample[:20_000], marks or " ").delimiter
    except csv.Error:  # The rows are uneven.
        return marks[:1] or " "


def _tidier(separator: str, lines: Sequence[str]) -> Callable[[str], str]:
    """What removes the spaces that only line up the columns."""
    if separator == " ":
        pattern = re.compile(r'("[^"]*")|(?m:^ +| +$)|( ) +')
    elif any(f'{separator} "' in line for line in lines):
        pattern = re.compile(rf'("[^"]*")|({re.escape(separator)}) +')
    else:
        return str
    return lambda text: pattern.sub(r"\1\2", text)


def _parse(
    label: str, body: str, separator: str, width: int, line: int, places: Sequence[int]
) -> pl.DataFrame:
    # Columns beyond the header's catch rows with too many cells, but allow trailing separators.
    columns = [str(place) for place in range(width + 2)]
    scan = pl.scan_csv(
        (separator.join(columns) + "\n" + body).encode(),
        separator=separator,
        infer_schema=False,
        truncate_ragged_lines=True,
    ).with_row_index(LINE, line)
    padded = any(space in body for space in " \t" if space != separator)
    extra = pl.any_horizontal(filled(pl.col(columns[width:]), padded)).alias("extra")
    try:
        frame = not_blank(scan, padded).select(LINE, *map(str, places), extra).collect()
    except pl.exceptions.ComputeError:
        texts = enumerate(body.split("\n"), line)
        odd = next((f" (see line {n})" for n, text in texts if text.count('"') % 2), "")
        raise InputError(
            f"{label} has a stray quotation mark{odd}; put such cells in quotes and double the mark"
        ) from None
    if frame["extra"].any():
        raise InputError(
            f"{label} has more cells at line {frame.filter('extra')[LINE][0]} than its {width} "
            f"column names; put quotes round any cell that holds {separator!r}"
        )
    return frame.drop("extra")
