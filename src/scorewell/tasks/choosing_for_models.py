"""Which task a column of true values is, when a model has yet to predict it."""

from collections.abc import Sequence

from scorewell.aliases import Label
from scorewell.columns.classes import FEW_CLASSES
from scorewell.columns.column import Column
from scorewell.columns.facts import ColumnFacts, Expect
from scorewell.columns.roles import Columns
from scorewell.columns.survey import Objection
from scorewell.errors import InputError, option
from scorewell.tasks import TASKS
from scorewell.tasks.binary import Binary
from scorewell.tasks.choosing import ONLY_RATINGS, calls_for_ratings
from scorewell.tasks.declared import Declared
from scorewell.tasks.multiclass import Multiclass
from scorewell.tasks.multilabel import Multilabel
from scorewell.tasks.multioutput import Multioutput
from scorewell.tasks.odd_truths import refuse_odd_truths
from scorewell.tasks.ordinal import Ordinal
from scorewell.tasks.regression import Regression
from scorewell.tasks.scale import Order


def task_to_fit(truth: Column, classifier: bool, declared: Declared) -> str:
    """The task of a classifier or a regressor that is fitted to a column."""
    if not classifier:
        if truth.wide:
            return Multioutput.name
        return Ordinal.name if declared.suitable == ONLY_RATINGS else Regression.name
    if truth.wide or truth.holds_sets():
        return Multilabel.name
    if truth.has_fractions():
        raise InputError(f"{truth.name} holds fractions, which are amounts; use a regressor")
    if len(truth.labels().classes) <= 2:
        return Binary.name
    return Ordinal.name if calls_for_ratings(declared) else Multiclass.name


def check_training_truth(truth: Column, declared: Declared) -> None:
    """Refuse a few odd values in a file's column, before they decide what is fitted to it."""
    if declared.task is None and declared.labels is None and not truth.wide:
        try:
            refuse_odd_truths(ColumnFacts.of(truth, Expect.EITHER), from_files=True)
        except Objection as objection:
            objection.point_at(Columns({"y_true": [truth]}))


def needs_classifier(truth: Column, declared: Declared) -> bool:
    """Whether a column to be fitted holds classes, when there is no estimator yet to say."""
    task, suitable = declared.task, declared.suitable
    if task in TASKS:
        half_steps = task == Ordinal.name and truth.has_fractions()  # Classifiers refuse those.
        return TASKS[task].expects is not Expect.AMOUNTS and not half_steps
    labels = truth.labels()
    if labels.text or len(labels.classes) <= 2:
        return True
    if len(labels.classes) > FEW_CLASSES or truth.has_fractions():
        return False
    if suitable and not {Regression.name, Multiclass.name} <= suitable:
        return Regression.name not in suitable
    raise InputError(
        f"{truth.name} holds a few whole numbers, which could be amounts or classes; pass "
        f"{option('task', 'regression')} or {option('task', 'multiclass')}, or for ratings "
        f"{option('task', 'ordinal')}"
    )


def classes_in_order(classes: Sequence[Label], truth: Column, declared: Declared) -> list[Label]:
    """A fitted model's classes. It sorts words by the alphabet, which is no order for ratings."""
    if not calls_for_ratings(declared):
        return list(classes)
    return Order(truth.order, truth.name).sorted(classes)
