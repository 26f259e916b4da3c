"""Read an evaluator's batches, and gather them into the blocks of a stream."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from scorewell.aliases import ArrayLike, Data
from scorewell.columns.facts import ScoreFacts
from scorewell.columns.roles import Columns
from scorewell.columns.survey import Survey
from scorewell.engine.predictions import Predictions
from scorewell.engine.streams.blocks import block_rows, joined
from scorewell.engine.streams.stream import Stream
from scorewell.errors import InputError
from scorewell.io.tables import Table
from scorewell.schema.clock import UnusableTime
from scorewell.schema.finding_roles import find_roles
from scorewell.schema.options import Options
from scorewell.schema.request import Request, Roles
from scorewell.tasks.streamed import answers_by_top_score, sure_labels
from scorewell.verbs.evaluator import batches
from scorewell.verbs.evaluator.buffer import Buffer


@dataclass(frozen=True)
class Pattern:
    """What the first batch settles for all the others."""

    form: batches.Form
    names: dict[str, list[str]]
    """The columns of `data` that were found unasked."""
    notes: list[str]
    top_of: ScoreFacts | None
    """The scores, if only the place of each row's highest is kept."""
    in_sequences: bool
    """Whether the clusters are the numbers of the sequences."""

    @staticmethod
    def of(batch: Columns, roles: Roles, options: Options) -> "Pattern":
        top_of = None
        if options.reads_only_labels and answers_by_top_score(batch, options.declared):
            assert batch.score is not None
            top_of = ScoreFacts.of(batch, batch.score)
        found = {role: roles.names[role] for role in roles.inferred if role in roles.names}
        in_sequences = "cluster" in batch.by_role.keys() - roles.names.keys() - roles.values.keys()
        return Pattern(batches.form_of(batch), found, roles.notes, top_of, in_sequences)


class Intake:
    def __init__(self, options: Options, memory: int) -> None:
        self._options = options
        self._stream = Stream(options, memory)
        self._pattern: Pattern | None = None
        self._survey: Survey | None = None
        """Of the batches that took the ordinary way in. The others have no surprises."""
        self._buffer: Buffer | None = None
        self._recent: list[Columns] = []
        """Batches that are not yet enough for a block."""
        self._recent_rows = self._sequences = 0

    def add_quickly(self, columns: Sequence[ArrayLike]) -> bool:
        """Whether the buffer took them."""
        buffer = self._buffer
        if buffer is None or not buffer.add(columns):
            return False
        if buffer.full:
            self._recent += buffer.full
            buffer.full = []
            self._make_block()
        return True

    def add(self, request: Request, data: Data, given: Mapping[str, ArrayLike]) -> None:
        """`given` are the caller's own arguments, in the order that `add_quickly` has them."""
        pattern, options = self._pattern, self._options
        if pattern and data is not None:
            request = request.replacing({**pattern.names, **request.arguments})
        self._close_buffer()
        table = None if data is None else request.open(data)
        if (read := self._read(request, table)) is None:
            return
        roles, batch = read
        if pattern:
            batches.check_alike(pattern.form, batches.form_of(batch))
            batch = batches.in_order(batch, pattern.form)
        survey = batches.surveyed(batch, self._survey, options)
        pattern = pattern or Pattern.of(batch, roles, options)
        kept = batches.copied(batches.with_top_places(batch) if pattern.top_of else batch)

        self._settle(pattern, survey)
        self._recent.append(kept)
        self._recent_rows += len(kept)
        shape = roles.sequences.shape if roles.sequences else (len(kept),)
        self._sequences += shape[0]
        capacity = block_rows(kept, self._stream.memory)
        if data is None and survey:
            labels = sure_labels(survey, options.declared)
            first = self._sequences if pattern.in_sequences else None
            self._buffer = Buffer.like(given, kept, shape, labels, capacity, first)
        if self._recent_rows >= capacity:
            self._make_block()

    def merge(self, other: "Intake") -> None:
        if other._pattern is None:
            return
        pattern, stream = self._pattern or other._pattern, other._whole()
        if stream.remains or pattern.top_of:  # Their columns can no longer be put in order.
            batches.check_alike(pattern.form, other._pattern.form, in_any_order=False)
        batches.check_alike(pattern.form, other._pattern.form)
        survey = batches.merged(self._survey, other._survey, self._options)
        ours, sequences = self._whole(), self._sequences

        def as_ours(block: Columns) -> Columns:
            if pattern.in_sequences:
                (numbers,) = block.all("cluster")
                return block.replacing(
                    {"cluster": [numbers.with_values(numbers.numbers() + sequences)]}
                )
            return block if pattern.top_of else batches.in_order(block, pattern.form)

        ours = replace(ours, options=self._options.of_top_scores(pattern.top_of))
        self._stream = ours.merge(stream, as_ours)
        self._pattern, self._survey = pattern, survey
        self._sequences += other._sequences

    def predictions(self) -> Predictions:
        if self._pattern is None:
            raise InputError("the evaluator has no rows; call update first")
        model = self._whole().predictions()
        origin = model.settled.origin
        origin = replace(origin, notes=[*self._pattern.notes, *origin.notes])
        return replace(model, settled=replace(model.settled, origin=origin))

    def __getstate__(self) -> dict[str, Any]:
        self._stream = self._whole().compact()
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._stream = self._stream.within_memory()

    def _read(self, request: Request, table: Table | None) -> tuple[Roles, Columns] | None:
        """None for a batch of no rows."""
        if table and not table.paths and table.names:
            (column,) = table.read(table.names[:1], {}).values()
            if not column.shape[0]:
                return None
        roles = find_roles(request, table, self._options.declared)
        given = [column for columns in roles.values.values() for column in columns]
        if given and not any(column.shape[0] for column in given):
            return None
        if roles.sequences:
            roles = replace(roles, sequences=replace(roles.sequences, first=self._sequences))
        try:
            return roles, roles.read(table)
        except UnusableTime as fault:
            return self._read(request.without_time(str(fault)), table)

    def _settle(self, pattern: Pattern, survey: Survey | None) -> None:
        if self._pattern is None and pattern.top_of:
            self._stream = replace(
                self._stream, options=self._options.of_top_scores(pattern.top_of)
            )
        self._pattern, self._survey = pattern, survey

    def _close_buffer(self) -> None:
        if self._buffer is not None:
            self._recent += self._buffer.full
            self._recent_rows += sum(map(len, self._buffer.full))
            if rows := self._buffer.take():
                self._recent.append(rows if self._buffer.mostly_full else batches.copied(rows))
                self._recent_rows += len(rows)
            self._sequences += self._buffer.sequences
            self._buffer = None

    def _make_block(self) -> None:
        recent, self._recent, self._recent_rows = self._recent, [], 0
        try:
            blocks = [joined(recent)] if recent else []
        except InputError:  # Groups of text and of numbers, say. The result will refuse them.
            blocks = recent
        for block in blocks:
            self._stream = self._stream.plus(block)
        if blocks:
            self._stream = self._stream.tidied()

    def _whole(self) -> Stream:
        """With every row so far."""
        self._close_buffer()
        self._make_block()
        return self._stream
