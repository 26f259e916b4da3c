import re

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import scorewell as sw
from tests.checks import situations
from tests.checks.situations import SITUATIONS, SNAPSHOT, noise, rare_risks, risks

COSTS = {"fp": 1, "fn": 5}


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def finding(result, code):
    return next((each for each in result.findings if each.code == code), None)


@pytest.mark.parametrize("name", SITUATIONS)
def test_snapshot(name):
    """To renew it, run `python -m tests.checks.situations`."""
    saved = SNAPSHOT.read_text(encoding="utf-8").strip().split("\n\n")
    assert situations.entry(name) == saved[list(SITUATIONS).index(name)]


def test_counts_can_be_recomputed(rng):
    arguments = risks(rng)
    truth, flagged, weight = arguments["y_true"], arguments["y_score"] >= 0.5, rng.random(5000)
    real = np.average(truth[flagged], weights=weight[flagged])
    found = np.average(flagged[truth], weights=weight[truth])
    assert (
        f"Of 100 rows that it flags, {100 * real:.0f} are real, and it finds {100 * found:.0f} of"
    ) in sw.evaluate(**arguments, sample_weight=weight).verdict
    top = truth[np.argsort(-arguments["y_score"])[:500]].mean()
    assert (
        f"tenth, {100 * top:.0f} are real, against {100 * truth.mean():.0f} on average"
    ) in sw.evaluate(truth, y_score=9 * arguments["y_score"]).verdict
    actual = rng.gamma(4, 10, 500)
    errors = rng.normal(0, 5, 500)
    sizes = np.abs(errors)
    assert (
        f"misses by {sizes.mean():.2f} on average, or {sizes.mean() / actual.mean():.1%} of the "
        f"mean true value, and by {np.median(sizes):.2f} or less"
    ) in sw.evaluate(actual, actual + errors).verdict


def test_few_rows_are_counted_as_they_are():
    truth, pred = [1, 1, 1, 0, 0, 0, 0, 0], [1, 0, 0, 1, 0, 0, 0, 0]
    counts = "Of the 2 rows that it flags, 1 is real, and it finds 1 of the 3 real cases."
    assert counts in sw.evaluate(truth, pred).verdict
    weighted = sw.evaluate(truth, pred, sample_weight=[3, 1, 1, 1, 1, 1, 1, 1])
    assert "Of the few rows that it flags, 75% are real" in weighted.verdict


def test_nearly_all_is_not_rounded_to_all():
    truth = np.arange(4000) % 2
    assert "over 99 are real" in sw.evaluate(truth, np.append(1, truth[1:])).verdict


@pytest.mark.parametrize(
    ("options", "fault", "advice"),
    [
        ({}, "flags no row", "Choose a threshold from what each mistake costs"),
        ({"threshold": 0.0}, "flags every row", "Choose a threshold"),
        ({"costs": {"fp": 9, "fn": 1}}, "it flags", "Check the costs"),
        ({"threshold": "recall>=0.998"}, "it flags", "Lower the goal"),
    ],
)
def test_a_useless_threshold_gets_advice_for_its_cause(rng, options, fault, advice):
    result = sw.evaluate(**risks(rng, 40_000, slope=0.4, intercept=-2.5, **options))
    assert finding(result, "useless-threshold").severity == "problem"
    assert re.match("Do not use the model as it is|.* and unfit to use", result.verdict)
    assert fault in result.verdict
    assert advice in result.verdict
    assert "F1" not in str(result.findings)


def test_a_threshold_is_not_blamed_for_noise_or_for_a_rare_class(rng):
    arguments = noise(rng)
    result = sw.evaluate(arguments["y_true"], y_score=0.4 * arguments["y_score"])
    assert not finding(result, "useless-threshold")
    assert "no better than the baseline" in result.verdict
    truth = rng.random(50_000) < 0.002
    assert not finding(
        sw.evaluate(truth, y_score=rng.normal(4 * truth), threshold=3), "useless-threshold"
    )


def test_a_failed_requirement_is_said_whatever_leads(rng):
    for arguments in (risks(rng), rare_risks(rng), noise(rng)):
        verdict = sw.evaluate(**arguments, require=["recall>=0.9", "brier<=1"]).verdict
        assert "fails the requirement recall>=0.9" in verdict.split(". ")[0]


@pytest.mark.parametrize("label", ["St. Louis", "it's. Fine", "No. 1"])
def test_a_full_stop_in_a_name_does_not_end_a_sentence(label):
    truth = np.array(["a", "b", "c"] * 100)
    pred = np.where(np.arange(300) % 4, truth, label)
    assert f"no true class: {label!r}. It gets" in sw.evaluate(truth, pred).verdict


@pytest.mark.parametrize("name", SITUATIONS)
def test_three_sentences_with_no_option_syntax(name):
    verdict = " ".join(
        SNAPSHOT.read_text(encoding="utf-8").split(f"# {name}\n")[1].split("\n\n")[0].split()
    )
    assert len(re.split(r"(?<!St)\. (?=[A-Z])", verdict)) == 3
    assert not re.search(r"\w=", verdict)


def test_the_cost_baseline_is_the_cheaper_constant_in_each_group(rng):
    group = rng.choice(["common", "rare"], 6000)
    truth = rng.random(6000) < np.where(group == "rare", 0.05, 0.5)
    weight = rng.random(6000)
    result = sw.evaluate(
        truth, y_score=rng.random(6000), costs=COSTS, by=group, sample_weight=weight
    )
    for scored, rows in zip(
        (result, *result.slices), (group != "", group == "common", group == "rare"), strict=True
    ):
        share = np.average(truth[rows], weights=weight[rows])
        assert scored["cost"].baseline == pytest.approx(min(1 - share, 5 * share))


def test_noise_seldom_beats_the_cost_baseline(rng):
    results = [sw.evaluate(**noise(rng, 500, costs={"fp": 1, "fn": 2.3})) for _ in range(100)]
    assert sum(not finding(result, "no-better-than-baseline") for result in results) <= 5


def test_costs_decide_between_estimators(rng):
    features = rng.normal(size=(300, 2))
    truth = features[:, 0] + rng.normal(size=300) > 1
    models = {"loose": LogisticRegression(), "tight": LogisticRegression(C=0.01)}
    result = sw.cross_validate(models, features, truth, costs=COSTS, n_jobs=1)
    assert (result.metric, result.models["loose"].headline) == ("cost", "cost")


def test_advice_asks_only_for_rows_within_reach(rng):
    truth = np.arange(2000) < 15
    result = sw.evaluate(truth, y_score=rng.normal(3 * truth))
    assert "Plan for its worse end, since" in finding(result, "too-few-rows").message
    arguments = risks(rng)
    scores = {"a": arguments["y_score"] + rng.normal(0, 0.1, 5000)}
    scores["b"] = np.append(
        scores["a"][:2500], arguments["y_score"][2500:] + rng.normal(0, 0.1, 2500)
    )
    tie = sw.compare(arguments["y_true"], y_score=scores)
    assert tie.rows_needed > 50_000
    assert "Choose on other grounds" in tie.verdict


def test_good_scores_at_a_costly_threshold_are_not_told_to_check_their_rows():
    given = SITUATIONS["a good classifier"](np.random.default_rng(0))
    verdict = sw.evaluate(**given, costs={"fp": 1, "fn": 4}, threshold=0.9).verdict
    assert verdict.endswith("so move the threshold before you use it.")


def test_scores_beside_a_models_own_labels_allow_another_threshold():
    truth, labels, scores = [0, 0, 1, 1] * 50, [0, 0, 0, 1] * 50, [0.1, 0.3, 0.4, 0.9] * 50
    with_scores = sw.evaluate(
        truth, labels, y_score=scores, require="recall>=0.9", metrics="recall"
    )
    assert with_scores.verdict.endswith("move the threshold, or improve the model.")
    assert sw.evaluate(truth, labels, require="recall>=0.9").verdict.endswith("improve it first.")
