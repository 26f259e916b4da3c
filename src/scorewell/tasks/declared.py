"""What the caller's options say about the columns, and whether a task can take that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from scorewell.aliases import Label
from scorewell.columns.facts import ScoreFacts
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, listing, option, with_article

if TYPE_CHECKING:
    from scorewell.tasks.base import Task


PARTICULAR_OPTIONS = ("positive", "threshold", "labels", "n_features", "quantiles", "logits")
"""The fields of `Declared` that only some tasks take."""


@dataclass(frozen=True)
class Declared:
    """What the caller's options say about the meaning of the columns."""

    task: str | None = None
    positive: Label | None = None
    labels: Sequence[Label] | None = None
    threshold: float | None = None
    n_features: int | None = None
    quantiles: Sequence[float] | None = None
    logits: bool = False
    missing_is_wrong: bool = False
    ignore: Label | None = None
    needs_positive: bool = True
    """False when no wanted metric depends on which class is positive."""
    suitable: frozenset[str] | None = None
    """The tasks that offer every metric that the caller names, if any is named."""
    top_of: ScoreFacts | None = None
    """Scores that a stream has let go. Each prediction is the place of its row's highest."""

    @property
    def names_classes(self) -> bool:
        return self.positive is not None or self.labels is not None

    @property
    def says_classes(self) -> bool:
        """For a task of classes: whether an option led to it, and not the values alone."""
        by_metric = self.suitable is not None and "regression" not in self.suitable
        return self.task is not None or self.names_classes or by_metric


def refuse_unsuitable(kind: "type[Task]", survey: Survey, declared: Declared) -> None:
    """Refuse the options and the shapes that a task does not take."""
    for role, facts in survey.labelled.items():
        if facts.wide and role not in kind.wide_roles:
            other = f"for several amounts {option('task', 'multioutput')}"
            if role == "y_pred":
                other = (
                    f"pass a column for each class as {option('y_score')}, or each column's "
                    f"level as {option('quantiles')}"
                )
            raise InputError(
                f"{facts.name} has shape {(survey.rows, *facts.wide.row_shape)}; pass one "
                f"value for each row, or {other}"
            )
    if survey.baseline and survey.baseline.row_shape and "baseline" not in kind.wide_roles:
        raise InputError(f"{survey.baseline.name} has several values in each row; pass one")
    task = f"{with_article(kind.name)} task"
    if declared.missing_is_wrong and "missing" not in kind.takes:
        raise InputError(
            f"{option('missing', 'wrong')} does not apply to {task}, as it cannot say how large "
            "the mistake is; fill the gaps with a fallback's predictions, or pass "
            f"{option('missing', 'drop')}"
        )
    given = {name: getattr(declared, name) for name in PARTICULAR_OPTIONS}
    given |= {"logits": declared.logits or None, "y_score": survey.scores}
    for name, value in given.items():
        if value is not None and name not in kind.takes:
            labels = survey.truth.labels
            detail = f" ({survey.truth.name} holds {listing(labels)})" if labels else ""
            raise InputError(
                f"{option(name)} does not apply to {task}{detail}; leave it out, or name another "
                f"with {option('task')}"
            )
