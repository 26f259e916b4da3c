"""How a text file divides its rows into cells."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from scorewell.errors import InputError, option

_MARKS = "\t;|,"
"""The separators that are found unaided, besides spaces. Those rarer within cells come first."""

_LAST_ROWS = 20
"""How many rows a mark must split evenly. A list within cells seldom keeps its length so long."""

_EVEN_SHARE = 0.9
"""More than this share of those rows must agree, which leaves room for one footer."""

_SHARE_OF_BEST_SCORE = 0.5
"""How near the best score an earlier mark must come to be chosen.

CleverCSV scores more columns higher, by up to a factor of two, so a list within a cell can beat
the true separator by that much.
"""

_ALIGNING_SPACES = re.compile(r'("[^"]*")|(?m:^ +| +$)|( ) +')
"""A quoted cell, which is kept; spaces at either end of a line; or a run, of which one is kept."""

_PRINTED_LIST = re.compile(r"\[[^\[\]]*,[^\[\]]*\]")
_LIST_MARKS = re.compile(r"""("[^"]*")|(?m:^\['?|'?\]$)|'?(,) *'?""")
"""As above, for rows that Python has printed as lists."""


@dataclass(frozen=True)
class Dialect:
    """The separator of a file, and the pattern of any spaces that only line up its columns."""

    separator: str
    padding: re.Pattern[str] | None

    def without_padding(self, text: str) -> str:
        """The text without the spaces that a parser would take for cells, or for parts of them."""
        if self.padding is None:
            return text
        return self.padding.sub(r"\1\2", text)

    def split(self, row: str) -> list[str]:
        """The cells of one row. Excel's hint, such as `sep=;`, has none."""
        if row[:-1] == "sep=":
            return []
        return next(csv.reader([self.without_padding(row)], delimiter=self.separator), [])


def find_dialect(rows: Sequence[str], separator: str | None) -> Dialect:
    """The dialect of a file that starts with these rows. A given `separator` is not doubted."""
    separator = _sniff_separator(rows) if separator is None else _checked_separator(separator)
    if separator == " ":
        return Dialect(separator, _ALIGNING_SPACES)
    if all(_PRINTED_LIST.fullmatch(row) for row in rows if row):
        return Dialect(separator, _LIST_MARKS)
    if any(f'{separator} "' in row for row in rows):
        # A quotation mark opens a cell only if it comes straight after the separator.
        return Dialect(separator, re.compile(rf'("[^"]*")|({re.escape(separator)}) +'))
    return Dialect(separator, None)


def _checked_separator(separator: object) -> str:
    """The character that the caller means. A tab is hard to type, so `\\t` stands for one."""
    if separator == r"\t":
        return "\t"
    if isinstance(separator, str) and len(separator) == 1 and separator.isascii():
        is_reserved = separator.isalnum() or separator in '"\r\n\0'
        if not is_reserved:
            return separator
    raise InputError(
        f"{option('separator')} takes one ASCII character, such as ';' or '\\t' for a tab, that "
        f"is no letter, digit, quotation mark or line ending; not {separator!r}"
    )


def _sniff_separator(rows: Sequence[str]) -> str:
    """The mark that most probably separates the cells, or a space if most rows have no mark."""
    filled_rows = [row for row in rows if row.strip(_MARKS + " ")]
    if not filled_rows:
        return ","
    unquoted_rows = [_outside_quotes(row) for row in filled_rows]
    candidates = _candidates(unquoted_rows)
    if not candidates:
        return " "
    if len(candidates) == 1:
        return candidates[0]
    for mark in candidates:
        if _splits_evenly(mark, unquoted_rows):
            return mark
    return _most_consistent(candidates, filled_rows)


def _outside_quotes(row: str) -> str:
    """The row with each quoted stretch replaced by a letter."""
    return "x".join(row.split('"')[::2])


def _candidates(rows: Sequence[str]) -> list[str]:
    """The marks that most rows hold. If some are in a header, only those are candidates."""
    common = [mark for mark in _MARKS if sum(mark in row for row in rows) > len(rows) / 2]
    in_header = [mark for mark in common if _first_appears_among_words(mark, rows)]
    return in_header or common


def _first_appears_among_words(mark: str, rows: Sequence[str]) -> bool:
    """Whether the first row with this mark has no number or date, and so may be the header."""
    row = next(row for row in rows if mark in row)
    for other_mark in _MARKS:
        row = row.replace(other_mark, " ")
    return all(word.strip("-.0123456789") for word in row.split())


def _splits_evenly(mark: str, rows: Sequence[str]) -> bool:
    """Whether the last rows, which are clear of any title, hold the mark equally often."""
    later_half = rows[len(rows) // 2 :]
    counts = [row.count(mark) for row in later_half[-_LAST_ROWS:]]
    usual_count, rows_with_it = Counter(counts).most_common(1)[0]
    return usual_count > 0 and rows_with_it > _EVEN_SHARE * len(counts)


def _most_consistent(candidates: Sequence[str], rows: Sequence[str]) -> str:
    """Choose between marks that all give uneven rows, by how regular CleverCSV finds each."""
    # Importing CleverCSV takes 90 ms, so files that leave no doubt are settled without it.
    from clevercsv.detect_pattern import pattern_score
    from clevercsv.dialect import SimpleDialect

    sample = "\n".join(rows)
    scores = {
        mark: pattern_score(sample, SimpleDialect(mark, quotechar='"', escapechar=""))
        for mark in candidates
    }
    good_enough = _SHARE_OF_BEST_SCORE * max(scores.values())
    return next(mark for mark in candidates if scores[mark] >= good_enough)
