"""From the caller's arguments to predictions, in memory or in batches as the size requires."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from scorewell.aliases import Array, Data
from scorewell.columns.roles import NO_ROWS_LEFT, Columns, complete_rows
from scorewell.columns.survey import Objection, Survey
from scorewell.engine.predictions import Origin, Predictions, Settled, in_memory
from scorewell.engine.timing import settle_whole
from scorewell.errors import InputError, option
from scorewell.io.tables import CachedTable, is_dask_frame
from scorewell.schema.clock import UnusableTime
from scorewell.schema.finding_roles import find_roles, read_ahead
from scorewell.schema.options import Options, parse_memory
from scorewell.schema.request import Request, Roles
from scorewell.schema.schema import Schema
from scorewell.tasks.choosing import expected

ROW_BYTES, COLUMN_BYTES = 50, 25
"""About the memory that evaluating takes for each row, and for each of its columns."""
BATCHES_IN_MEMORY = 6
"""A batch gets this part of the memory, which leaves room to merge the sorted runs."""

Pairing = Callable[[dict[str, Columns]], dict[str, Columns]]
"""Changes several models' columns, so that they describe the same rows."""


class Source(NamedTuple):
    """What the caller passed for one model, and the table that it names columns of."""

    request: Request
    table: CachedTable | None


class Loaded(NamedTuple):
    """One model's input in memory."""

    roles: Roles
    columns: Columns
    """The complete rows, as they were given."""
    survey: Survey
    settled: Settled


@contextlib.contextmanager
def read(
    requests: Mapping[str, Request],
    data: Data,
    options: Options,
    memory: int | str,
    scheduler: str | None,
) -> Iterator[dict[str, Predictions]]:
    """The predictions of models that share one table, or need none."""
    first, budget = next(iter(requests.values())), parse_memory(memory)
    all_named = data is not None and all(request.all_named() for request in requests.values())
    if scheduler is not None and not all_named:
        raise InputError(f"{option('scheduler')} needs data=, and every column given by name")
    on_cluster = all_named and (scheduler is not None or is_dask_frame(data))
    table = None if data is None or (on_cluster and is_dask_frame(data)) else first.open(data)
    row_bytes = bytes_in_row(requests, table) if all_named else 0
    if on_cluster or (table and table.stored_rows * row_bytes > budget):
        from scorewell.engine.large import read_in_batches
        from scorewell.engine.partitions import Partitioned
        from scorewell.engine.sweeps import Sweeper, connected

        batch_rows = batch_size(budget, row_bytes)
        with connected(scheduler) if on_cluster else contextlib.nullcontext():
            partitioned = Partitioned.of(table.source if table else data, batch_rows, on_cluster)
            most_rows = BATCHES_IN_MEMORY * batch_rows
            sweeper = Sweeper(partitioned.partitions, most_rows, partitioned.on_cluster)
            yield read_in_batches(requests, partitioned, sweeper, options, budget)
        return
    if table and len(requests) > 1:
        read_ahead(requests.values(), table, options.declared)
    loaded = load({name: Source(request, table) for name, request in requests.items()}, options)
    yield in_memory({name: each.settled for name, each in loaded.items()}, options.seed)


def batch_size(budget: int, row_bytes: int) -> int:
    return max(16, budget // (BATCHES_IN_MEMORY * row_bytes))


def bytes_in_row(requests: Mapping[str, Request], table: CachedTable | None) -> int:
    """For the columns that are named, and the predictions that are likely to be found."""
    values = [value for request in requests.values() for value in request.arguments.values()]
    names = {name for value in values for name in ([value] if isinstance(value, str) else value)}
    for request in requests.values():
        names.update(request.likely_predictions(table.names if table else ()))
    return ROW_BYTES + COLUMN_BYTES * max(2, len(names))


def load(
    sources: Mapping[str, Source],
    options: Options,
    align: Pairing | None = None,
    share: Pairing | None = None,
) -> dict[str, Loaded]:
    """Read models' rows whole. Separate tables need `align`, and `share` once they are complete."""
    declared = options.declared
    roles = {name: find_roles(*source, declared) for name, source in sources.items()}
    while True:
        try:
            given = {name: roles[name].read(source.table) for name, source in sources.items()}
        except UnusableTime as fault:
            timeless = {n: Source(r.without_time(str(fault)), t) for n, (r, t) in sources.items()}
            return load(timeless, options, align, share)
        given = align(given) if align else given
        columns, complete = _complete(given, options.missing)
        columns = share(columns) if share else columns
        surveys = {name: Survey.of(each, expected(declared)) for name, each in columns.items()}
        unconfirmed = [name for name, each in roles.items() if each.provisional]
        revised = roles | {
            name: find_roles(*sources[name], declared, surveys[name]) for name in unconfirmed
        }
        if all(revised[name].reads_like(roles[name]) for name in roles):
            break
        roles = revised

    def settle(name: str) -> Settled:
        try:
            schema = Schema.infer(surveys[name].among(surveys.values()), declared)
        except Objection as objection:
            objection.point_at(columns[name])
        table = sources[name].table
        paths = table.paths if table else []
        dropped = len(given[name]) - len(columns[name])
        unanswered = given[name].unanswered() if dropped else 0
        kept = _among(complete, columns[name].weighted_rows())
        origin = Origin(surveys[name].rows, dropped, roles[name].notes, paths, unanswered, kept)
        origin = replace(origin, ignored=given[name].ignored_count)
        return Settled(schema, schema.encode(columns[name]), origin)

    settled = settle_whole({name: settle(name) for name in sources}, options)
    return {
        name: Loaded(roles[name], columns[name], surveys[name], settled[name]) for name in sources
    }


def _complete(models: dict[str, Columns], missing: str) -> tuple[dict[str, Columns], Array | None]:
    """The rows in which no model lacks a value, and their numbers unless that is all of them."""
    (name, first), *others = models.items()
    for other, columns in others:
        if len(columns) != len(first):
            raise InputError(
                f"{name!r} has {len(first):,} rows but {other!r} has {len(columns):,}; models must "
                "be scored on the same rows"
            )
    kept = complete_rows(list(models.values()), missing)
    if kept is None:
        return models, None
    if not len(kept):
        raise InputError(NO_ROWS_LEFT)
    return {name: columns.take(kept) for name, columns in models.items()}, kept


def _among(rows: Array | None, some: Array | None) -> Array | None:
    """The numbers of `some` of the `rows`. None stands for all."""
    if rows is None:
        return some
    return rows if some is None else rows[some]
