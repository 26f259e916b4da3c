"""Decide what complete columns mean, and encode them as rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scorewell.aliases import Array, Label, Task
from scorewell.columns import classes as settle
from scorewell.columns.column import Column, check_weights, sum_to_one, within
from scorewell.columns.labels import Labels
from scorewell.columns.rows import Columns, Reading, Rows
from scorewell.errors import InputError, listing, option, plural

TASKS = ("binary", "multiclass", "regression")


def read_rows(columns: Columns, reading: Reading) -> Rows:
    truth, pred, scores = columns.truth, columns.pred, columns.scores
    if reading.task not in (None, *TASKS):
        raise InputError(f"{option('task')} must be one of {listing(TASKS)}, not {reading.task!r}")
    named = reading.positive is not None or reading.labels is not None
    task = reading.task or settle.infer_task(truth, pred, scores, named)
    if reading.task is None and task == "binary" and len(reading.labels or ()) > 2:
        task = "multiclass"
    weight = columns.weight and check_weights(columns.weight).astype(np.float64, copy=False)
    given: dict[str, object] = {"positive": reading.positive, "threshold": reading.threshold}
    if task == "regression":
        given |= {"labels": reading.labels, "y_score": scores or None}
    for name, value in given.items():
        if value is not None and task != "binary":
            classes = (
                f" ({truth.name} holds {listing(truth.labels().classes)})"
                if task == "multiclass"
                else ""
            )
            raise InputError(
                f"{option(name)} does not apply to a {task} task{classes}; leave it out, or fix "
                "the labels"
            )
    if task == "regression":
        assert pred is not None
        actual, predicted = (c.numbers().astype(np.float64, copy=False) for c in (truth, pred))
        return Rows(task, actual, predicted, weight=weight)
    return replace(_classified(columns, reading, task), weight=weight)


def _classified(columns: Columns, reading: Reading, task: Task) -> Rows:
    labelled = [(columns.truth, columns.truth.labels())]
    if columns.pred:
        labelled.append((columns.pred, _predicted_labels(columns.pred, labelled[0][1])))
    declared = None if reading.labels is None else list(reading.labels)
    if declared and len(set(declared)) < len(declared):
        raise InputError(f"{option('labels')} repeats a class: {listing(declared)}; name each once")
    classes = settle.find_classes(labelled, declared)
    score, order, notes = _score_matrix(columns.scores, classes, declared is not None)
    classes = order or classes
    positive = None
    if task == "binary":
        _check_two_classes(labelled, classes)
        classes, positive, score = _binary(columns, reading, classes, score)
    elif score is not None and score.ndim == 1:
        raise InputError(
            f"{columns.scores[0].name} has one score in each row, but there are {len(classes)} "
            f"classes ({listing(classes)}); pass a column of scores for each class"
        )
    truth, *pred = (_narrow(labels.recoded(classes), len(classes)) for _, labels in labelled)
    rows = Rows(task, truth, pred[0] if pred else None, score, None, tuple(classes), positive)
    return with_scores(replace(rows, notes=notes), reading.threshold)


def _narrow(codes: Array, classes: int) -> Array:
    return codes.astype(np.int8 if classes < 128 else np.int32, copy=False)


def _predicted_labels(pred: Column, actual: Labels) -> Labels:
    values = pred.values
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        fractions = values != np.rint(values)
        if fractions.any() and (
            actual.text or not np.isin(values[fractions], actual.classes).all()
        ):
            pred.refuse(
                fractions,
                f"fractional value: {values[fractions.argmax()]:g}",
                f"these look like scores, not labels: pass them as {option('y_score')} (with "
                f"{option('threshold')} if need be), or pass {option('task', 'regression')}",
            )
    return pred.labels()


def _check_two_classes(labelled: Sequence[tuple[Column, Labels]], classes: list[Label]) -> None:
    if len(classes) <= 2:
        return
    cure = f"a binary task has two classes, so fix the rows or pass {option('task', 'multiclass')}"
    for column, labels in labelled:
        commonest = [
            source.classes[code]
            for _, source in labelled
            for code in np.argsort(-source.sizes(), kind="stable")
        ]
        settle.refuse_unknown(column, labels, list(dict.fromkeys(commonest))[:2], cure)
    raise InputError(f"there are {len(classes)} classes ({listing(classes)}); {cure}")


def _score_matrix(
    scores: Sequence[Column], classes: list[Label], declared: bool
) -> tuple[Array | None, list[Label] | None, tuple[str, ...]]:
    """The scores; if they have several columns, the class of each; and what was assumed."""
    if not scores:
        return None, None, ()
    arrays = [column.numbers() for column in scores]
    score = arrays[0] if len(arrays) == 1 else np.column_stack(arrays)
    if score.dtype.kind != "f":
        score = score.astype(np.float64)
    if score.ndim > 2 or not score.size:
        raise InputError(f"{scores[0].name} has shape {score.shape}; pass a column for each class")
    if score.shape[1:] in ((), (1,)):
        return score.reshape(-1), None, ()
    titles = [column.title for column in scores]
    if len(scores) > 1 and (named := settle.classes_named(titles, classes)):
        if declared and named != classes:
            raise InputError(
                f"the score columns {listing(titles)} are not in the order of {option('labels')} "
                f"{listing(classes)}; put them in the same order"
            )
        return score, named, ()
    if len(classes) == 1:
        classes = list(settle.usual_pair(classes) or classes)
    if score.shape[1] != len(classes):
        raise InputError(
            f"there are {score.shape[1]} columns of scores but {plural(len(classes), 'class')} "
            f"({listing(classes)}); name the class of each column, in order, in {option('labels')}"
        )
    note = f"Score columns are taken in the order {listing(classes)}."
    return score, classes, () if declared else (note,)


def _binary(
    columns: Columns, reading: Reading, classes: list[Label], score: Array | None
) -> tuple[list[Label], Label | None, Array | None]:
    """The negative and positive classes, the positive one if it is known, and its scores."""
    positive = reading.positive
    if score is not None and score.ndim == 1:
        column = columns.scores[0]
        named = settle.class_named(column.title, classes, alone=True)
        if named is not None and positive in classes and positive != named:
            raise InputError(
                f"{column.name} is named after class {named!r}, but the positive class is "
                f"{positive!r}; pass the scores of {positive!r}, or rename the column"
            )
        positive = named if positive is None else positive
    pair = settle.binary_pair(classes, positive)
    if pair is None:
        if reading.needs_positive or score is not None:
            raise InputError(
                f"{columns.truth.name} has the classes {listing(classes)}, and nothing says which "
                f"is positive; name the one that the model looks for with {option('positive')}"
            )
        return [*classes, f"not {classes[0]}"][:2], None, None
    if score is not None and score.ndim == 2:
        score = np.ascontiguousarray(score[:, classes.index(pair[1])])
    return list(pair), pair[1], score


def with_scores(rows: Rows, threshold: float | None) -> Rows:
    """Note whether the scores are probabilities, and derive the predicted classes from them."""
    score, pred, notes = rows.score, rows.pred, rows.notes
    if score is None:
        if threshold is not None:
            raise InputError(
                f"{option('threshold')} needs scores; pass them as {option('y_score')}"
            )
        return rows
    probabilities = within(score, 0.0, 1.0)
    if score.ndim == 2:
        # Files often round probabilities to two decimals.
        slack = min(0.005 * score.shape[1], 0.05) + 1e-6
        probabilities = probabilities and sum_to_one(score, slack)
        pred = _narrow(score.argmax(1), len(rows.classes)) if pred is None else pred
    else:
        if threshold is None and pred is None and probabilities:
            threshold = 0.5
        if threshold is not None:
            notes += () if pred is None else ("The threshold replaces the predicted labels.",)
            if probabilities and not 0 <= threshold <= 1:
                notes += ("The threshold is beyond every score, as those run from 0 to 1.",)
            pred = (score >= threshold).view(np.int8)
    if not probabilities:
        notes += ("The scores are not probabilities, so log loss and Brier score do not apply.",)

    return replace(rows, pred=pred, probabilities=probabilities, threshold=threshold, notes=notes)
