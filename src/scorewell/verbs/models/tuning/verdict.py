"""What a tuning run comes to, in words."""

from scorewell.errors import option, plural
from scorewell.metrics.definition import Metric
from scorewell.results.tuning import Tuning
from scorewell.verbs.comparison.champion import compared_by
from scorewell.verbs.comparison.ranking import is_clear_lead
from scorewell.wording import number


def verdict(result: Tuning, metric: Metric, best_value: float | None, out_of_time: bool) -> str:
    """`best_value` is what the search itself measured for the chosen setting."""
    sentences = []
    if result.score is not None:
        sentences.append(f"Expect {metric.title} {result.score} on new data.")
    if out_of_time:
        sentences.append(
            "Time ran out before other settings could be judged, so nothing was learnt and the "
            f"estimator's own are kept; allow more {option('seconds')}."
        )
    elif not result.params and _all_others_failed(result):
        sentences.append("Every other setting failed, so the estimator's own are kept.")
    elif result.gain is not None:
        sentences.append(_gain(result, metric))
    elif result.score is None:
        sentences.append(_without_score(result, metric, best_value))
    return " ".join(sentences)


def _all_others_failed(result: Tuning) -> bool:
    return {trial.state for trial in result.trials[1:]} == {"failed"}


def _without_score(result: Tuning, metric: Metric, best_value: float | None) -> str:
    tried = f"of {plural(len(result.trials), 'setting')} tried"
    if not result.params:
        return f"Tuning gained nothing: the estimator's own settings were the best {tried}."
    untuned = result.trials[0]
    start = f", from {number(untuned.value)}" if untuned.state == "complete" else ""
    return (
        f"The best {tried} took the search's own {metric.title} to {number(best_value)}{start}. "
        "That is optimistic, and no score for new data was estimated."
    )


def _gain(result: Tuning, metric: Metric) -> str:
    gain, name = result.gain, compared_by(metric)
    assert gain is not None
    if is_clear_lead(gain, metric):
        return f"Tuning helped: it changed {name} by {gain} from the estimator's own settings."
    if is_clear_lead(gain.reversed(), metric):
        return (
            f"Tuning did harm: it changed {name} by {gain}, so the estimator's own settings are "
            "kept."
        )
    if not result.params and gain.value == 0:
        tried = plural(len(result.trials), "setting")
        return f"Tuning gained nothing clear: of {tried} tried, the estimator's own are kept."
    unclear = f"Tuning gained nothing clear over the estimator's own settings: a change of {gain}."
    return (
        unclear if result.params else f"{unclear} Its squared error was larger, so those are kept."
    )
