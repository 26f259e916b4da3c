"""The first pass over a large input, which settles its columns and its schema."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple, NoReturn

from scorewell.columns.column import Column, NumbersAsText
from scorewell.columns.facts import Expect
from scorewell.columns.roles import NO_ROWS_LEFT
from scorewell.columns.survey import Census, Objection, Survey
from scorewell.engine.partitions import Partitioned, Reader
from scorewell.engine.sweeps import Sweeper
from scorewell.errors import InputError, on_command_line
from scorewell.io.batches import Partition
from scorewell.io.cells import CellReader
from scorewell.schema.clock import UnusableTime
from scorewell.schema.finding_roles import find_roles, read_ahead
from scorewell.schema.options import Options
from scorewell.schema.request import Request
from scorewell.schema.schema import Schema
from scorewell.summaries.runs import Runs
from scorewell.tasks.choosing import expected

BatchKey = tuple[int, int]
"""A partition's number, and a batch's number within it."""


class Surveyed(NamedTuple):
    cells: CellReader
    surveys: dict[str, Survey]
    """Empty if there are no complete rows."""
    censuses: dict[BatchKey, Census]
    """Of each batch that has rows which count, in order."""
    dropped: int
    unanswered: Counter[str]
    """By model."""
    error: InputError | None = None
    """The first. It may go away once it is known how the other batches write the columns."""
    ignored: int = 0

    def merge(self, later: "Surveyed") -> "Surveyed":
        cells, error = self.cells.knowing(later.cells.notations), self.error or later.error
        if isinstance(error, NumbersAsText) and not isinstance(later.error, NumbersAsText):
            error = later.error or error
        surveys = self.surveys or later.surveys
        if self.surveys and later.surveys:
            try:
                surveys = {name: surveys[name].merge(later.surveys[name]) for name in surveys}
            except InputError as clash:
                error = error or clash
        censuses = self.censuses | later.censuses
        dropped, unanswered = self.dropped + later.dropped, self.unanswered + later.unanswered
        ignored = self.ignored + later.ignored
        return Surveyed(cells, surveys, censuses, dropped, unanswered, error, ignored)


def _survey(
    reader: Reader, expect: Expect, number: int, partition: Partition
) -> Iterator[tuple[Surveyed, Runs]]:
    for place, batch in enumerate(reader.batches(partition)):
        cells, surveys, censuses = reader.cells.knowing({}), {}, {}
        try:
            chunk = reader.chunk(batch, cells)
            if len(chunk.columns):
                surveys = {name: Survey.of(each, expect) for name, each in chunk.models.items()}
        except InputError as error:
            yield Surveyed(cells, {}, {}, 0, Counter(), error), {}
            continue
        for survey in surveys.values():
            if survey.census.rows:
                censuses[number, place] = replace(survey.census, clusters=None, series=None)
        dropped = len(batch.lines.numbers) - len(chunk.columns)
        unanswered = Counter(chunk.unanswered)
        yield Surveyed(cells, surveys, censuses, dropped, unanswered, ignored=chunk.ignored), {}


def survey_all(
    requests: Mapping[str, Request], source: Partitioned, sweeper: Sweeper, options: Options
) -> tuple[Reader, Surveyed]:
    """The first rows suggest which columns are which, and how they are written.

    One pass is enough unless the other rows show that to be wrong, when it is made again.
    """
    head, declared = source.head, options.declared
    read_ahead(requests.values(), head, declared)
    roles = {name: find_roles(request, head, declared) for name, request in requests.items()}
    reader = Reader(roles, source.cells, options.missing, head.paths, on_command_line.get())
    while True:
        found, _ = sweeper.sweep(partial(_survey, reader, expected(declared)), Surveyed.merge)
        if found is None:
            raise InputError(f"{head.label} has column names but no rows; add at least one")
        if found.cells != reader.cells:
            reader = replace(reader, cells=found.cells)
            continue
        if isinstance(found.error, UnusableTime):
            timeless = {name: r.without_time(str(found.error)) for name, r in requests.items()}
            return survey_all(timeless, source, sweeper, options)
        if found.error:
            raise found.error
        if not found.surveys:
            raise InputError(NO_ROWS_LEFT)
        revised = {
            name: find_roles(request, head, declared, found.surveys[name])
            for name, request in requests.items()
        }
        if all(revised[name].reads_like(reader.roles[name]) for name in revised):
            return reader, found
        reader = replace(reader, roles=revised)


def infer_schema(
    model: str, reader: Reader, survey: Survey, sweeper: Sweeper, options: Options
) -> Schema:
    try:
        return Schema.infer(survey, options.declared)
    except Objection as objection:
        _point_at(objection, model, reader, sweeper)


def _point_at(objection: Objection, model: str, reader: Reader, sweeper: Sweeper) -> NoReturn:
    """Read the input again, to say where the fault is."""
    role, index, refuse = objection.role, objection.index, objection.refuse

    def visit(number: int, partition: Partition) -> Iterator[tuple[None, Runs]]:
        for chunk in reader.chunks(partition):
            column: Column = chunk.models[model].all(role)[index]
            refuse(column)
            yield None, {}

    sweeper.sweep(visit, lambda *_: None)
    raise InputError(str(objection))
