"""The groups of a `by` column: its values, or bands of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns.bands import band_codes, band_names
from scorewell.columns.classes import class_codes, class_places, distinct_labels
from scorewell.columns.column import Column
from scorewell.columns.facts import FEW_FRACTIONS, MOST_GROUPS, ColumnFacts
from scorewell.columns.identifiers import words_of
from scorewell.columns.survey import Census
from scorewell.errors import InputError, listing, option
from scorewell.tasks.labels import refuse_near_twins

MOST_GROUP_CLASSES = 200_000
"""The most groups times classes, each of which has its own sums."""
FEW_WHOLE_NUMBERS = 50
"""So many may well be the codes of regions or shops."""
CODE_WORDS = {"id", "code", "key", "no", "number", "zip", "zipcode", "postcode"}
AMOUNT_WORDS = {"age", "agep", "years", "months", "days", "hours", "tenure", "count", "score"}
"""`AGEP` is the age in the American Community Survey, on which fairness is often studied."""


@dataclass(frozen=True, eq=False)
class Grouping:
    """Rows with no value are a last group of their own."""

    index: int
    title: str
    labels: list[Label]
    has_missing: bool
    edges: Array | None = None
    """Between the bands, if the groups are bands."""

    @staticmethod
    def of(census: Census, index: int, classes: int) -> "Grouping":
        facts = census.by[index]
        title = facts.title or facts.name
        if any(title == (other.title or other.name) for other in census.by[:index]):
            raise InputError(f"{option('by')} has two columns called {title!r}; give each once")
        if _holds_amounts(facts):
            tally, whole = facts.tallied(), not facts.fractional
            edges, has_missing = tally.edges(whole), bool(tally.rows.sum() < census.rows)
            return Grouping(index, title, [*band_names(edges, whole)], has_missing, edges)
        most = min(MOST_GROUPS, MOST_GROUP_CLASSES // max(1, classes))
        if facts.counts is None or len(facts.counts) > most:
            count = "too many" if facts.counts is None else f"{len(facts.counts):,}"
            raise InputError(
                f"{facts.name} has {count} different values, and {option('by')} takes at most "
                f"{most:,}; join them into fewer first"
            )
        refuse_near_twins({"by": facts}, "spell them alike", index)
        has_missing = sum(facts.counts.values()) < census.rows
        return Grouping(index, title, distinct_labels(facts.labels), has_missing)

    @property
    def values(self) -> list[Label | None]:
        """As results hold them."""
        plain = [each if isinstance(each, int | float | str) else str(each) for each in self.labels]
        return [*plain, None] if self.has_missing else [*plain]

    def encode(self, column: Column) -> Array:
        if self.edges is not None:
            return band_codes(column.flat().numbers(), self.edges)
        codes = class_codes(column.labels(), self.labels)
        return np.where(codes < 0, np.int32(len(self.labels)), codes) if self.has_missing else codes

    def sizes(self, census: Census) -> Array:
        """The rows in each group, of the whole input or of a batch."""
        facts = census.by[self.index]
        sizes = np.zeros(len(self.labels) + self.has_missing, np.int64)
        if self.edges is None:
            places = np.array(class_places(facts.labels, self.labels), int)
            np.add.at(sizes, places, [*(facts.counts or {}).values()])
        else:
            tally = facts.tallied()
            np.add.at(sizes, band_codes(tally.starts, self.edges), tally.rows)
        if self.has_missing:
            sizes[-1] = census.rows - sizes.sum()
        return sizes


def notes_on(groupings: Sequence[Grouping]) -> list[str]:
    """Whichever way a column of many numbers was read."""
    notes = []
    if banded := listing(each.title for each in groupings if each.edges is not None):
        notes.append(f"The numbers in {banded} are cut into bands. If they are codes, pass text.")
    if coded := listing(each.title for each in groupings if _has_many_numbers(each)):
        notes.append(f"The numbers in {coded} are taken as codes. If they are amounts, band them.")
    return notes


def _has_many_numbers(grouping: Grouping) -> bool:
    labels = grouping.labels
    return len(labels) > FEW_WHOLE_NUMBERS and isinstance(labels[0], int | float)


def _holds_amounts(facts: ColumnFacts) -> bool:
    """Whether the values are many numbers, and do not look like codes."""
    if not facts.has_numbers:
        return False
    words = words_of(facts.title).split()
    if facts.fractional:
        return facts.counts is None or len(facts.counts) > FEW_FRACTIONS
    if CODE_WORDS.intersection(words[-1:]):
        return False
    if facts.counts is None or len(facts.counts) > MOST_GROUPS:
        return True
    first, count = min(facts.labels), len(facts.counts)
    numbered = first in (0, 1) and int(max(facts.labels)) <= 1.1 * count
    return count > FEW_WHOLE_NUMBERS and (not numbered or bool(AMOUNT_WORDS.intersection(words)))
