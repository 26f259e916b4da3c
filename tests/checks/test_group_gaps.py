"""Gaps between groups: which are found, which are excused, and their intervals."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score, roc_auc_score
from statsmodels.api import OLS
from statsmodels.stats.proportion import confint_proportions_2indep

import scorewell as sw
from benchmarks import groups as simulated
from benchmarks.groups import more_false_alarms_among_more_cases
from scorewell.cli.demo import DATA

HEALTHY = simulated.HEALTHY["classes"] | simulated.HEALTHY["amounts"]


def evaluated(draw, sizes=(1, 4), rows=10_000, **options):
    rng = np.random.default_rng(5)
    group = simulated.draw_groups(rng, sizes, rows)
    return sw.evaluate(**{"by": {"group": group}} | draw(rng, group) | options)


def gap_findings(result):
    return [finding for finding in result.findings if finding.code == "group-gap"]


@pytest.mark.parametrize(
    ("name", "metric", "words"),
    [
        ("AUC 0.7 against 0.8, 30% positive", "roc_auc", "ROC AUC"),
        ("false-positive rate 10% against 5%", "false_positive_rate", "false positive rate"),
        ("odds 1.5 times too low, 33% positive", "observed_expected", "risks that are too low"),
        ("odds 1.5 times too high", "observed_expected", "risks that are too high"),
        ("twice the error, normal", "mae", "MAE"),
        ("twice the error, gamma", "mae", "MAE"),
    ],
)
def test_a_planted_gap_is_named_with_the_figures_of_the_table(name, metric, words):
    result = evaluated(simulated.PLANTED[name])
    (finding,) = gap_findings(result)
    gap = result.gap("group", metric, 0, 1)
    assert finding.severity == "warning"
    assert all(part in finding.message for part in ("where group is 0", words, str(gap)))
    row = result.to_frame("gaps").filter(group=0, metric=metric).row(0, named=True)
    assert row["flagged"]
    assert [row[key] for key in ("gap", "low", "high", "p_value")] == pytest.approx(
        [gap.value, gap.low, gap.high, gap.p_value]
    )


@pytest.mark.parametrize("name", HEALTHY)
def test_base_rates_and_sizes_are_no_fault_however_many_the_rows(name):
    rows = 10_000 if "clusters" in name else 200_000
    assert not gap_findings(evaluated(HEALTHY[name], [1] * 6, rows))


def test_a_clear_gap_that_is_small_is_no_finding():
    def draw(rng, group):
        return simulated.normal(rng, group, np.where(group == 0, 1.1, 1))

    result = evaluated(draw, rows=100_000)
    assert result.gap("group", "mae", 0, 1).p_value < 1e-10
    assert not gap_findings(result)


@pytest.mark.parametrize("kind", ["scores", "labels", "classes"])
def test_a_group_for_which_the_model_guesses_is_a_problem(kind):
    def draw(rng, group):
        given = (simulated.classes if kind == "classes" else simulated.risks)(rng, group)
        score = given.pop("y_score")
        score[group == 0] = rng.permutation(score[group == 0])
        if kind == "scores":
            return given | {"y_score": score}
        return given | {"y_pred": score > 0.4 if kind == "labels" else score.argmax(1)}

    (finding,) = gap_findings(evaluated(draw))
    assert finding.severity == "problem"
    assert "little or no better than a" in finding.message


def test_gaps_are_tested_whichever_metrics_are_asked_for():
    assert gap_findings(evaluated(simulated.lower_auc, metrics=["average_precision"]))


def test_a_gap_in_shares_has_newcombes_interval():
    result = evaluated(simulated.labels, rows=400)
    ours, theirs = (result.group("group", value) for value in (0, 1))
    counts = [x for g in (ours, theirs) for x in (round(g["accuracy"].value * g.rows), g.rows)]
    gap = result.gap("group", "accuracy", 0, 1)
    assert (gap.low, gap.high) == pytest.approx(confint_proportions_2indep(*counts, "newcomb"))


@pytest.mark.parametrize("count", [2, 5, 30])
def test_clusters_that_span_groups_agree_with_a_clustered_regression(count, tmp_path):
    rng = np.random.default_rng(1)
    group, user = np.arange(30_000) % count, np.arange(30_000) // 150
    truth = rng.normal(size=30_000)
    error = rng.normal(size=200)[user] + rng.normal(size=30_000)
    result = sw.evaluate(truth, truth + error, by={"g": group}, cluster=user, metrics=["bias"])
    result.save(tmp_path / "saved.json")
    gap = sw.load(tmp_path / "saved.json").gap("g", "bias", 1, 0)
    design = np.column_stack([np.ones(len(group)), np.eye(count)[group][:, 1:]])
    low, high = OLS(error, design).fit(cov_type="cluster", cov_kwds={"groups": user}).conf_int()[1]
    assert gap == result.gap("g", "bias", 1, 0)
    assert gap.value == pytest.approx((low + high) / 2)
    assert gap.high - gap.low == pytest.approx(high - low, rel=0.15)
    assert max(len(each.loadings["bias"]) for each in result.slices) <= 7


def test_days_that_move_all_groups_alike_do_not_widen_a_gap():
    rng = np.random.default_rng(2)
    day, group, truth = np.arange(6000) // 60, np.arange(6000) % 2, rng.normal(size=6000)
    pred = truth + rng.normal(size=100)[day] + rng.normal(size=6000)
    result = sw.evaluate(truth, pred, by={"g": group}, time=day, metrics=["bias"])
    gap, own = result.gap("g", "bias", 0, 1), result.group("g", 0)["bias"]
    assert gap.high - gap.low == pytest.approx(2 * 1.96 * (2 / 3000) ** 0.5, rel=0.4)
    assert own.high - own.low > 2.5 * (gap.high - gap.low)


def test_every_metric_has_a_gap_whose_p_value_agrees_with_its_interval():
    result = evaluated(simulated.weighted, [1] * 4, 2000, confidence=0.6)
    gaps = [result.gap("group", name, a, "3") for name in result for a in range(3)]
    clear = [not gap.low <= 0 <= gap.high for gap in gaps]
    assert clear == [gap.p_value < 0.4 for gap in gaps]
    assert 0 < sum(clear) < len(clear)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("sex", "auc", 0, 1), "no groups of 'sex'; choose from 'group'"),
        (("group", "mae", 0, 1), "no 'mae' here"),
        (("group", "auc", 0, 7), "no group 7; choose from 0"),
        (("group", "auc", 0, 0), "between two groups"),
    ],
)
def test_a_gap_that_does_not_exist_is_refused(arguments, message):
    with pytest.raises(sw.InputError, match=message):
        evaluated(simulated.risks, rows=200).gap(*arguments)


def test_groups_too_small_or_of_one_class_have_no_test():
    truth, group = [0, 1] * 20 + [1] * 8 + [0, 1], ["a"] * 40 + ["b"] * 8 + [None] * 2
    result = sw.evaluate(truth, y_score=np.linspace(0.1, 0.9, 50), by={"g": group})
    assert "one class" in result.gap("g", "roc_auc", "a", "b").undefined
    assert result.gap("g", "accuracy", "a", None).p_value is None
    assert not gap_findings(result)


def test_grouping_by_the_outcome_is_no_fault():
    given = simulated.risks(np.random.default_rng(0), np.zeros(2000, int))
    assert not gap_findings(sw.evaluate(**given, by=given["y_true"]))


def test_a_gap_is_found_after_cross_validation():
    rng = np.random.default_rng(3)
    x, group = rng.normal(size=(3000, 1)), rng.integers(2, size=3000)
    y = rng.logistic(size=3000) < 2 * x[:, 0] * group
    result = sw.cross_validate(LogisticRegression(), x, y, by={"g": group}, n_jobs=1)
    (finding,) = gap_findings(result)
    assert str(result.gap("g", "roc_auc", 0, 1)) in finding.message


@pytest.mark.parametrize("weighted", [False, True])
def test_values_agree_with_fairlearn(reference, weighted):
    fair = pytest.importorskip("fairlearn.metrics")
    rows = pd.read_csv(reference / "binary" / "asah.csv")
    truth, flagged, sex = rows["outcome"] == "Poor", rows["s100b"] >= 0.2, rows["gender"]
    weight = {"sample_weight": rows["age"]} if weighted else {}
    result = sw.evaluate(truth, flagged, y_score=rows["s100b"], by=sex, **weight)
    theirs = {
        "selection_rate": fair.selection_rate,
        "false_positive_rate": fair.false_positive_rate,
        "false_negative_rate": fair.false_negative_rate,
        "precision": precision_score,
        "roc_auc": roc_auc_score,
    }
    for name, metric in theirs.items():
        given = rows["s100b"] if name == "roc_auc" else flagged
        frame = fair.MetricFrame(
            metrics=metric, y_true=truth, y_pred=given, sensitive_features=sex, sample_params=weight
        )
        ours = {each.value: each[name].value for each in result.slices}
        assert ours == pytest.approx(frame.by_group.to_dict())
        gap = result.gap("gender", name, "Female", "Male")
        assert abs(gap.value) == pytest.approx(frame.difference())
    ratio = fair.demographic_parity_ratio(truth, flagged, sensitive_features=sex, **weight)
    assert result.to_frame("gaps")["ratio"].min() == pytest.approx(ratio)


def test_a_higher_base_rate_does_not_excuse_twice_the_false_alarms_at_equal_recall():
    rng = np.random.default_rng(0)
    group = rng.integers(5, size=20_000)
    result = sw.evaluate(**more_false_alarms_among_more_cases(rng, group), by={"group": group})
    assert "because it raises more false alarms where group is 0" in result.verdict


def test_the_demos_weakness_is_found_by_group_too():
    assert "too low where weather is 'bad'" in sw.evaluate(data=DATA, by="weather").verdict


@pytest.mark.parametrize(("spread", "expected"), [(1.5, set()), (0.9, {"warning"})])
def test_correct_risks_that_miss_a_groups_rare_cases_are_not_unfit_for_it(spread, expected):
    rng = np.random.default_rng(0)
    old = rng.random(60_000) < 0.3
    risk = 1 / (1 + np.exp(-rng.normal(np.where(old, -3, 0.5), np.where(old, spread, 1.5))))
    result = sw.evaluate(rng.random(60_000) < risk, y_score=risk, by={"old": old})
    assert {each.severity for each in result.findings if each.code == "group-gap"} == expected
