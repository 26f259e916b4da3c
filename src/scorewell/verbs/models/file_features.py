"""A file's columns as the features of a model, and how to read new rows in the same way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from scorewell.aliases import Array
from scorewell.columns.classes import TRUTH_WORDS
from scorewell.columns.column import Column
from scorewell.columns.identifiers import is_identifier
from scorewell.columns.labels import Labels, from_codes
from scorewell.errors import InputError, listing, option
from scorewell.io.cells import ABSENT
from scorewell.io.files import Files, part_frames
from scorewell.io.names import FileOptions, Kind
from scorewell.io.parts import stacked_frames
from scorewell.io.tables import own_name
from scorewell.schema.clock import holds_dates
from scorewell.schema.finding import candidates, find_truth
from scorewell.verbs.models.frame_reader import FrameReader, Recipe, number

_WORDS_FOR_MISSING = {"", "NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "NULL", "null", "None"}
_SPELLINGS_OF_NAN = {"NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
MISSING_TO_PANDAS = _WORDS_FOR_MISSING | _SPELLINGS_OF_NAN | {"#N/A N/A"}
"""`read_csv` turns all these into NaN, so a model must not tell them apart."""

_NUMBER_WORDS = (
    dict.fromkeys([*ABSENT, *map(str.casefold, MISSING_TO_PANDAS)], np.nan) | TRUTH_WORDS
)

FEW_CODES = 10
"""Up to this many numbers among words are taken for codes, as in 1, 2 and "3+"."""

# Groups stay text, since their order decides the folds that a stored study was made with.
_KINDS = {"groups": Kind.WORDS, "time": Kind.TIMES}


@dataclass(frozen=True)
class TrainingFile:
    files: Files
    roles: dict[str, Column]
    """`y`, and any of `sample_weight`, `groups` and `time`."""
    offered: dict[str, Column]
    """The columns that might be features, as the file has them."""
    named: bool
    """Whether the user chose those."""

    @staticmethod
    def read(
        path: str,
        roles: Mapping[str, str | None],
        features: Sequence[str] | None,
        options: FileOptions,
    ) -> "TrainingFile":
        files = Files(
            [path], options, lambda names: roles["y"] in names or bool(candidates("y_true", names))
        )
        taken = {role: own_name(files, name) for role, name in roles.items() if name}
        if "y" not in taken:
            taken["y"] = find_truth(files, files.names)
        offered = [own_name(files, name) for name in features or filter(None, files.names)]
        offered = [name for name in offered if name not in taken.values()]
        kinds = {taken[role]: kind for role, kind in _KINDS.items() if role in taken}
        columns = files.read(list(dict.fromkeys([*taken.values(), *offered])), kinds)
        if lists := [name for name in offered if len(columns[name].shape) > 1]:
            raise InputError(
                f"{listing(lists)} hold lists; name the others with {option('features')}"
            )
        by_role = {role: columns[name] for role, name in taken.items()}
        by_role["y"] = by_role["y"].settled()
        return TrainingFile(
            files, by_role, {name: columns[name] for name in offered}, named=bool(features)
        )

    def features(self) -> dict[str, Column]:
        """The columns to learn from: those named, or else all but ids, dates and empty ones."""
        dates = [name for name, column in self.offered.items() if _may_be_dates(column)]
        columns = dict(self.offered)
        if dates:
            columns |= self.files.read(dates, dict.fromkeys(dates, Kind.LIKELY_TIMES))
        kept = {
            name: _with_one_gap(column)
            for name, column in columns.items()
            if self.named or not (_is_empty(column) or is_identifier(column, self.roles["y"]))
        }
        if not kept and columns:
            raise InputError(
                f"{self.files.label} has no features but {listing(columns)}, taken for ids or "
                f"dates; add some, or keep those with {option('features')}"
            )
        if not kept:
            taken = listing(column.title for column in self.roles.values())
            raise InputError(f"{self.files.label} has no features besides {taken}; add some")
        return kept

    def first_release_features(self) -> dict[str, Column]:
        """The columns as 0.1.0 chose and read them. Its studies hold a digest of these."""
        return {
            name: column
            for name, column in self.offered.items()
            if self.named or not column.identifies_rows()
        }

    def notes(self, features: Mapping[str, Column]) -> list[str]:
        notes = [f"Predicting {self.roles['y'].title!r} from {listing(features)}."]
        unused = [name for name in self.offered if name not in features]
        if empty := [name for name in unused if _is_empty(self.offered[name])]:
            notes.append(f"Left out as empty: {listing(empty)}.")
        left_out = [name for name in unused if name not in empty]
        if not self.named and self.files.names[0] == "":
            left_out.insert(0, "")
        if left_out:
            unnamed = " (the first column has no name)" if "" in left_out else ""
            notes.append(f"Left out as ids: {listing(left_out, len(left_out))}{unnamed}.")
            notes.append(f"To use an id or a date, name every feature with {option('features')}.")
        for column in self.offered.values():
            if (word := _word_among_numbers(column)) is not None:
                notes.append(
                    f"{column.title!r} was read as text because of cells such as {word!r}; if it "
                    "holds numbers, correct those."
                )
        return notes

    def stored(self, names: Sequence[str]) -> pl.DataFrame:
        """The cells as they are written, with each row's `LINE`."""
        parts = self.files.parts
        return stacked_frames([pl.concat(part_frames(part, names, {}, None)) for part in parts])

    def reader(self, features: Mapping[str, Column]) -> FrameReader:
        cells = self.stored(list(features))
        recipes = {name: _recipe(column, cells[name]) for name, column in features.items()}
        return FrameReader(recipes)


def as_frame(features: Mapping[str, Column]) -> pl.DataFrame:
    """Categories as text, and all else as floats."""
    return pl.DataFrame({name: _series(column) for name, column in features.items()})


def _series(column: Column) -> pl.Series:
    if labels := _text(column):
        return pl.Series([*labels.classes, None]).gather(labels.codes.astype(np.int64))
    if _is_time(column):
        return pl.Series(column.values).to_physical().cast(pl.Float64)
    return pl.Series(column.numbers(), dtype=pl.Float64, nan_to_null=True)


def _text(column: Column) -> Labels | None:
    return column.values if isinstance(column.values, Labels) and column.values.text else None


def _is_time(column: Column) -> bool:
    return not isinstance(column.values, Labels) and column.values.dtype.kind in "Mm"


def _is_empty(column: Column) -> bool:
    values = column.values
    if isinstance(values, Labels):
        return not values.classes
    return values.dtype.kind == "f" and bool(np.isnan(values).all())


def _may_be_dates(column: Column) -> bool:
    return _text(column) is not None and holds_dates(column)


def _word_among_numbers(column: Column) -> str | None:
    """A value that keeps a column of many numbers from being read as such."""
    if not (labels := _text(column)):
        return None
    values = pl.Series(labels.classes)
    is_number = values.cast(pl.Float64, strict=False).is_not_null()
    words = values.filter(~is_number & ~values.str.to_lowercase().is_in(ABSENT))
    many_numbers = is_number.sum() > max(FEW_CODES, len(values) / 3)
    return str(words[0]) if many_numbers and len(words) else None


def _gaps_in(labels: Labels) -> list[str | None]:
    """The categories that pandas would read as missing."""
    words: list[str | None] = [word for word in labels.classes if word in MISSING_TO_PANDAS]
    return words if labels.complete else [None, *words]


def _with_one_gap(column: Column) -> Column:
    labels = _text(column)
    if labels is None or len(_gaps_in(labels)) < 2:
        return column
    merged = [None if word in MISSING_TO_PANDAS else word for word in labels.classes]
    return column.with_values(from_codes(labels.codes, merged, column.name))


def _recipe(column: Column, cells: pl.Series) -> Recipe:
    if labels := _text(column):
        gap = next(iter(_gaps_in(labels)), None)
        spellings = dict.fromkeys(sorted(MISSING_TO_PANDAS), gap)
        if set(labels.classes) <= {"no", "yes"}:
            spellings |= {"False": "no", "True": "yes"}
        spellings |= {word: word for word in labels.classes}
        return {"kind": "categories", "spellings": spellings, "gaps": ABSENT}
    if _is_time(column):
        times = np.asarray(column.values)
        return {
            "kind": "dates",
            "unit": times.dtype.name,
            "spellings": _spelt_dates(cells, times),
            "gaps": ABSENT,
        }
    decimal_comma = _has_decimal_comma(cells, column)
    return {"kind": "numbers", "words": _NUMBER_WORDS, "decimal_comma": decimal_comma}


def _spelt_dates(cells: pl.Series, times: Array) -> dict[str, np.datetime64]:
    """Each date that is text, unless it is in ISO 8601, which needs no looking up."""
    if cells.dtype != pl.String:
        return {}
    cells = cells.str.strip_chars()
    is_iso = cells.str.contains(r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.Z+-]*)?$")
    others = (~is_iso).fill_null(False)
    return dict(zip(cells.filter(others), times[others.to_numpy()], strict=True))


def _has_decimal_comma(cells: pl.Series, column: Column) -> bool:
    """Whether the first comma in the column was read as one."""
    if cells.dtype != pl.String:
        return False
    rows = cells.str.contains(",", literal=True).arg_true()
    return len(rows) > 0 and number(cells[rows[0]], {}, True) == float(column.numbers()[rows[0]])
