"""JSON Lines and JSON arrays, as Python writes them: with `NaN` and `Infinity`."""

import codecs
import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np
import polars as pl

from scorewell.errors import InputError
from scorewell.io.nested import Steps
from scorewell.io.parts import Part
from scorewell.io.spills import SpillFile
from scorewell.io.stored import StoredTable, flattened

BLOCK = 1 << 22
"""Bytes parsed at a time."""
LONGEST_LINE = 1 << 26

_STRING_OR_NAN = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|NaN')

Fields = dict[Steps, pl.Series]


def lines_part(label: str, stream: IO[bytes], spill: SpillFile) -> Part:
    """JSON Lines. Any line may bring a new field, so all are parsed now, and the columns kept."""
    table, first = StoredTable(spill), 1
    while block := stream.read(BLOCK):
        rest = stream.readline(LONGEST_LINE)
        if len(rest) == LONGEST_LINE:
            line = first + block.count(b"\n")
            raise InputError(f"line {line} of {label} is over 64 MiB; write one record on each")
        block = (block + rest).removeprefix(codecs.BOM_UTF8)
        count = 1 + int(np.count_nonzero(np.frombuffer(block, np.uint8)[:-1] == ord("\n")))
        table.add(*_parsed(label, block, range(first, first + count)))
        first += count
    return _with_fields(table.part(label, "line"))


def array_part(label: str, content: bytes, spill: SpillFile) -> Part:
    """A JSON array of records."""
    table, content = StoredTable(spill), content.removeprefix(codecs.BOM_UTF8)
    try:
        table.add_frame(pl.read_json(content, infer_schema_length=None))
    except pl.exceptions.PolarsError:
        records = _decoded(label, content, 1)
        if not all(isinstance(record, dict) for record in records):
            raise InputError(
                f"{label} is not an array of objects; write one for each row"
            ) from None
        table.add(_fields_of(records), pl.Series(range(1, 1 + len(records))))
    return _with_fields(table.part(label, "row"))


def _with_fields(part: Part) -> Part:
    if not part.names:
        raise InputError(f"{part.label} has no record with a field; add at least one")
    return part


def _parsed(label: str, block: bytes, numbers: range) -> tuple[Fields, pl.Series]:
    """The fields of some lines, and the number of each record's line."""
    with contextlib.suppress(pl.exceptions.PolarsError):
        rows, fields = _by_polars(block)
        lines = pl.int_range(numbers.start, numbers.stop, eager=True)
        if rows < len(lines):
            lines = lines.filter(pl.Series([bool(line.strip()) for line in _lines(block)]))
        if rows == len(lines):
            return fields, lines
    # Python is slower, but takes infinities and fields of mixed types, and finds the line at fault.
    records = {}
    for number, line in zip(numbers, _lines(block), strict=True):
        if line.strip():
            records[number] = _decoded(label, line, number)
            if not isinstance(records[number], dict):
                raise InputError(f"line {number} of {label} is not a JSON object; make it one")
    return _fields_of(list(records.values())), pl.Series(list(records), dtype=pl.Int64)


def _lines(block: bytes) -> list[bytes]:
    return block.removesuffix(b"\n").split(b"\n")


def _by_polars(block: bytes) -> tuple[int, Fields]:
    """Finding types from every line triples the time, so those of the first lines are tried."""
    if b"N" in block:  # One byte is found many times faster than three.
        block = _with_null_for_nan(block)
    with contextlib.suppress(pl.exceptions.PolarsError):
        frame = pl.read_ndjson(block)
        if _has_every_value(frame, block):
            return len(frame), flattened(frame)
    frame = pl.read_ndjson(block, infer_schema_length=None)
    return len(frame), flattened(frame)


def _has_every_value(frame: pl.DataFrame, block: bytes) -> bool:
    """Whether the frame has a value for every key in the text, unless that key's value is null.

    A colon after a quotation mark or white space may end a key, so the keys are never undercounted.
    """
    text = np.frombuffer(block, np.uint8)
    before_colons = text[np.flatnonzero(text[1:] == ord(":"))]
    keys = np.count_nonzero((before_colons == ord('"')) | (before_colons <= ord(" ")))
    unread = int(keys) - sum(map(_value_count, frame))
    return unread == 0 or unread == block.count(b'":null') + block.count(b'": null')


def _value_count(cells: pl.Series) -> int:
    count = len(cells) - cells.null_count()
    if cells.dtype == pl.Struct:
        count += sum(map(_value_count, cells.struct.unnest()))
    return count


def _with_null_for_nan(block: bytes) -> bytes:
    """Only lines that hold the word are looked at closely, to leave it alone within strings."""
    pieces, done = [], 0
    while (found := block.find(b"NaN", done)) >= 0:
        start, end = block.rfind(b"\n", 0, found) + 1, block.find(b"\n", found)
        end = len(block) if end < 0 else end
        line = _STRING_OR_NAN.sub(lambda match: match[1] or b"null", block[start:end])
        pieces += [block[done:start], line]
        done = end
    return b"".join([*pieces, block[done:]])


def _decoded(label: str, text: bytes, first_line: int) -> Any:
    try:
        return json.loads(text.decode(), parse_constant=_constant)
    except json.JSONDecodeError as error:
        line, cause = first_line + error.lineno - 1, f"{error.msg} at character {error.colno}"
    except UnicodeDecodeError as error:
        line, cause = first_line + text.count(b"\n", 0, error.start), "it is not UTF-8"
    except (RecursionError, ValueError):
        line, cause = first_line, "it is nested too deeply, or a number is too long"
    raise InputError(
        f"line {line} of {label} is not valid JSON ({cause}); write one whole record on each "
        "line, or one array of records"
    )


def _constant(word: str) -> float | None:
    return None if word == "NaN" else float(word)


def _fields_of(records: Sequence[dict[str, Any]]) -> Fields:
    values: dict[Steps, list[Any]] = {}
    for row, record in enumerate(records):
        for steps, value in _values((), record):
            if steps not in values:
                values[steps] = [None] * len(records)
            values[steps][row] = value
    return {steps: _series(cells) for steps, cells in values.items()}


def _values(steps: Steps, record: dict[str, Any]) -> Iterator[tuple[Steps, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _values((*steps, name), value)
        else:
            yield (*steps, name), value


def _series(values: list[Any]) -> pl.Series:
    """Values that have no type in common become their JSON text."""
    kinds = set(map(type, values)) - {type(None)}
    if list not in kinds or kinds == {list}:
        with contextlib.suppress(TypeError, OverflowError, UnicodeError, pl.exceptions.PolarsError):
            cells = pl.Series(values, strict=False)
            if cells.null_count() == values.count(None):
                return cells
    return pl.Series([None if value is None else json.dumps(value) for value in values])
