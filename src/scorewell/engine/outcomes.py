"""Read predictions whose true values are in another table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import ceil

import polars as pl

from scorewell.aliases import Data
from scorewell.engine.large import read_in_batches
from scorewell.engine.partitions import Partitioned
from scorewell.engine.predictions import Predictions, in_memory
from scorewell.engine.reading import (
    BATCHES_IN_MEMORY,
    Pairing,
    Source,
    batch_size,
    bytes_in_row,
    load,
)
from scorewell.engine.sweeps import Sweeper
from scorewell.errors import InputError, option
from scorewell.io.batches import file_partitions
from scorewell.io.cells import CellReader
from scorewell.io.files import Files
from scorewell.io.joined import HeldInput, JoinedPartition, JoinedTable, StoredInput
from scorewell.io.joins import ORDER, Matcher, Side, row_in
from scorewell.io.names import FileOptions
from scorewell.io.spills import SpillFile
from scorewell.io.tables import CachedTable, Frame, open_table
from scorewell.schema.finding_roles import read_ahead
from scorewell.schema.options import Options, parse_memory
from scorewell.schema.outcomes import lay_out
from scorewell.schema.request import Request

MOST_PILES = 128
"""Each pile is cut once for every other, so with many more the cutting would take all the time."""
JOIN_BYTES = 100
"""About the memory that joining takes for each row."""


def read_with_outcomes(
    requests: Mapping[str, Request],
    tables: Sequence[Data],
    outcomes: Data,
    options: Options,
    memory: int | str,
    scheduler: str | None,
    share: Pairing | None = None,
) -> dict[str, Predictions]:
    """There is one table for all the models, or one for each, which are then read whole."""
    key, files = _checked_key(requests, tables, scheduler), next(iter(requests.values())).files
    *answers, truths = (_opened(table, files, key) for table in (*tables, outcomes))
    numbers = {model: place if len(tables) > 1 else 0 for place, model in enumerate(requests)}
    inputs, laid_out = [], dict[str, Request]()
    for number, table in enumerate(answers):
        own = {model: requests[model] for model in requests if numbers[model] == number}
        layout = lay_out(own, table, truths, key)
        label = table.label if table.paths or len(tables) == 1 else repr(next(iter(own)))
        inputs.append(HeldInput(number, table, label, key, layout.of_data))
        laid_out |= layout.requests
    label = truths.label if truths.paths else "the outcomes"
    inputs.append(HeldInput(len(answers), truths, label, key, {n: n for n in truths.names}))

    join, budget = _Join(inputs, options.missing), parse_memory(memory)
    row_bytes = bytes_in_row(requests, answers[0]) + JOIN_BYTES
    if len(tables) == 1 and join.stored_rows * row_bytes > budget:
        models = _read_in_batches(laid_out, join, options, budget, batch_size(budget, row_bytes))
    else:
        models = _read_whole(laid_out, numbers, join, options, share)
    return {name: join.counted(model, numbers[name]) for name, model in models.items()}


def _opened(data: Data, files: FileOptions, key: str) -> CachedTable:
    table = open_table(data, files, lambda names: key.casefold() in map(str.casefold, names))
    if isinstance(table.source, Frame) and table.source.is_lazy:
        # Each run of a query may give its rows in another order.
        return CachedTable(Frame(table.source.data.collect()))
    return table


def _checked_key(
    requests: Mapping[str, Request], tables: Sequence[Data], scheduler: str | None
) -> str:
    outcomes, key = option("outcomes"), next(iter(requests.values())).arguments.get("key")
    if any(table is None for table in tables) or not all(r.all_named() for r in requests.values()):
        raise InputError(f"{outcomes} needs data=, and every column given by name")
    if not isinstance(key, str):
        raise InputError(f"{outcomes} needs {option('key')}, one column that both tables have")
    if scheduler is not None:
        raise InputError(f"{outcomes} is joined in this process; leave out {option('scheduler')}")
    return key


class _Join:
    """Applies `missing` to the rows that do not pair. The last of the inputs has the outcomes."""

    def __init__(self, inputs: Sequence[HeldInput], missing: str) -> None:
        self.inputs, self.missing = inputs, missing
        self.stored_rows = max(each.table.stored_rows for each in inputs)
        self.notes: list[str] = []
        self.dropped = 0
        self.unanswered = [0] * len(inputs)

    def _side(self, each: HeldInput) -> Side:
        drop, cure = f"fix the rows or pass {option('missing', 'drop')}", None
        if each is self.inputs[-1] and self.missing != "drop":
            cure = f"each prediction needs one outcome, so {drop}"
        elif self.missing == "error":
            cure = f"each outcome needs one prediction, so {drop}"
        return Side(each.label, f"column {each.key!r} of {each.label}", each.place, cure)

    def __call__(self, piles: Iterable[Sequence[pl.DataFrame]]) -> Iterator[pl.DataFrame]:
        matcher = Matcher([self._side(each) for each in self.inputs])
        rows = [row_in(each.number) for each in self.inputs]
        self.dropped, self.unanswered, kept = 0, [0] * len(rows), 0
        for frames in piles:
            joined = matcher.join(frames)
            known = joined.drop_nulls(rows[-1])
            usable = known if self.missing == "wrong" else known.drop_nulls(rows)
            self.dropped += len(joined) - len(usable)
            for table, row in enumerate(rows):
                self.unanswered[table] += known[row].null_count() - usable[row].null_count()
            kept += len(usable)
            yield usable
        faults = matcher.check()
        self.notes = [f"In the join, {fault}." for fault in faults]
        if not kept:
            cause = "no row has both a prediction and an outcome"
            raise InputError("; ".join([cause, *faults, f"check {option('key')}"]))

    def counted(self, model: Predictions, table: int) -> Predictions:
        """The model with the rows that the join left out among those that were dropped."""
        origin = model.settled.origin
        origin = replace(
            origin,
            dropped=origin.dropped + self.dropped,
            unanswered=origin.unanswered + self.unanswered[table],
            notes=[*origin.notes, *self.notes],
        )
        return replace(model, settled=replace(model.settled, origin=origin))


def _read_whole(
    requests: Mapping[str, Request],
    numbers: Mapping[str, int],
    join: _Join,
    options: Options,
    share: Pairing | None,
) -> dict[str, Predictions]:
    *answers, truths = join.inputs
    (joined,) = join([[frame for each in join.inputs for frame in each.frames(())]])
    joined = joined.sort(ORDER)
    tables = [CachedTable(JoinedTable([each, truths], joined)) for each in answers]
    if len(tables) == 1:
        read_ahead(requests.values(), tables[0], options.declared)
    sources = {name: Source(request, tables[numbers[name]]) for name, request in requests.items()}
    loaded = load(sources, options, share=share)
    return in_memory({name: each.settled for name, each in loaded.items()}, options.seed)


def _read_in_batches(
    requests: Mapping[str, Request], join: _Join, options: Options, budget: int, batch_rows: int
) -> dict[str, Predictions]:
    rows, spill = join.stored_rows, SpillFile()
    join.inputs = [_stored(each, batch_rows, spill) for each in join.inputs]
    pile_rows = max(batch_rows, rows // MOST_PILES)
    joined = JoinedPartition(
        join.inputs, join, spill, ceil(rows / pile_rows), pile_rows, batch_rows
    )
    cells = CellReader(date_order=next(iter(requests.values())).files.date_order)
    source = Partitioned([joined], CachedTable(JoinedTable(join.inputs, None)), cells)
    sweeper = Sweeper([joined], BATCHES_IN_MEMORY * batch_rows, False)
    return read_in_batches(requests, source, sweeper, options, budget)


def _stored(held: HeldInput, batch_rows: int, spill: SpillFile) -> HeldInput:
    files = held.table.source
    if not isinstance(files, Files):
        return held
    head = Partitioned.of(files, batch_rows, False).head
    partitions = file_partitions(files, batch_rows)
    own = (held.label, held.key, held.names)
    return StoredInput(held.number, head, *own, partitions, files.cell_reader(), spill)
