"""Headings that say which column they predict, such as `P_BAD1` or `Prediction (churn)`."""

import re
from collections.abc import Collection, Iterator, Sequence

from scorewell.aliases import Label
from scorewell.columns.headings import class_named, stem_of

_OF_PREDICTIONS = (
    r"(?i:prediction) ?\((.+)\)",  # KNIME and RapidMiner.
    r"I_(.+)",  # SAS, for the class that a row is put into.
)
_OF_AMOUNTS = r"P_(.+)"
"""SAS adds a class to this for a probability."""
_OF_SCORES = r"P ?\((.+)=.+\)"
"""KNIME's."""
_SAS_TRUTH = "F_"
"""It marks the class that a row is from."""
_OF_A_MODEL = re.compile(r"(.+) \((.+)\)")
"""Orange's name for a model's probability of a class."""
_NUMBER = re.compile(r"\d+")


def predicted_heading(target: str) -> str:
    return f"Prediction ({target})"


def _subjects(name: str, patterns: Sequence[str]) -> list[str]:
    return [found[1] for pattern in patterns if (found := re.fullmatch(pattern, name))]


def truths_named(names: Sequence[str]) -> list[str]:
    """The columns that other columns say they predict."""
    subjects = set()
    for name in names:
        subjects.update(_subjects(name, (*_OF_PREDICTIONS, _OF_AMOUNTS, _OF_SCORES)))
        for stem in _subjects(name, [_OF_AMOUNTS]):
            subjects.update(_subjects(stem, [r"(.+?)_?(?i:[01]|yes|no)"]))
    copied = {_SAS_TRUTH + subject for subject in subjects.difference(names)}
    return [name for name in names if name in subjects or name in copied]


def predictions_of(target: str, names: Sequence[str]) -> list[str]:
    """The columns that say they predict the target."""
    spellings = {target.casefold(), target.removeprefix(_SAS_TRUTH).casefold()}
    patterns = (*_OF_PREDICTIONS, _OF_AMOUNTS)
    return [
        name
        for name in names
        if any(subject.casefold() in spellings for subject in _subjects(name, patterns))
    ]


def without_subjects(headings: Sequence[str], names: Sequence[str]) -> list[str]:
    """The headings that do not say which of the columns they predict."""
    patterns = (*_OF_PREDICTIONS, _OF_SCORES)
    return [each for each in headings if set(_subjects(each, patterns)).isdisjoint(names)]


def of_one_model(names: Sequence[str], classes: Sequence[Label]) -> tuple[list[str], list[str]]:
    """A column named after a model, and its `model (class)` for each class; if only one has all."""
    by_model: dict[str, dict[Label, str]] = {}
    for found in filter(None, map(_OF_A_MODEL.fullmatch, names)):
        if (label := class_named(found[2], classes)) is not None:
            by_model.setdefault(found[1], {})[label] = found[0]
    models = [model for model, scores in by_model.items() if len(scores) == len(classes) > 1]
    if len(models) != 1:
        return [], []
    return [name for name in names if name in models], list(by_model[models[0]].values())


def going_with(
    target: str, free: Sequence[str], others: Collection[str], classes: Sequence[Label]
) -> list[str]:
    """The `free` columns, less any whose name ties it to another truth than the target.

    `others` are the columns that could be such a truth.
    """
    names = {name.casefold() for name in (*free, *others)}
    target = target.casefold()
    own = {target, target.removeprefix(_SAS_TRUTH.casefold())}
    spelt = {str(label).casefold() for label in classes}
    subjects = {name.casefold() for name in others} - spelt

    def is_anothers(name: str) -> bool:
        if _is_numbered_apart(name.casefold(), target, names, classes):
            return True
        stem = stem_of(name).casefold()
        if stem == name.casefold() or stem in spelt:
            return False
        known = (start for start in _starts(stem, spelt) if start in own or start in subjects)
        return max(known, key=len, default=target) not in own

    return [name for name in free if not is_anothers(name)]


def _starts(stem: str, spelt: Collection[str]) -> Iterator[str]:
    """What could be a column's name in a stem such as `bad`, `bad1` or `churn=yes`."""
    yield stem
    for place in range(1, len(stem)):
        if not stem[place].isalpha() or stem[place:] in spelt:
            yield stem[:place]


def _is_numbered_apart(
    name: str, target: str, names: Collection[str], classes: Sequence[Label]
) -> bool:
    """Whether the number in a name such as `prob1` counts truths, and is not the target's."""
    theirs, ours = _NUMBER.findall(name), _NUMBER.findall(target)
    if len(theirs) != 1 or len(ours) != 1 or theirs == ours:
        return False
    sibling = _NUMBER.sub(ours[0], name)
    is_no_class = class_named(ours[0], classes) is None
    has_own_truth = _NUMBER.sub(theirs[0], target) in names
    return target.startswith(sibling) or (is_no_class and (sibling in names or has_own_truth))
