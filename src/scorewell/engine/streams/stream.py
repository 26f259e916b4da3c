"""What a stream holds: blocks of rows until it can reduce them, and then their totals."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from scorewell.columns.roles import Columns
from scorewell.columns.rows import STRETCH, is_held_whole, sample_size
from scorewell.engine.predictions import Predictions, in_memory
from scorewell.engine.reading import Source, load
from scorewell.engine.streams.blocks import Block, joined, narrowed, spilled, working_bytes
from scorewell.engine.streams.reducing import NEED_ALL_ROWS, NO_FACTS, Facts, Plan, Remains
from scorewell.engine.streams.sample import Sample
from scorewell.errors import InputError
from scorewell.schema.options import Options
from scorewell.schema.request import Request

SAMPLES_IN_MEMORY = 16
"""The sample gets this part of the memory. It is copied as it is trimmed, joined and encoded."""
LEAST_SAMPLE = 2**25
"""The bytes that the sample may take, however little memory is allowed."""


@dataclass(frozen=True)
class Stream:
    """Each change gives a new one, so a failure leaves the old one as it was."""

    options: Options
    memory: int
    roles: frozenset[str] = frozenset()
    rows: int = 0
    size: int = 0
    """The bytes of all the blocks that it was given."""
    blocks: tuple[Block, ...] = ()
    """Those that have not been reduced."""
    remains: Remains | None = None
    facts: Facts = NO_FACTS
    """Of the first `surveyed` blocks."""
    surveyed: int = 0
    keeps_all: bool = False
    """Whether it is known to need every row."""

    def plus(self, columns: Columns) -> "Stream":
        block = Block.of(narrowed(columns), self.rows)
        needs_rows = self.options.rule is not None or not NEED_ALL_ROWS.isdisjoint(columns.by_role)
        return replace(
            self,
            roles=frozenset(columns.by_role),
            rows=self.rows + block.rows,
            size=self.size + block.size,
            blocks=(*self.blocks, block),
            keeps_all=self.keeps_all or needs_rows,
        )

    def merge(self, later: "Stream", as_ours: Callable[[Columns], Columns]) -> "Stream":
        """`as_ours` changes each of the other's blocks."""
        stream = self
        if later.remains:
            theirs = replace(later.remains, sample=later.remains.sample.shifted(self.rows))
            stream = replace(
                self,
                rows=self.rows + later.rows - sum(block.rows for block in later.blocks),
                size=self.size + later.size - sum(block.size for block in later.blocks),
                remains=self.remains.merge(theirs) if self.remains else theirs,
            ).tidied()
        for block in later.blocks:
            stream = stream.plus(as_ours(block.read())).tidied()
        return stream

    def tidied(self) -> "Stream":
        """With its blocks reduced if they can be."""
        stream = self
        if not self.keeps_all and (self.remains or self._is_large):
            # Further rows may cure a fault. If they do not, the result will raise it.
            with contextlib.suppress(InputError):
                stream = stream._surveyed()
                stream = stream._reduced()
        return stream.within_memory()

    def within_memory(self) -> "Stream":
        if self._fits([block for block in self.blocks if not block.spilled]):
            return self
        return replace(self, blocks=tuple(spilled(self.blocks)))

    def compact(self) -> "Stream":
        """With no spare rows in its sample."""
        if self.remains is None:
            return self
        return replace(self, remains=replace(self.remains, sample=self.remains.sample.trimmed()))

    def predictions(self) -> Predictions:
        if self.remains:
            facts = self._surveyed()._all_facts()
            assert facts.survey is not None
            plan = Plan.of(facts.survey, self.options)
            if plan is None:
                raise InputError(
                    "later batches call for metrics that need the rows which were let go; name "
                    "the metrics with metrics="
                )
            return self.remains.plus(self.blocks, facts, plan).predictions(plan)
        if self.rows > self._sample_size and not self._fits(self.blocks):
            from scorewell.engine.streams.kept import read_blocks  # It loads Polars.

            return read_blocks(self.blocks, self.options, self.memory, self._sample_size)
        columns = joined([block.read() for block in self.blocks])
        (loaded,) = load({"": Source(Request(columns.by_role), None)}, self.options).values()
        return in_memory({"": loaded.settled}, self.options.seed)[""]

    @property
    def _sample_size(self) -> int:
        """Rows of very many scores must be fewer than usual."""
        room = max(self.memory // SAMPLES_IN_MEMORY, LEAST_SAMPLE)
        return sample_size(max(1, room * self.rows // max(1, self.size)))

    @property
    def _is_large(self) -> bool:
        """Until then its result is exactly that of all its rows as arrays."""
        outgrown = not (is_held_whole(self.rows) and self._fits(self.blocks))
        return outgrown and self.rows > self._sample_size

    def _fits(self, blocks: Sequence[Block]) -> bool:
        return sum(working_bytes(each.rows, each.size) for each in blocks) <= self.memory

    def _all_facts(self) -> Facts:
        return self.remains.facts.merge(self.facts) if self.remains else self.facts

    def _surveyed(self) -> "Stream":
        facts = self.facts
        for block in self.blocks[self.surveyed :]:
            facts = facts.merge(Facts.of(block.read(), self.options))
        return replace(self, facts=facts, surveyed=len(self.blocks))

    def _reduced(self) -> "Stream":
        facts = self._all_facts()
        survey = facts.survey
        if survey is None or not (self.remains or survey.census.rows > self._sample_size):
            return self
        plan = Plan.of(survey, self.options)
        if plan is None or not plan.is_safe:
            return replace(self, keeps_all=plan is None)
        size = self._sample_size
        if plan.only_counts and "features" not in self.roles:
            size = min(size, 2 * STRETCH)  # Only the check of the rows' order will read it.
        remains = self.remains or Remains(Sample(size))
        remains = remains.plus(self.blocks, facts, plan)
        return replace(self, blocks=(), facts=NO_FACTS, surveyed=0, remains=remains)
