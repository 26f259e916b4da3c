"""Parse some columns of delimited text, and leave the others unread."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from operator import call
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from scorewell.aliases import Array
from scorewell.columns.labels import EXACT_IN_FLOAT
from scorewell.errors import InputError, option
from scorewell.io.parts import LINE, Wanted
from scorewell.kernels.delimited import LONE_RETURN, STRAY_QUOTE, TOO_MANY_CELLS, number_rows
from scorewell.kernels.threads import parallel_map

_ROWS_TO_SPARE = 2
"""Room is made for this many times the rows that are expected, or else they are counted twice."""


@dataclass(frozen=True)
class Parser:
    """Each frame that it gives has `LINE`, and no blank row."""

    label: str
    separator: str
    width: int
    keep_empty: bool
    row_bytes: float
    """About how long a row is."""

    def block(self, text: str, first_line: int, wanted: Wanted) -> tuple[pl.DataFrame, int]:
        """The rows of some text, and the line that follows it."""
        # Polars takes the table's width from its first row, so it is given one that is sure to fit.
        lead = self.separator.join("0" * self.width) + "\n"
        content = (lead + text).encode()
        lines, fault, line = self._lines(np.frombuffer(content, np.uint8), first_line - 1)
        self._refuse(fault, line)
        try:
            frame = self._parse(content, 0, wanted)
            return self._finish(frame, content, 0, lines, slice(1, None)), line
        except pl.exceptions.ComputeError:
            raise stray_quote_error(
                self.label, self.separator, first_unpaired_quote(text, first_line)
            ) from None

    def file(self, path: Path, above: int, wanted: Wanted) -> pl.DataFrame | None:
        """The rows of a UTF-8 file below its first lines; or None if it must be read as text."""
        with path.open("rb") as stream:
            top = b"".join(islice(stream, above))
        if top.count(b"\r") > top.count(b"\r\n"):  # Polars would count its lines in another way.
            return None
        content = np.frombuffer(np.memmap(path, mode="r"), np.uint8)[len(top) :]
        jobs: list[Callable[[], Any]] = [
            partial(self._lines, content, above + 1),
            partial(self._parse, path, above, wanted),
        ]
        try:
            with warnings.catch_warnings():  # Polars may meet a fault before we refuse it by line.
                warnings.filterwarnings("ignore", "CSV malformed")
                (lines, fault, line), frame = parallel_map(call, jobs)
            if fault == LONE_RETURN:  # A line ends as on an old Mac, which decoding mends.
                return None
            self._refuse(fault, line)
            return self._finish(frame, path, above, lines, slice(None))
        except pl.exceptions.PolarsError:
            return None

    def _lines(self, content: Array, first_line: int) -> tuple[Array, int, int]:
        """Each row's line, or 0 for a blank one; any fault; and the line where the check ended."""
        rows, lines = int(_ROWS_TO_SPARE * len(content) / self.row_bytes) + 1, np.empty(0)
        while rows > len(lines):
            lines = np.empty(rows, np.uint32)
            rows, fault, line = number_rows(
                content, ord(self.separator), self.width, self.keep_empty, first_line, lines
            )
        return lines[:rows], fault, line

    def _refuse(self, fault: int, line: int) -> None:
        if fault == TOO_MANY_CELLS:
            raise InputError(
                f"{self.label} has more cells at line {line} than its {self.width} column names; "
                f"put quotes round any cell that holds {self.separator!r}, or name another "
                f"separator with {option('separator')}"
            )
        if fault == STRAY_QUOTE:
            raise stray_quote_error(self.label, self.separator, line)

    def _parse(self, source: Path | bytes, above: int, wanted: Wanted) -> pl.DataFrame:
        """Where numbers are wanted, any cell that cannot be parsed is null."""
        schema: dict[str, pl.DataType] = dict.fromkeys(map(str, range(self.width)), pl.String())
        schema |= dict.fromkeys(map(str, wanted.numbers), pl.Float64())
        scan = pl.scan_csv(
            source,
            has_header=False,
            separator=self.separator,
            skip_lines=above,
            schema=schema,
            ignore_errors=bool(wanted.numbers),
            truncate_ragged_lines=True,
            glob=False,
        )
        return scan.select(map(str, wanted.places)).collect()

    def _finish(
        self, frame: pl.DataFrame, source: Path | bytes, above: int, lines: Array, rows: slice
    ) -> pl.DataFrame:
        """Number the rows, and read again as text any column that may have lost something."""
        if len(frame) != len(lines):
            raise pl.exceptions.ComputeError("the rows were divided in two ways")
        lines = lines[rows]
        kept = None if lines.all() else lines > 0

        def filled(table: pl.DataFrame) -> pl.DataFrame:
            return table[rows] if kept is None else table[rows].filter(kept)

        frame = filled(frame)
        doubtful = [cells for cells in frame if cells.has_nulls() or _may_be_rounded(cells)]
        if doubtful and any(dtype.is_float() for dtype in frame.dtypes):
            text = filled(self._parse(source, above, Wanted([int(c.name) for c in doubtful])))
            frame = frame.with_columns(
                text[cells.name]
                for cells in doubtful
                if cells.null_count() > text[cells.name].null_count() or _may_be_rounded(cells)
            )
        return frame.insert_column(0, pl.Series(LINE, lines if kept is None else lines[kept]))


def _may_be_rounded(cells: pl.Series) -> bool:
    """Whether it has numbers so large that a float cannot keep all their digits."""
    ends = (cells.min(), cells.max()) if cells.dtype.is_float() else ()
    return any(isinstance(end, float) and abs(end) >= EXACT_IN_FLOAT for end in ends)


def stray_quote_error(label: str, separator: str, line: int | None) -> InputError:
    where = f" (see line {line})" if line else ""
    return InputError(
        f"{label} has a stray quotation mark{where}; put such cells in quotes and double the "
        f"mark, or if the separator is not {separator!r}, name it with {option('separator')}"
    )


def first_unpaired_quote(text: str, first_line: int) -> int | None:
    lines = enumerate(text.split("\n"), first_line)
    return next((number for number, line in lines if line.count('"') % 2), None)
