"""The classes that a Hugging Face pipeline means by `LABEL_1` or `POSITIVE`."""

import re
from collections.abc import Sequence

from scorewell.aliases import Label
from scorewell.columns.classes import usual_pair
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels, from_codes

_NUMBERED = re.compile(r"LABEL_(\d{1,9})")
_SENTIMENTS = ("NEGATIVE", "POSITIVE", "NEUTRAL")


def has_pipeline_labels(column: Column) -> bool:
    values = column.values
    return isinstance(values, Labels) and any(map(_is_pipelines, values.classes[:1]))


def _is_pipelines(label: Label) -> bool:
    return isinstance(label, str) and (label in _SENTIMENTS or bool(_NUMBERED.fullmatch(label)))


def spelt_as(column: Column, classes: Sequence[Label]) -> Column:
    """A pipeline's labels as the true `classes` spell them, unless any is in doubt."""
    if not (classes and has_pipeline_labels(column)) or _is_pipelines(classes[0]):
        return column
    codes, labels, _ = column.labels()
    meant = [_meant(label, classes) for label in labels]
    return column if None in meant else column.with_values(from_codes(codes, meant, column.name))


def _meant(label: str, classes: Sequence[Label]) -> Label | None:
    """A number says nothing of names, nor of classes that do not count from 0."""
    pair = usual_pair(classes) or ()
    if numbered := _NUMBERED.fullmatch(label):
        number = int(numbered[1])
        if number < len(pair):
            return pair[number]
        return number if min(classes) == 0 else None
    if label not in _SENTIMENTS:
        return None
    for each in classes:
        if str(each).upper() in (label, label[:3]):
            return each
    return dict(zip(_SENTIMENTS, pair, strict=False)).get(label)
