"""Check the rows of delimited text. Polars does not look at the cells that it is not asked for.

The text is taken 64 bytes at a time, as words with one bit for each byte, so that only quotation
marks and line endings cost a step each (Langdale and Lemire 2019, arXiv:1902.08318).
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from scorewell.aliases import Array
from scorewell.kernels.compile import bare_kernel

SOUND, TOO_MANY_CELLS, STRAY_QUOTE, LONE_RETURN = range(4)

_WORD = 64
_NEWLINE, _RETURN, _SPACE, _QUOTE = b'\n\r "'


@intrinsic  # type: ignore[untyped-decorator]
def _vector_matches(_context: Any, text: Any, start: Any, byte: Any) -> Any:
    """Compare 64 bytes at once, which the compiler does not make of any loop."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), _WORD)
        first = context.make_array(text)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(first, [arguments[1]]), vector.as_pointer())
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), _WORD), None)
        one = builder.insert_element(vector(None), arguments[2], ir.IntType(32)(0))
        copies = builder.shuffle_vector(one, one, zeros)
        same = builder.icmp_unsigned("==", builder.load(address, align=1), copies)
        return builder.bitcast(same, ir.IntType(_WORD))

    return types.int64(text, types.int64, types.uint8), generate


@bare_kernel
def _matches(text: Array, start: int, byte: int) -> int:
    """A bit for each of the 64 bytes from `start` that is `byte`."""
    if start + _WORD <= len(text):
        return _vector_matches(text, start, np.uint8(byte))  # type: ignore[no-any-return]
    bits = 0
    for place in range(start, len(text)):
        bits |= int(text[place] == byte) << (place - start)
    return bits


@bare_kernel
def _count(bits: int) -> int:
    """The compiler turns this loop into one instruction."""
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@bare_kernel
def _is_blank(text: Array, start: int, end: int, separator: int) -> bool:
    for place in range(np.uint64(start), np.uint64(end)):
        if text[place] > _SPACE and text[place] != _QUOTE and text[place] != separator:
            return False
    return True


@bare_kernel
def _ends_in_blanks(text: Array, end: int, separator: int, cells: int) -> bool:
    """Whether so many cells before `end` are blank."""
    while cells and _is_blank(text, end - 1, end, separator):
        end -= 1
        cells -= text[end] == separator
    return cells == 0


@bare_kernel
def number_rows(
    text: Array, separator: int, width: int, keep_empty: bool, line: int, lines: Array
) -> tuple[int, int, int]:
    """Give each row of `width` cells its line, counting from `line`, or 0 if it is blank.

    With `keep_empty`, a full row of empty cells is not blank. `lines` is filled as far as it goes.
    Returns the number of rows, the first fault, and the line at which that is or the text ends.
    """
    rows = row_start = separators = 0
    row_line = quote_line = line
    # A mark within a cell, as in 5", quotes nothing. Its partner must be in the same cell.
    unpaired = quoted_cell = False
    quote_row = quote_cell = -1
    for start in range(0, len(text) + 1, _WORD):
        uncounted = _matches(text, start, separator)
        stops = _matches(text, start, _NEWLINE)
        if start + _WORD > len(text) and len(text) and text[-1] != _NEWLINE:
            stops |= 1 << (len(text) - start)
        returns = _matches(text, start, _RETURN) & ~(stops >> 1)
        quotes = _matches(text, start, _QUOTE)
        stops |= quotes | returns
        while stops:
            bit, place = stops & -stops, start + trailing_zeros(stops)
            stops ^= bit
            if not (unpaired and quoted_cell):
                separators += _count(uncounted & (bit - 1))
            uncounted &= ~(bit - 1)
            if bit & (quotes | returns):
                following = text[place + 1] if place + 1 < len(text) else _NEWLINE
                if bit & returns:
                    if following != _NEWLINE:
                        return rows, LONE_RETURN, line
                    continue
                same_cell = quote_row == rows and quote_cell == separators
                if unpaired:
                    may_follow = following <= _SPACE or following in (separator, _QUOTE)
                    if not same_cell or (line > quote_line and not may_follow):
                        return rows, STRAY_QUOTE, quote_line
                elif not same_cell:
                    quoted_cell = place == row_start or text[place - 1] == separator
                quote_line, quote_row, quote_cell = line, rows, separators
                unpaired = not unpaired
                continue
            line += 1
            if unpaired:
                if not quoted_cell:
                    return rows, STRAY_QUOTE, quote_line
                continue
            extra = separators + 1 - width
            if extra > 0 and not _ends_in_blanks(text, place, separator, extra):
                return rows, TOO_MANY_CELLS, row_line
            if _is_blank(text, row_start, place, separator):
                is_kept = keep_empty and separators == max(width - 1, 1)
                row_line = row_line if is_kept else 0
            if rows < len(lines):
                lines[rows] = row_line
            rows, row_start, row_line, separators = rows + 1, place + 1, line, 0
        if not (unpaired and quoted_cell):
            separators += _count(uncounted)
    return (rows, STRAY_QUOTE, quote_line) if unpaired else (rows, SOUND, line)
