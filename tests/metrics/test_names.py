"""Other names for metrics never lead to another value."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from typer.testing import CliRunner

import scorewell as sw
from scorewell import InputError
from scorewell.cli.commands import app
from scorewell.metric_names import OTHER_NAMES
from scorewell.metrics.registry import METRICS

rng = np.random.default_rng(0)
X = rng.normal(size=(400, 2))
AMOUNT = X[:, 0] + rng.normal(size=400)
FLAG, KIND = (AMOUNT > 0.3) * 1, np.digitize(AMOUNT, [-0.5, 1])
SCORE = LogisticRegression().fit(X, FLAG).predict_proba(X)[:, 1]
binary = partial(sw.evaluate, FLAG, y_score=SCORE)


def test_other_names_lead_to_metrics_and_hide_none():
    assert set(OTHER_NAMES.values()) <= set(METRICS)
    assert all(OTHER_NAMES.get(name, name) == name for name in METRICS)


def test_each_of_scikit_learns_scorers_has_its_value_or_is_refused():
    cases = [(GaussianNB().fit(X, y), y) for y in (FLAG, KIND)]
    amount = AMOUNT + 10  # The deviances need positive values.
    cases.append((LinearRegression().fit(X, amount), amount))
    mapped = {"name": set(), "scorer": set()}
    for name in sk.get_scorer_names():
        scorer = sk.get_scorer(name)
        for model, y in cases:
            if name == "roc_auc" and y is KIND:  # scikit-learn has it only as roc_auc_ovr.
                continue
            scores = model.predict_proba(X) if y is not amount else None
            for form, metric in (("name", name), ("scorer", scorer)):
                try:
                    result = sw.evaluate(y, model.predict(X), y_score=scores, metrics=[metric])
                except InputError:
                    continue
                sign = -1 if name.startswith("neg_") else 1
                assert sign * result[metric].value == pytest.approx(scorer(model, X, y)), name
                mapped[form].add(name)
    assert mapped["name"] == mapped["scorer"]
    assert len(mapped["name"]) == 31


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("sensitivity", "recall"),
        ("TPR", "recall"),
        ("ppv", "precision"),
        ("fpr", "false_positive_rate"),
        ("AUC", "roc_auc"),
        ("F1", "f1"),
        (sk.matthews_corrcoef, "mcc"),
        (sw.metrics.specificity_score, "specificity"),
        (partial(sw.metrics.f1_score, average="macro", zero_division=0), "f1_macro"),
        (sk.make_scorer(sk.recall_score, pos_label=1), "recall"),
        (sk.make_scorer(partial(sk.precision_score, average="weighted")), "precision_weighted"),
    ],
)
def test_a_metric_is_asked_for_and_looked_up_by_any_name(given, name, tmp_path):
    binary(metrics=[given, name]).save(tmp_path / "saved.json")
    result = sw.load(tmp_path / "saved.json")
    assert list(result) == result.options["metrics"] == [name]
    assert result[given] is result[name]
    compared = sw.compare(FLAG, y_score={"a": SCORE, "b": SCORE**2}, metric=given)
    assert compared.metric == compared.difference("a", "b", given).metric == name


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("roc_auc_ovo", "only for two classes"),
        ("explained_variance", "mean of zero"),
        ("neg_mean_squared_log_error", "'rmsle' is the square root"),
        (partial(sk.mean_tweedie_deviance, power=1.2), "power=1.2"),
        ("sensitivty", "did you mean 'recall'"),
        (sk.auc, "no counterpart"),
        (lambda truth, pred: 0, "scorewell.Metric"),
        (partial(sk.cohen_kappa_score, weights="linear"), "weights='linear'"),
        (partial(sk.f1_score, average=None), "average=None"),
        (partial(sk.f1_score, labels=np.array([0, 1])), "labels="),
        (partial(sk.recall_score, pos_label=0), "positive=0"),
        (sk.make_scorer(sk.mean_squared_error), "greater_is_better=False"),
        (sk.make_scorer(sk.roc_auc_score), "response_method='predict_proba'"),
    ],
)
def test_what_is_in_doubt_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        binary(metrics=[given])


def test_a_scorers_positive_class_may_be_the_callers():
    scorer, pred = sk.make_scorer(sk.recall_score, pos_label=0), SCORE > 0.5
    result = sw.evaluate(FLAG, pred, metrics=[scorer], positive=0)
    assert result[scorer].value == pytest.approx(sk.recall_score(FLAG, pred, pos_label=0))


def test_a_negated_bar_is_turned_round():
    for level, passes in ((0.3, False), (0.9, True)):
        result = binary(require=f"neg_log_loss>=-{level}")
        assert result.requirements == binary(require=f"log_loss<={level}").requirements
        assert result.passed is passes
    with pytest.raises(InputError, match="never above 0"):
        binary(require="neg_log_loss<=0.3")


@pytest.mark.parametrize(
    ("goal", "usual"),
    [
        ("sensitivity>=0.8", "recall>=0.8"),
        ("fpr<=0.25", "specificity>=0.75"),
        ("fnr<=0.25", "recall>=0.75"),
        ("f1_score", "f1"),
    ],
)
def test_goals_for_a_threshold(goal, usual):
    assert binary(threshold=goal).threshold == binary(threshold=usual).threshold != 0.5


def test_the_callers_own_names_come_first():
    own = sw.Metric("fpr", lambda c: c.fp, better="lower")
    result = binary(metrics=[own, "false_positive_rate"], require="fpr<=300")
    assert result["fpr"].value == result.confusion.fp
    assert result.passed
    scores = {"a": SCORE, "b": SCORE**2}
    assert sw.compare(FLAG, y_score=scores, metrics=[own], metric="fpr").metric == "fpr"
    assert "sensitivity" in binary()
    assert "sensitivity" not in result


def test_monitor_and_its_tolerances():
    before = {"actual": np.tile(FLAG, 3), "score": np.tile(SCORE, 3)}
    after = {**before, "actual": 1 - before["actual"]}

    def alerts(**options):
        result = sw.monitor(before, after, every=1200, metrics=["fpr"], **options)
        return [alert.subject for alert in result.alerts if alert.kind == "performance"]

    assert alerts() == ["false_positive_rate"]
    assert alerts(tolerance={"fpr": 0.9}) == []


def test_the_command_line(tmp_path):
    np.savetxt(
        tmp_path / "a.csv", np.c_[FLAG, SCORE], "%g", ",", header="actual,score", comments=""
    )
    words = ["evaluate", str(tmp_path / "a.csv"), "--metric", "tpr", "--require", "auc>=0.6"]
    output = CliRunner().invoke(app, words).output
    assert "PASS roc_auc>=0.6" in output
    assert "recall" in output
