"""Say what matters most: whether the model is fit to use, what it does, and what to do next."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scorewell.checks.base import IN_DOUBT, UNFIT, Check, Evidence
from scorewell.checks.standing import NO_LEAD, UNCLEAR_LEAD, Lead, Standing, standing_of
from scorewell.checks.useless_threshold import USELESS_THRESHOLD
from scorewell.results.values import Requirement, baseline_text
from scorewell.wording import capitalised

_OPENINGS = {"problem": UNFIT, "warning": "Use the model with care"}
_CLAIMS = {
    Lead.CLEAR: "beats the baseline",
    Lead.IN_RANKING: "ranks the rows better than the baseline",
    Lead.NEGLIGIBLE: "is little or no better than the baseline",
    Lead.NONE: "is no better than the baseline",
}
_SENTENCE = re.compile(
    r"""(?:
        (?<!\w)'.*?'(?!\w) | (?<!\w)".*?"(?!\w)  # A quoted name, whatever it holds.
        | (?:\b(?:St|Mt|Ft|Dr|Mrs?|Ms)|\.[A-Z])\.[ ]  # In an unquoted one: St. Louis, U.S. Army.
        | .
    )+?(?:\.(?=[ ][A-Z])|$)""",
    re.VERBOSE | re.DOTALL,
)


class Concern(NamedTuple):
    """A finding that can lead the verdict."""

    check: Check
    message: str

    @property
    def is_grave(self) -> bool:
        """Whether it outranks the baseline test and the requirements."""
        return self.check.severity == "problem" or self.check.lead == IN_DOUBT

    @property
    def fault(self) -> str:
        return fault_of(self.message)

    @property
    def own_fault(self) -> str:
        """The same, where the model has just been named."""
        return re.sub("^the model ", "it ", self.fault)

    @property
    def opening(self) -> str:
        if self.check.lead:
            return f"{self.check.lead}, because {self.fault}"
        return f"{_OPENINGS[self.check.severity]}, because {self.own_fault}"

    @property
    def advice(self) -> str:
        """Its last sentence."""
        return split_sentences(self.message)[-1]


def verdict(evidence: Evidence, requirements: Sequence[Requirement]) -> str:
    """Three sentences. The first is of the gravest concern, or else of the baseline."""
    standing, counts = evidence.once(standing_of), evidence.task.in_counts(evidence)
    if evidence.cross_fitted and not evidence.finds(USELESS_THRESHOLD.code):
        counts = f"by a cross-fitted estimate for new rows, {counts}"
    unmet = [requirement for requirement in requirements if requirement.outcome != "met"]
    unmet.sort(key=lambda requirement: requirement.outcome != "falls-short")
    concern, overall = _gravest(evidence, standing), _brief_figures(standing, evidence)
    if concern and unmet and concern.is_grave:
        first = f"the model {_failure(unmet)}, and {concern.own_fault}"
        return _sentences(first, f"{counts}; {overall}", concern.advice)
    if unmet and not standing.in_question:
        first = f"the model {_failure(unmet)}{_shortfall(unmet[0])}"
        return _sentences(first, f"{counts}; {overall}", _to_meet(unmet[0], evidence))
    if concern and not concern.check.lead and standing.lead is Lead.NONE and _claim(standing):
        first = f"the model {_CLAIMS[Lead.NONE]}{standing.rows} and unfit to use: {concern.fault}"
        return _sentences(first, f"{counts}; {_values(standing, evidence)}", concern.advice)
    if concern:
        return _sentences(concern.opening, f"{counts}; {overall}", concern.advice)
    first = _figures(standing, evidence) + (f"; it also {_failure(unmet)}" if unmet else "")
    return _sentences(first, counts, _next_step(evidence, standing, bool(requirements)))


def _gravest(evidence: Evidence, standing: Standing) -> Concern | None:
    """A problem, then a doubt about the figures; another warning only if the lead is clear."""
    found = [
        Concern(check, messages[0])
        for check in evidence.task.checks
        if check not in (NO_LEAD, UNCLEAR_LEAD)
        and not check.closing
        and (messages := evidence.messages(check))
    ]
    ranked = [each for each in found if each.check.severity == "problem"]
    ranked += [each for each in found if each.is_grave]
    if not standing.in_question:
        ranked += [each for each in found if each.check.severity == "warning"]
    return ranked[0] if ranked else None


def _figures(standing: Standing, evidence: Evidence) -> str:
    """The standing as the main sentence."""
    name, estimate = standing.metric.title, standing.estimate
    if standing.lead is Lead.NOT_MEASURED:
        text = f"the model's {name} is {estimate}"
        if estimate.undefined:
            text = f"the model cannot be judged by {name}, because {estimate.undefined}"
        return text + _headline_aside(standing, evidence)
    claim = "the data cannot tell whether the model beats the baseline"
    if shown := _claim(standing):
        claim = f"the model {shown}"
    return f"{claim}{standing.rows}: {_values(standing, evidence)}"


def _claim(standing: Standing) -> str | None:
    """What the rows show of the lead, if they can tell."""
    return None if standing.could_lead else _CLAIMS.get(standing.lead)


def _values(standing: Standing, evidence: Evidence) -> str:
    aside = _headline_aside(standing, evidence)
    return f"its {standing.metric.title} is {_against_baseline(standing)}{aside}"


def _brief_figures(standing: Standing, evidence: Evidence) -> str:
    """The standing as an afterthought."""
    if standing.lead is Lead.NOT_MEASURED:
        return _figures(standing, evidence)
    claim = _claim(standing) or "is not shown to beat the baseline"
    figures = f"{standing.metric.title} {_against_baseline(standing)}"
    return f"overall it {claim}{standing.rows} ({figures}){_headline_aside(standing, evidence)}"


def _against_baseline(standing: Standing) -> str:
    estimate = standing.estimate
    baseline = f"against {baseline_text(estimate)} for {standing.baseline}"
    if standing.gap is None:
        return f"{estimate}, {baseline}"
    return f"{estimate.texts()[0]}, {baseline}, a difference of {standing.gap}"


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
    _, colon, figures = split_sentences(requirement.message)[0].partition(": ")
    return colon + figures


def _to_meet(requirement: Requirement, evidence: Evidence) -> str:
    if requirement.outcome == "falls-short":
        of_labels = [m.name for m in evidence.estimates if m.source.reads == "predictions"]
        named = re.split("[<>]", requirement.text)[0]
        task = evidence.task
        ranks_positives = task.positive is not None and task.has_scores
        movable = (task.threshold is not None or ranks_positives) and named in of_labels
        cure = "move the threshold, or improve the model" if movable else "improve it first"
        return f"Do not use it as it is: {cure}"
    *figures, last = split_sentences(requirement.message)
    return last if figures else "Test it on rows that can show this"


def _next_step(evidence: Evidence, standing: Standing, has_requirements: bool) -> str:
    """When no finding leads the verdict."""
    if standing.in_question:
        (message,) = [*evidence.messages(NO_LEAD), *evidence.messages(UNCLEAR_LEAD)]
        return split_sentences(message)[-1]
    if standing.estimate.undefined:
        return "Judge it by another metric, or on other rows"
    if standing.slight:
        return "The lead is slight, so improve the model unless even that is worth having"
    if standing.lead is Lead.IN_RANKING:
        return "Use it to rank, but these rows are too few to show that its errors are smaller too"
    closings = [c.closing for c in evidence.task.checks if c.closing and evidence.messages(c)]
    if closings:
        return closings[-1]  # Tasks list `too-few-rows` last, and it qualifies the others.
    if caveat := evidence.task.caveat(evidence):
        return f"It meets your requirements, but {caveat}" if has_requirements else caveat
    if has_requirements:
        return "It meets your requirements, and no check of its predictions speaks against using it"
    step = evidence.task.next_step(evidence) or "use it if that is good enough for your purpose"
    return f"No check of its predictions found a fault, so {step}"


def is_quoted(message: str, verdict: str) -> bool:
    """Whether a verdict rests on this finding. It may call the model "it"."""
    return fault_of(message).removeprefix("the model ") in verdict


def fault_of(message: str) -> str:
    """A finding's first sentence, as a clause."""
    return _as_clause(split_sentences(message)[0])


def split_sentences(message: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE.findall(message)]


def _as_clause(sentence: str) -> str:
    """Without its full stop, and its capital unless that belongs to a name such as ROC AUC."""
    return re.sub(r"^[A-Z](?=[a-z ])", lambda first: first[0].lower(), sentence).removesuffix(".")


def _sentences(*clauses: str) -> str:
    return " ".join(f"{capitalised(each).removesuffix('.')}." for each in clauses)
