"""Which task an input is."""

from scorewell.columns.classes import FEW_CLASSES, MOST_CLASSES, distinct_labels, usual_pair
from scorewell.columns.facts import ColumnFacts, Expect
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, option
from scorewell.tasks import TASKS
from scorewell.tasks.base import Task
from scorewell.tasks.binary import Binary
from scorewell.tasks.classification import Classification
from scorewell.tasks.declared import Declared
from scorewell.tasks.graded import Graded
from scorewell.tasks.label_sets import ask_about_sets, holds_sets
from scorewell.tasks.labels import refuse_stray_words
from scorewell.tasks.multiclass import Multiclass
from scorewell.tasks.multilabel import Multilabel
from scorewell.tasks.multioutput import Multioutput, has_several_amounts
from scorewell.tasks.odd_truths import refuse_odd_truths
from scorewell.tasks.one_hot import is_one_hot, refuse_other_matrices
from scorewell.tasks.ordinal import Ordinal
from scorewell.tasks.quantile import Quantile, has_quantiles
from scorewell.tasks.regression import Regression
from scorewell.tasks.scores import are_one_distribution
from scorewell.tasks.vocabulary import Vocabulary

ONLY_RATINGS = frozenset({Ordinal.name})


def expected(declared: Declared) -> Expect:
    if declared.task is not None:
        return TASKS[declared.task].expects
    says_classes = declared.names_classes or declared.suitable == ONLY_RATINGS
    return Expect.CLASSES if says_classes else Expect.EITHER


def has_one_label(task: str) -> bool:
    """Whether each of its rows is of one class."""
    return issubclass(TASKS[task], Classification)


def one_hot_task(survey: Survey) -> type[Task] | None:
    """The task of one-hot true or predicted classes, unless a row could have several labels."""
    matrices = [facts for facts in survey.labelled.values() if facts.wide]
    if not matrices or not all(map(is_one_hot, matrices)) or matrices[0].wide is None:
        return None
    scores = survey.scores
    if scores and scores.width > 1 and not are_one_distribution(scores):
        return None
    return Binary if matrices[0].wide.row_shape == (2,) else Multiclass


def task_type(survey: Survey, declared: Declared) -> type[Task]:
    """The task that the caller names, or the one that the values leave no doubt about."""
    kind = _named_or_evident(survey, declared)
    too_wide = survey.scores is not None and survey.scores.width > MOST_CLASSES
    return Vocabulary if kind is Multiclass and too_wide else kind


def _named_or_evident(survey: Survey, declared: Declared) -> type[Task]:
    if survey.grades:
        return Graded
    if declared.task is not None:
        return TASKS[declared.task]
    truth, pred, scores = survey.truth, survey.pred, survey.scores
    if kind := one_hot_task(survey):
        return kind
    if scores and truth.wide and truth.fractional:
        refuse_other_matrices(survey)
    if holds_sets(survey):
        return Multilabel
    ask_about_sets(survey)
    if has_several_amounts(survey, declared):
        return Multioutput
    other_metrics = declared.suitable is not None and Quantile.name not in declared.suitable
    if has_quantiles(survey) and not (declared.names_classes or other_metrics):
        return Quantile
    if survey.from_files:
        refuse_stray_words(survey)
    if by_metrics := _settled_by_metrics(survey, declared):
        return by_metrics
    if declared.labels is None:
        from_files = survey.from_files and not (scores and scores.width > 2)
        refuse_odd_truths(truth, from_files, survey.pred)
    if scores and truth.fractional:
        raise InputError(
            f"{truth.name} holds fractions, so this is regression, but scores are for classes; "
            f"pass the predicted values as {option('y_pred')}"
        )
    if pred and not (scores or declared.names_classes) and _are_amounts(truth, pred):
        return Regression
    return _by_classes(survey, declared)


def _by_classes(survey: Survey, declared: Declared) -> type[Task]:
    true_classes, scores = len(distinct_labels(survey.truth.labels)), survey.scores
    count = max(true_classes, scores.width if scores else 0, len(declared.labels or ()))
    return Binary if count <= 2 else Multiclass


def _settled_by_metrics(survey: Survey, declared: Declared) -> type[Task] | None:
    """Of the tasks that the values allow, the only one that offers the named metrics.

    Ratings are classes and amounts at once, so they come last: `mae` alone means regression.
    """
    if declared.suitable is None:
        return None
    allowed = [] if survey.truth.fractional else [_by_classes(survey, declared)]
    all_numbers = all(facts.numeric for facts in survey.labelled.values())
    if all_numbers and not (survey.scores or declared.names_classes):
        allowed.append(Regression)
    offering = [task for task in allowed if task.name in declared.suitable]
    if offering:
        return offering[0] if len(offering) == 1 else None
    may_be_ratings = Multiclass in allowed or declared.suitable == ONLY_RATINGS
    return Ordinal if may_be_ratings and calls_for_ratings(declared) else None


def calls_for_ratings(declared: Declared) -> bool:
    """For an input of classes: whether its task or its metrics need them to be in order."""
    suitable = declared.suitable if declared.task is None else {declared.task}
    return suitable is not None and Ordinal.name in suitable and Multiclass.name not in suitable


def _are_amounts(truth: ColumnFacts, pred: ColumnFacts) -> bool:
    if truth.fractional:
        return True
    if not (truth.numeric and pred.numeric) or usual_pair(truth.labels):
        return False
    if pred.fractional:
        return True
    count = "very many"
    if truth.counts is not None and pred.counts is not None:
        classes = truth.counts.keys() | pred.counts.keys()
        known = sum(rows for label, rows in pred.counts.items() if label in truth.counts)
        numbered_classes = classes <= set(range(len(classes) + 1))
        if pred.counts and known <= sum(pred.counts.values()) / 2 and not numbered_classes:
            return True
        if len(classes) <= FEW_CLASSES:
            return False
        count = f"{len(classes):,}"
    raise InputError(
        f"{truth.name} and {pred.name} hold {count} different whole numbers, which could be "
        f"amounts or classes; pass {option('task', 'regression')} or {option('task', 'multiclass')}"
        f", or for ratings {option('task', 'ordinal')}"
    )
