"""No verdict disagrees with its own interval or p-value. The cases lie near the edge on purpose."""

import re
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import scorewell as sw
from scorewell.metrics.registry import METRICS


def excludes_zero(gap):
    return gap.low is not None and not gap.low <= 0 <= gap.high


def favours_first(gap):
    return excludes_zero(gap) and (gap.value > 0) == (METRICS[gap.metric].better == "higher")


def check_difference(gap, confidence):
    assert (gap.p_adjusted is None) == (gap.low is None)
    if gap.low is not None:
        assert gap.low - 1e-12 <= gap.value <= gap.high + 1e-12
        assert (gap.p_adjusted < 1 - confidence) == excludes_zero(gap), gap


def check_comparison(result):
    for gap in result.differences:
        check_difference(gap, result.confidence)
    for a, b in combinations(result.contenders, 2):
        assert not excludes_zero(result.difference(a, b))
    for name in result.models.keys() - result.contenders:
        assert any(favours_first(result.difference(other, name)) for other in result.contenders)
    leader, *others = result.models
    assert leader == result.contenders[0]
    beats_all = all(favours_first(result.difference(leader, name)) for name in others)
    assert result.winner == (leader if beats_all else None)
    assert (" wins," in result.verdict) == beats_all
    quoted = result.difference(leader, others[0] if beats_all else result.contenders[1])
    assert quoted.undefined or str(quoted) in result.verdict
    return beats_all


def random_comparison(rng):
    rows, count = rng.choice([25, 80, 300]), rng.integers(2, 5)
    noise = rng.normal(size=rows) + rng.uniform(0, 1.5, (count, 1)) * rng.normal(size=(count, rows))
    edge = rng.normal(0, 5 / rows**0.5, (count, 1))
    if rng.random() < 0.4:
        truth, role = rng.normal(20, 3, rows), "y_pred"
        outputs = truth + noise + edge
        metric = rng.choice(["rmse", "mae", "r2", "mape", "median_absolute_error", "bias"])
    else:
        truth, role = np.arange(rows) % 3 == 0, "y_score"
        outputs = expit(noise + (1.5 + edge) * (truth - 0.5))
        metric = rng.choice(["roc_auc", "average_precision", "accuracy", "f1", "log_loss"])
    outputs[0, : rng.choice([0, 0, 0, 2])] = np.nan
    extras = [{}, {}, {"cluster": np.arange(rows) // 3}, {"sample_weight": rng.uniform(1, 3, rows)}]
    return {
        "y_true": truth,
        role: {f"m{i}": each for i, each in enumerate(outputs)},
        "metric": str(metric),
        "confidence": rng.choice([0.8, 0.95]),
        "missing": "drop",
        **extras[rng.integers(4)],
    }


def test_compare():
    rng, seen = np.random.default_rng(0), Counter()
    for _ in range(150):
        margin = rng.choice([0, 0.05, 0.3])
        result = sw.compare(**random_comparison(rng), champion="m0", margin=margin)
        seen["winner", check_comparison(result)] += 1
        challengers = [name for name in result.models if name != "m0"]
        for name, requirement in zip(challengers, result.requirements, strict=True):
            gap = result.difference(name, "m0")
            worst = -gap.low if METRICS[gap.metric].better == "higher" else gap.high
            assert (requirement.outcome == "met") == (worst <= margin)
            assert str(gap) in requirement.message
            seen["met", worst <= margin] += 1
    assert len(seen) == 4
    assert min(seen.values()) >= 10


def test_evaluate():
    """The verdict quotes the model's own interval, or else that of its lead over the baseline."""
    rng, seen = np.random.default_rng(0), Counter()
    for _ in range(300):
        rows = rng.choice([40, 200])
        signal, noise = rng.normal(size=(2, rows))
        strength = rng.uniform(1, 5) / rows**0.5
        truth = strength * signal + noise
        given = {"y_true": truth, "y_pred": strength * signal}
        metric = rng.choice(["rmse", "mae", "r2", "relative_mae"])
        if rng.random() < 0.5:
            given = {"y_true": truth > 0, "y_score": expit(1.6 * strength * signal)}
            metric = rng.choice(["roc_auc", "average_precision", "accuracy", "log_loss"])
        time = np.arange(rows) if rng.random() < 0.3 else None
        verdict = sw.evaluate(**given, time=time, metrics=str(metric)).verdict
        quoted = re.search(r"against (\S+) for.*?(?:difference of \S+ \[(\S+), (\S+)\]|$)", verdict)
        low, high, bar = quoted[2], quoted[3], 0
        if low is None:
            (low, high), bar = re.search(r"\[(\S+), (\S+)\]", verdict).groups(), quoted[1]
        low, high, bar = map(float, (low, high, bar))
        if "model beats the baseline:" in verdict and "whether" not in verdict:
            assert not low < bar < high, verdict
            seen["clear", bar == 0] += 1
        elif "cannot tell" in verdict:
            assert low <= bar <= high, verdict
            seen["unclear"] += 1
    assert len(seen) == 3
    assert min(seen.values()) >= 5


def learnable(rng, classes, rows=120):
    features = rng.normal(size=(rows, 3))
    signal = features[:, 0] + features[:, 1] ** 2 / 2 + rng.normal(0, 0.7, rows)
    return features, (signal > 0.5) * 1 if classes else signal


def test_cross_validate():
    rng, winners = np.random.default_rng(1), []
    for metric in ["roc_auc", "accuracy", "precision", "rmse", "r2", "bias"] * 3:
        classes = metric in ("roc_auc", "accuracy", "precision")
        kind = KNeighborsClassifier if classes else KNeighborsRegressor
        neighbours = rng.choice([1, 12, 200], rng.integers(2, 4), replace=False)
        models = {f"k{count}": kind(int(count)) for count in neighbours}
        result = sw.cross_validate(models, *learnable(rng, classes, 300), metric=metric, n_jobs=1)
        winners.append(check_comparison(result))
    assert 0 < sum(winners) < len(winners)


def test_tune():
    rng, helped = np.random.default_rng(2), []
    for run in range(18):
        metric = ["rmse", "r2", "bias"][run % 3]
        model, space = Ridge(alpha=rng.choice([30, 60, 100, 200])), {"alpha": [1.0]}
        options = {"metric": metric, "method": "grid", "cv": 3, "n_jobs": 1}
        result = sw.tune(model, *learnable(rng, False), space, **options)
        check_difference(result.gain, result.confidence)
        assert str(result.gain) in result.verdict or (result.gain.value, result.params) == (0, {})
        assert ("nothing clear" in result.verdict) != excludes_zero(result.gain)
        helped.append("Tuning helped" in result.verdict)
        assert helped[-1] == (favours_first(result.gain) and bool(result.params))
    assert 0 < sum(helped) < len(helped)


def test_monitor():
    rng, seen = np.random.default_rng(3), Counter()

    def logs(rows, lead):
        truth = rng.random(rows) < 0.4
        return {"actual": truth * 1, "score": expit(rng.normal(lead * (truth - 0.5)))}

    for lead in np.linspace(1.0, 1.6, 25):
        result = sw.monitor(logs(6000, 1.6), logs(6000, lead), every=1500, metrics=["roc_auc"])
        before = result.reference["roc_auc"]
        for alert in (each for each in result.alerts if each.kind == "performance"):
            change, limits = alert.message.rstrip("].").split("a change of ")[1].split(" [")
            low, high = map(float, limits.split(", "))
            assert low <= float(change) <= high < 0
            own = result.windows[alert.window].metrics["roc_auc"]
            pooled = "over the last" in alert.message
            assert pooled or own.high < before.value
            assert pooled or float(change) == pytest.approx(own.value - before.value, abs=0.001)
            seen["pooled" if pooled else "alone"] += 1
        newest = result.windows[-1].metrics["roc_auc"]
        if "performance holds" in result.verdict:
            assert newest.high >= before.low
            seen["holds"] += 1
        elif result.passed and newest.high < before.low:
            assert str(newest) in result.verdict
            seen["lower"] += 1
    assert seen.keys() == {"alone", "pooled", "holds", "lower"}
