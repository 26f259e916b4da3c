"""Which class or target a column is named after, as in `prob_cat` or `P (churn=1)`."""

import re
from collections.abc import Sequence
from itertools import product

from scorewell.aliases import Label

_SCORE_WORDS = "probabilities|probability|probs|proba|prob|pr|p|class"
_VAGUE_WORDS = "prediction|predicted|pred|score|confidence|logits|logit"
"""Words after which a number may be a model's and not a class's, as in `score_0`."""
_ROLE_WORDS = "true|actual|observed|target|pred|predicted|prediction|hat|forecast|baseline|naive"


def stem_of(title: str, vague: bool = True) -> str:
    """What is left of a heading such as `prob_cat` or `P(cat)` without the word for a score."""
    word = f"(?:{_SCORE_WORDS}|{_VAGUE_WORDS})" if vague else f"(?:{_SCORE_WORDS})"
    gap = r"[_.: (\[]"
    words_first = (
        rf"\.?(?:y_)?(?:{word}{gap}*)*?{word}(?:(?=-?\d)|{gap}+)(?!{word}[_. ])(.+?)[)\]]?"
    )
    word_last = rf"(.+?)[_. ]{word}"
    found = re.fullmatch(words_first, title, re.I) or re.fullmatch(word_last, title, re.I)
    return found[1] if found else title


def _spellings(label: Label) -> list[str]:
    """How a heading may write a class, in lower case."""
    if isinstance(label, bool):
        return [str(label).casefold(), str(int(label))]
    if isinstance(label, int):
        return [str(label), f"{label}.0"]
    return [str(label).casefold()]


def class_named(
    title: str, classes: Sequence[Label], target: str = "", alone: bool = False
) -> Label | None:
    """The class that a score column is named after, if any.

    `target` is the heading of the true values, which some tools put before the class. A column
    that stands `alone` needs a plainer name before a number is taken for its class.
    """
    if not classes:
        return None
    cautious = alone and not isinstance(classes[0], str)
    stem = stem_of(title, vague=not cautious).casefold()
    names = [] if cautious else [title.casefold()]
    if stem != title.casefold():
        names += [stem, stem.rpartition("=")[2].strip()]
        subject = target.removeprefix("F_").casefold()  # SAS copies `BAD` as `F_BAD`.
        names.append(stem.removeprefix(subject).lstrip("_ "))
    known = {spelling: label for label in reversed(classes) for spelling in _spellings(label)}
    return next((known[name] for name in names if name in known), None)


def classes_named(
    titles: Sequence[str], classes: Sequence[Label], target: str = ""
) -> list[Label] | None:
    """The class of each score column, if every class has a column that is named after it.

    Further columns stand for classes that no row has.
    """
    stems = [stem_of(title) for title in titles]
    named = [class_named(title, classes, target) for title in titles]
    if not set(classes) <= set(named):
        stems = varying_parts(titles)
        named = [class_named(stem, classes) for stem in stems]
    if not set(classes) <= set(named):
        return None
    varying = varying_parts(titles)
    found = [
        _new_class(stem, part, like=classes[0]) if label is None else label
        for label, stem, part in zip(named, stems, varying, strict=True)
    ]
    known = [label for label in found if label is not None]
    return known if len(set(known)) == len(titles) else None


def _new_class(stem: str, varying: str, like: Label) -> Label | None:
    """The class that a heading names though no row has it."""
    if isinstance(like, str):
        return stem.rpartition("=")[2]
    numbers = (int(text) for text in (stem, varying) if re.fullmatch(r"-?\d+", text))
    return next(numbers, None)


def varying_parts(titles: Sequence[str]) -> list[str]:
    """The headings without the words and numbers with which they all begin or end."""
    tokens = [re.findall(r"\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|.", title) for title in titles]
    for end in (0, -1):
        while tokens and all(len(each) > 1 and each[end] == tokens[0][end] for each in tokens):
            for each in tokens:
                del each[end]
    return ["".join(each) for each in tokens]


def partly_named(titles: Sequence[str], classes: Sequence[Label], target: str = "") -> list[Label]:
    """The class of each column: by name where it has one, and otherwise in the order given.

    Numbers in the other headings, as in `p1` and `p2` for the classes 0 and 1, are only positions.
    """
    named = [class_named(title, classes, target) for title in titles]
    taken = [label for label in named if label is not None]
    unnamed = [title for title, label in zip(titles, named, strict=True) if label is None]
    numbered = not isinstance(classes[0], str) and any(re.search(r"\d", t) for t in unnamed)
    if numbered or len(set(taken)) < len(taken):
        return list(classes)
    others = iter([label for label in classes if label not in taken])
    return [next(others) if label is None else label for label in named]


def paired_headings(targets: Sequence[str], others: Sequence[str]) -> list[int]:
    """For each target, the place of the heading that goes with it; or nothing, if any has none.

    `price`, `price_true`, `pred_price` and `Price (forecast)` all go together. So does
    `forest_price`, if the other headings begin alike.
    """
    for both in product((targets, varying_parts(targets)), (others, varying_parts(others))):
        ours, theirs = ([_subject(each) for each in headings] for headings in both)
        if len(set(ours)) == len(ours) and all(theirs.count(each) == 1 for each in ours):
            return [theirs.index(each) for each in ours]
    return []


def _subject(heading: str) -> str:
    words = re.findall(r"[^\W_]+", heading.casefold())
    return " ".join(word for word in words if not re.fullmatch(_ROLE_WORDS, word))
