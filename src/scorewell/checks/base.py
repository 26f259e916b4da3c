"""What a check is, what it is given, and how checks share one chance of a false alarm."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns.rows import Observations
from scorewell.metrics.definition import Metric
from scorewell.results.values import Estimate, Finding
from scorewell.summaries.base import Summaries

if TYPE_CHECKING:
    from scorewell.checks.thresholds import Rule
    from scorewell.tasks.base import Task

FALSE_ALARM = 0.04
"""For a whole report. It is under 5% as some tests are approximate; see `benchmarks.faults`."""

UNFIT = "Do not use the model as it is"
IN_DOUBT = "This verdict cannot be sure"
"""The `lead` of a warning about the figures themselves, which outranks those about the model."""

_SEVERITIES = ("problem", "warning", "note")

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Kind:
    """One kind of finding, and how a report shows it."""

    code: str
    severity: Literal["problem", "warning", "note"]
    title: str
    _: KW_ONLY
    shown_in: tuple[str, ...] = ()
    """The parts of a report that could be its evidence, from the best."""
    metrics: tuple[str, ...] = ()
    """Those that bear on it, which a report then puts among the first."""
    misleading: tuple[str, ...] = ()
    """The metrics that it says not to judge by, which are then no key figures."""

    def finding(self, message: str, subject: str | None = None) -> Finding:
        return Finding(self.code, self.severity, message, subject)


class About(NamedTuple):
    """A finding's message, with the column or target whose own chart shows it."""

    subject: str
    message: str


@dataclass(frozen=True, eq=False)
class Check(Kind):
    """A kind of finding that is looked for in a model's predictions."""

    run: Callable[["Evidence"], Iterable[str | About]]
    """Gives the message of each finding: what is wrong, the evidence, and what to do."""
    share: int = 0
    """Its claim on the chance of a false alarm, against those of its task's other checks."""
    _: KW_ONLY
    lead: str = ""
    """How a verdict that it leads begins, if not as is usual for its severity. The verdict goes on
    with the message's first sentence, and ends with its last."""
    closing: str = ""
    """For a warning that is too mild to lead the verdict: a sentence to end it with."""
    needs_groups: bool = False
    """If so, it leaves its share to the other checks when there is no `by`."""

    def findings(self, evidence: "Evidence") -> Iterator[Finding]:
        for found in self.run(evidence):
            if isinstance(found, About):
                yield self.finding(found.message, found.subject)
            else:
                yield self.finding(found)


class Groups(NamedTuple):
    """The groups of one `by` column."""

    column: str
    values: Sequence[Label | None]
    summaries: Summaries

    @property
    def rows(self) -> Array:
        return np.diff(self.summaries.layout.group_edges)


@dataclass
class Evidence:
    """All that is known of one model."""

    summaries: Summaries
    """Of every row, as one group."""
    held: Observations
    """The rows that are in memory: all of them, or the sample of a large input."""
    estimates: dict[Metric, Estimate]
    headline: Metric
    confidence: float
    seed: int
    stretch: Observations | None = None
    """Some of the rows in their order, unless that means nothing."""
    sampled: Array | None = None
    """The `sampled_rows` of those held, if they have been drawn already."""
    threshold_given: bool = False
    """Whether the caller has set the threshold, or said how to choose it."""
    rule: "Rule | None" = None
    """How it was to be chosen."""
    unmet_goal: str | None = None
    unanswered: int = 0
    """The rows that were dropped because the model gave no answer."""
    groups: Sequence[Groups] = ()
    series: Sequence[Label] = ()
    """The names that `held.series` numbers."""
    seeks_slices: bool = True
    """Whether the features are searched for weak slices, as well as for residual patterns."""
    tests_lead: bool = True
    """Whether the lead over the baseline is tested, which a fit's own F test makes needless."""
    budget: float = FALSE_ALARM
    """The chance of a false alarm that its checks share."""
    _known: dict[object, Any] = field(default_factory=dict)

    @property
    def task(self) -> "Task":
        return self.summaries.task

    @property
    def holds_every_row(self) -> bool:
        return len(self.held) == len(self.summaries)

    @property
    def cross_fitted(self) -> bool:
        """Whether each row is labelled by a threshold that other rows chose.

        A large input's threshold is chosen on its sample, and then applied to all its rows.
        """
        chosen = self.rule is not None and self.task.has_scores and self.task.has_predictions
        return chosen and self.holds_every_row

    def once(self, work: Callable[["Evidence"], Value]) -> Value:
        """What several checks, or a check and the result, both need."""
        if work not in self._known:
            self._known[work] = work(self)
        value: Value = self._known[work]
        return value

    def has_done(self, work: Callable[["Evidence"], object]) -> bool:
        return work in self._known

    def level(self, code: str) -> float:
        """The significance level of a check, which its tests then divide among themselves."""
        checks = (check for check in self.task.checks if self.groups or not check.needs_groups)
        shares = {check.code: check.share for check in checks}
        return self.budget * shares[code] / sum(shares.values())

    def found_by(self, check: Check) -> list[Finding]:
        if check not in self._known:
            self._known[check] = list(check.findings(self))
        found: list[Finding] = self._known[check]
        return found

    def messages(self, check: Check) -> list[str]:
        return [finding.message for finding in self.found_by(check)]

    def finds(self, code: str) -> bool:
        return any(self.messages(check) for check in self.task.checks if check.code == code)

    def findings(self) -> list[Finding]:
        """What all the task's checks find, the gravest first."""
        return gravest_first(each for check in self.task.checks for each in self.found_by(check))


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity))
