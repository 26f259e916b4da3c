"""A random sample of a stream, for the checks that look at rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.roles import Columns
from scorewell.columns.rows import STRETCH
from scorewell.engine.streams.blocks import joined, placed

SPARE = 1.5
"""A sample may grow to this many times its size before the surplus is sorted out."""


class Drawn(NamedTuple):
    """Some rows in their order."""

    columns: Columns
    numbers: Array
    """In the stream."""
    places: Array
    """Among the rows that count, which decides their units."""
    lots: Array
    """From 0 to 1. The rows with the lowest are the sample."""

    def take(self, rows: Array) -> "Drawn":
        return Drawn(placed(self.columns.take(rows)), *(values[rows] for values in self[1:]))


def _joined(parts: tuple[Drawn, ...]) -> Drawn:
    if len(parts) == 1:
        return parts[0]
    columns, *arrays = zip(*parts, strict=True)
    return Drawn(joined(columns), *map(np.concatenate, arrays))


@dataclass(frozen=True)
class Sample:
    """The stream's first rows; and `parts`, which have every row whose lot is below `bar`."""

    size: int
    first: tuple[Drawn, ...] = ()
    parts: tuple[Drawn, ...] = ()
    bar: float = 1.0

    def plus(self, rows: Drawn) -> "Sample":
        first, lacking = self.first, min(STRETCH, self.size) - _count(self.first)
        if lacking > 0:
            first += (rows.take(np.arange(min(lacking, len(rows.lots)))),)
        drawn, parts = np.flatnonzero(rows.lots < self.bar), self.parts
        if len(drawn) == len(rows.lots):
            parts += (rows._replace(columns=placed(rows.columns)),)
        elif len(drawn):
            parts += (rows.take(drawn),)
        grown = replace(self, first=first, parts=parts)
        return grown.trimmed() if _count(parts) > SPARE * self.size else grown

    def merge(self, later: "Sample") -> "Sample":
        size = min(self.size, later.size)
        return replace(self, size=size, parts=self.parts + later.parts).trimmed()

    def shifted(self, rows: int) -> "Sample":
        """As if so many rows had come before."""
        first, parts = (
            tuple(part._replace(numbers=part.numbers + rows) for part in each)
            for each in (self.first, self.parts)
        )
        return replace(self, first=first, parts=parts)

    def trimmed(self) -> "Sample":
        if _count(self.parts) <= self.size:
            return self
        bar = np.partition(np.concatenate([part.lots for part in self.parts]), self.size)[self.size]
        kept = ((part, np.flatnonzero(part.lots < bar)) for part in self.parts)
        parts = tuple(part.take(rows) for part, rows in kept if len(rows))
        return replace(self, parts=(_joined(parts),), bar=bar)

    def rows(self) -> Drawn:
        return _joined(self.trimmed().parts)

    def stretch(self, rows: Drawn) -> Columns:
        """As `stretch_rows` has it: the first rows, and then some of `rows` evenly spaced."""
        later = np.flatnonzero(rows.numbers > self.first[-1].numbers[-1])
        spaced = later[:: 1 + len(later) // STRETCH]
        return _joined((*self.first, rows.take(spaced)) if len(later) else self.first).columns


def _count(parts: tuple[Drawn, ...]) -> int:
    return sum(len(part.lots) for part in parts)
