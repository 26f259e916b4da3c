"""The first sweep over a large input, and how its batches are read afterwards.

*Witnesses* are a few rows that show every class, group and extreme value. Each batch is read with
them in front, so that it settles the task, the classes and the spellings as the whole input would.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO

import numpy as np
import polars as pl

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels
from scorewell.columns.rows import missing_rows
from scorewell.errors import on_command_line
from scorewell.io.batches import Cells, Piece
from scorewell.io.gather import Gathered, Request, gather
from scorewell.io.tables import Remembered
from scorewell.summaries.merged import Sums
from scorewell.summaries.runs import Runs
from scorewell.verbs.evaluation.options import Options
from scorewell.verbs.evaluation.prepare import MOST_GROUPS, Prepared, prepare


@dataclass(frozen=True)
class Reader:
    """`names` are the columns by role; `table` holds the witnesses, once they are known."""

    names: dict[str, list[str]]
    table: Cells
    options: Options
    command_line: bool
    witnesses: int = 0

    def frames(self, piece: Piece) -> Iterator[pl.DataFrame]:
        on_command_line.set(self.command_line)  # A worker does not inherit it.
        wanted = dict.fromkeys(name for names in self.names.values() for name in names)
        return (frame for frame in piece.frames(list(wanted), {}) if len(frame))

    def gathered(self, *frames: pl.DataFrame) -> Gathered:
        table = Remembered(replace(self.table, frames=[*self.table.frames, *frames]))
        return gather(Request(dict(self.names), table, self.table.options), self.options.reading())

    def prepared(self, *frames: pl.DataFrame) -> Prepared:
        """The frames' rows, with the witnesses still in front."""
        return prepare(self.gathered(*frames), self.options)

    def survey(self, share: float, piece: Piece) -> Iterator[tuple[Sums, Runs]]:
        for number, frame in enumerate(self.frames(piece)):
            yield self._survey(frame, share, [self.options.seed, piece.number, number]), {}

    def _survey(self, frame: pl.DataFrame, share: float, seed: list[int]) -> Sums:
        """Check a batch, count its rows, and pick its witnesses and a random `share` of it."""
        columns = self.gathered(frame).columns
        gaps = missing_rows(columns, self.options.missing, all_may_go=True)
        usable = np.ones(len(frame), bool) if gaps is None else ~gaps
        counts: Sums = {"rows": int(usable.sum()), "dropped": int((~usable).sum())}
        if columns.weight:
            usable &= columns.weight.numbers() != 0
        if not usable.any():
            return counts
        if not usable.all():
            columns, frame = columns.take(np.flatnonzero(usable)), frame.filter(usable)
        rng = np.random.default_rng(seed)
        sample = rng.choice(len(frame), rng.binomial(len(frame), share), False, shuffle=False)
        picks = [_distinct(column) for column in columns.context.get("by", ())]
        picks += [
            np.arange(1000) if _amounts(c) else _distinct(c)
            for c in (columns.truth, columns.pred)
            if c
        ]
        picks += [_extremes(column) for column in (*columns.scores, columns.weight) if column]
        kept = {"sample": np.sort(sample), "witnesses": np.unique(np.concatenate(picks))}
        # A copy, since text that is merely picked out would keep the whole batch in memory.
        return counts | {
            name: [pl.DataFrame.deserialize(BytesIO(frame[rows].serialize()))]
            for name, rows in kept.items()
        }

    def with_witnesses(self, found: list[pl.DataFrame]) -> "Reader":
        """Each batch gave its own, so they are thinned once more."""
        cells = pl.concat(found, how="vertical_relaxed")
        (kept,) = self._survey(cells, 0.0, [0])["witnesses"]
        return replace(self, table=replace(self.table, frames=[kept]), witnesses=len(kept))


def _amounts(column: Column) -> bool:
    """Whether the first thousand rows already show it to hold amounts, and no classes."""
    values = column.values
    if isinstance(values, Labels) or values.dtype.kind != "f" or len(values) < 1000:
        return False
    return len(np.unique(values[:1000][values[:1000] % 1 > 0])) > 500


def _distinct(column: Column) -> Array:
    """A row of each value; or if they are too many, enough rows to show that."""
    labels = column.labels()
    rows = np.full(len(labels.classes) + 1, -1)
    rows[labels.codes] = np.arange(len(labels.codes))
    return np.asarray(rows[rows >= 0][-2 * MOST_GROUPS :])


def _extremes(column: Column) -> Array:
    values = column.numbers().reshape(column.shape[0], -1)
    parts = [values, values.sum(1, keepdims=True)] if values.shape[1] > 1 else [values]
    return np.concatenate([end(part, 0) for part in parts for end in (np.argmin, np.argmax)])
