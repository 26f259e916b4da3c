"""What a result's task and checks say about how to show it."""

from scorewell.checks.base import Check
from scorewell.errors import InputError
from scorewell.results.comparison import Comparison
from scorewell.results.evaluation import Evaluation
from scorewell.tasks import TASKS
from scorewell.tasks.base import Presentation


def presentation(result: Evaluation | Comparison) -> Presentation:
    if result.task not in TASKS:
        raise InputError(f"this version does not know the task {result.task!r}; upgrade scorewell")
    return TASKS[result.task].presentation


def known_checks() -> dict[tuple[str, str], Check]:
    """By code and severity."""
    return {(check.code, check.severity): check for task in TASKS.values() for check in task.checks}
