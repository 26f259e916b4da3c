"""Say what matters most: whether the model is fit to use, what it does, and what to do next."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scorewell.checks.base import IN_DOUBT, Check, Evidence
from scorewell.checks.standing import NO_LEAD, UNCLEAR_LEAD, Lead, Standing, standing_of
from scorewell.results.values import Requirement
from scorewell.wording import number

_OPENINGS = {"problem": "Do not use the model as it is", "warning": "Use the model with care"}
_CLAIMS = {
    Lead.CLEAR: "beats the baseline",
    Lead.NEGLIGIBLE: "is little or no better than the baseline",
    Lead.NONE: "is no better than the baseline",
}
_SENTENCE = re.compile(
    r"""(?:
        (?<!\w)'.*?'(?!\w) | (?<!\w)".*?"(?!\w)  # A quoted name, whatever it holds.
        | \b[A-Z][a-z]{1,2}\.[ ]                 # A short form in an unquoted one: St. Louis.
        | .
    )+?(?:\.(?=[ ][A-Z])|$)""",
    re.VERBOSE | re.DOTALL,
)


class Concern(NamedTuple):
    """A finding that can lead the verdict."""

    check: Check
    message: str

    @property
    def fault(self) -> str:
        """Its first sentence, as a clause."""
        return _as_clause(_split(self.message)[0])

    @property
    def opening(self) -> str:
        if self.check.lead:
            return f"{self.check.lead}, because {self.fault}"
        fault = re.sub("^the model ", "it ", self.fault)
        return f"{_OPENINGS[self.check.severity]}, because {fault}"

    @property
    def advice(self) -> str:
        """Its last sentence."""
        return _split(self.message)[-1]


def verdict(evidence: Evidence, requirements: Sequence[Requirement]) -> str:
    """Three sentences. The first is of the gravest concern, or else of the baseline."""
    standing, counts = evidence.once(standing_of), evidence.task.in_counts(evidence)
    unmet = [requirement for requirement in requirements if requirement.outcome != "met"]
    unmet.sort(key=lambda requirement: requirement.outcome != "falls-short")
    concern = _gravest(evidence, standing, bool(unmet))
    figures = _figures(standing, evidence)
    if concern is None and not (unmet and standing.lead in (Lead.CLEAR, Lead.NOT_MEASURED)):
        first = f"{figures}; it also {_failure(unmet)}" if unmet else figures
        return _sentences(first, counts, _next_step(evidence, standing, bool(requirements)))
    if concern is None:
        first = f"the model {_failure(unmet)}{_shortfall(unmet[0])}"
        advice = _to_meet(unmet[0], evidence)
    elif unmet:
        first, advice = f"the model {_failure(unmet)}, and {concern.fault}", concern.advice
    else:
        first, advice = concern.opening, concern.advice
    return _sentences(first, f"{counts}; {_brief_figures(standing, evidence)}", advice)


def _gravest(evidence: Evidence, standing: Standing, fails: bool) -> Concern | None:
    """A problem, then a doubt about the figures; any other warning only if all else is well."""
    found = [
        Concern(check, messages[0])
        for check in evidence.task.checks
        if check not in (NO_LEAD, UNCLEAR_LEAD)
        and not check.closing
        and (messages := evidence.messages(check))
    ]
    ranked = [each for each in found if each.check.severity == "problem"]
    ranked += [each for each in found if each.check.lead == IN_DOUBT]
    if standing.lead in (Lead.CLEAR, Lead.NOT_MEASURED) and not fails:
        ranked += [each for each in found if each.check.severity == "warning"]
    return ranked[0] if ranked else None


def _figures(standing: Standing, evidence: Evidence) -> str:
    """The standing as the main sentence."""
    name, estimate = standing.metric.title, standing.estimate
    if estimate.undefined:
        text = f"the model cannot be judged by {name}, because {estimate.undefined}"
    elif standing.lead is Lead.NOT_MEASURED:
        text = f"the model's {name} is {estimate}"
    elif standing.lead is Lead.UNCLEAR:
        text = "the data cannot tell whether the model beats the baseline"
        text += f"{standing.rows}: its {name} is {_against_baseline(standing)}"
    else:
        text = f"the model {_CLAIMS[standing.lead]}"
        text += f"{standing.rows}: its {name} is {_against_baseline(standing)}"
    return text + _headline_aside(standing, evidence)


def _brief_figures(standing: Standing, evidence: Evidence) -> str:
    """The standing as an afterthought."""
    if standing.lead is Lead.NOT_MEASURED:
        return _figures(standing, evidence)
    claim = _CLAIMS.get(standing.lead, "is not shown to beat the baseline")
    figures = f"{standing.metric.title} {_against_baseline(standing)}"
    return f"overall it {claim}{standing.rows} ({figures}){_headline_aside(standing, evidence)}"


def _against_baseline(standing: Standing) -> str:
    estimate = standing.estimate
    baseline = f"against {number(estimate.baseline)} for {standing.baseline}"
    if standing.gap is None:
        return f"{estimate}, {baseline}"
    return f"{number(estimate.value)}, {baseline}, a difference of {standing.gap}"


def _headline_aside(standing: Standing, evidence: Evidence) -> str:
    """The headline metric, where another had to judge the lead."""
    headline = evidence.headline
    if standing.metric.name == headline.name:
        return ""
    return f", and its {headline.title} is {evidence.estimates[headline]}"


def _failure(unmet: Sequence[Requirement]) -> str:
    first, *others = unmet
    verb = "fails" if first.outcome == "falls-short" else "is not shown to meet"
    more = f" (one of {len(unmet)} that did not pass)" if others else ""
    return f"{verb} the requirement {first.text}{more}"


def _shortfall(requirement: Requirement) -> str:
    """The figures, which follow the colon in its first sentence."""
    _, colon, figures = _split(requirement.message)[0].partition(": ")
    return colon + figures


def _to_meet(requirement: Requirement, evidence: Evidence) -> str:
    if requirement.outcome == "falls-short":
        of_labels = [m.name for m in evidence.estimates if m.source.reads == "predictions"]
        named = re.split("[<>]", requirement.text)[0]
        movable = evidence.task.threshold is not None and named in of_labels
        cure = "move the threshold, or improve the model" if movable else "improve it first"
        return f"Do not use it as it is: {cure}"
    *figures, last = _split(requirement.message)
    return last if figures else "Test it on rows that can show this"


def _next_step(evidence: Evidence, standing: Standing, has_requirements: bool) -> str:
    """When no finding leads the verdict."""
    if standing.lead not in (Lead.CLEAR, Lead.NOT_MEASURED):
        (message,) = [*evidence.messages(NO_LEAD), *evidence.messages(UNCLEAR_LEAD)]
        return _split(message)[-1]
    if standing.slight:
        return "The lead is slight, so improve the model unless even that is worth having"
    closings = [c.closing for c in evidence.task.checks if c.closing and evidence.messages(c)]
    if closings:
        return closings[-1]  # Tasks list `too-few-rows` last, and it qualifies the others.
    if has_requirements:
        return "It meets your requirements, and no check of its predictions speaks against using it"
    step = evidence.task.next_step(evidence) or "use it if that is good enough for your purpose"
    return f"No check of its predictions found a fault, so {step}"


def _split(message: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE.findall(message)]


def _as_clause(sentence: str) -> str:
    """Without its full stop, and its capital unless that belongs to a name such as ROC AUC."""
    return re.sub(r"^[A-Z](?=[a-z ])", lambda first: first[0].lower(), sentence).removesuffix(".")


def _sentences(*clauses: str) -> str:
    return " ".join(f"{each[0].upper()}{each[1:].removesuffix('.')}." for each in clauses)
