"""The outline of a result's report, which each kind of result fills in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, singledispatch

from scorewell.checks.base import Kind
from scorewell.checks.of_verbs import KINDS_OF_VERBS
from scorewell.errors import InputError, listing
from scorewell.report.parts import (
    Chart,
    Explorer,
    KeyFigure,
    Part,
    Parts,
    Picture,
    Point,
    Ranges,
    Section,
    Shares,
    TextTable,
)
from scorewell.results.base import Result
from scorewell.results.comparison import Comparison
from scorewell.results.evaluation import Evaluation
from scorewell.results.tuning import Tuning
from scorewell.results.values import Finding, Requirement
from scorewell.tasks import TASKS
from scorewell.tasks.base import Presentation
from scorewell.wording import percent

_KINDS = [*KINDS_OF_VERBS, *(check for task in TASKS.values() for check in task.checks)]


@dataclass(frozen=True)
class Outline:
    """A page's first screen has the verdict, `figures` and the `lead`. The sections fold away."""

    figures: list[KeyFigure]
    leads: Sequence[str]
    """The names of the charts that could show the verdict, from the best."""
    points: list[Point]
    sections: list[Section]
    beside: Sequence[str] = ()
    """The names of any small tables that belong on the first screen too."""

    @cached_property
    def parts(self) -> Parts:
        return {name: part for section in self.sections for name, part in section.parts.items()}

    @cached_property
    def pictures(self) -> dict[str, Picture]:
        return {name: part for name, part in self.parts.items() if isinstance(part, Picture)}

    @cached_property
    def on_page(self) -> Parts:
        return {name: part for name, part in self.parts.items() if _is_on_page(part)}

    @cached_property
    def lead(self) -> str | None:
        shown = [name for name in self.pictures if name in self.on_page]
        return first_of(self.leads, shown) or next(iter(shown), None)

    @cached_property
    def first_screen(self) -> list[str]:
        lead = None if self.brief_lead else self.lead
        return [name for name in (lead, *self.beside) if name and name in self.parts]

    @property
    def brief_lead(self) -> Ranges | None:
        """What stands for a lead that is too long for the first screen."""
        lead = self.parts.get(self.lead or "")
        return lead.brief if isinstance(lead, Ranges) else None

    def tables(self) -> list[TextTable]:
        parts = (
            part.table if isinstance(part, Explorer | Shares) else part
            for part in self.parts.values()
        )
        return [part for part in parts if isinstance(part, TextTable)]


def _is_on_page(part: Part) -> bool:
    return not isinstance(part, Chart | Ranges) or part.on_page


def first_of(wanted: Iterable[str], names: Iterable[str]) -> str | None:
    """The first wanted part that exists. A kind alone, such as `slices`, stands for its first."""
    existing = list(names)
    for name in wanted:
        if name in existing:
            return name
        for candidate in existing:
            if candidate.partition(":")[0] == name:
                return candidate
    return None


@singledispatch
def outline(result: Result) -> Outline:
    raise NotImplementedError


@singledispatch
def summary(result: Result) -> Iterator[TextTable]:
    """The tables for a terminal or a notebook, which fill about a screen."""
    raise NotImplementedError


@singledispatch
def facts(result: Result) -> str:
    """One line on what was judged."""
    raise NotImplementedError


def presentation(result: Evaluation | Comparison) -> Presentation:
    if result.task not in TASKS:
        raise InputError(f"this version does not know the task {result.task!r}; upgrade scorewell")
    return TASKS[result.task].presentation


def kind_of(finding: Finding, result: Result) -> Kind:
    """Tasks may show one code in different ways, so the result's own task has the last word."""
    judged = result.evaluation if isinstance(result, Tuning) else result
    task = TASKS.get(judged.task) if isinstance(judged, Evaluation | Comparison) else None
    kinds = {(kind.code, kind.severity): kind for kind in (*_KINDS, *(task.checks if task else ()))}
    of_another_release = Kind(finding.code, finding.severity, finding.code)
    return kinds.get((finding.code, finding.severity), of_another_release)


def points(result: Result, figures: str) -> list[Point]:
    """Its requirements and findings. `figures` names the part that is evidence of last resort."""
    return [
        *(_requirement(each, figures) for each in result.requirements),
        *(_finding(each, kind_of(each, result), figures) for each in result.findings),
    ]


def _requirement(requirement: Requirement, figures: str) -> Point:
    text, message = requirement.text, requirement.message
    if requirement.outcome == "met":
        return Point("met", "Met", text, message, evidence=[figures])
    return Point("problem", "Not met", text, message, evidence=[f"bar:{text}", figures])


def _finding(finding: Finding, kind: Kind, figures: str) -> Point:
    evidence = [*kind.shown_in, figures]
    if finding.subject is not None:
        evidence = [*(f"{name}:{finding.subject}" for name in kind.shown_in), *evidence]
    status = finding.severity.capitalize()
    return Point(finding.severity, status, kind.title, finding.message, finding.code, evidence)


def heading(result: Result, kind: str | None = None) -> str:
    """Such as "Model comparison: churn"."""
    words = f"Model {kind or result.kind}"
    name = result.name or (result.estimator if isinstance(result, Tuning) else None)
    return f"{words}: {name}" if name else words


def interval_heading(result: Result) -> str:
    return f"{percent(result.confidence)} interval"


def _roles(result: Result) -> list[str]:
    """Those of its columns that bear on the figures, such as weights."""
    if isinstance(result, Tuning) and result.evaluation:
        return _roles(result.evaluation)
    if isinstance(result, Comparison):
        return _roles(next(iter(result.models.values())))
    return result.design.roles if isinstance(result, Evaluation) else []


def provenance(result: Result) -> TextTable:
    sources = listing(result.sources) if result.sources else "values in memory"
    given = [f"{role} given" for role in _roles(result)]
    options = ", ".join([*given, *(f"{name}={value!r}" for name, value in result.options.items())])
    rows = [["Input", sources], ["Rows", facts(result)], ["Options", options or "the defaults"]]
    if result.notes:
        rows.append(["Notes", " ".join(result.notes)])
    when = f", on {result.date}" if result.date else ""
    rows.append(["Made by", f"scorewell {result.version}{when}"])
    return TextTable("How this was made", ["", ""], rows, "<<")
