"""Ratings: their scale, their metrics and their findings."""

from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import softmax
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression, Ridge

import scorewell as sw

WORDS = ["poor", "fair", "good", "great", "best"]
quadratic = partial(sk.cohen_kappa_score, weights="quadratic")
ordinal = partial(sw.evaluate, task="ordinal")


def rated(rows=600, seed=0, noise=0.8):
    """Codes from 0 to 4."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(5, size=rows)
    return truth, np.rint(truth + rng.normal(0, noise, rows)).clip(0, 4).astype(int)


def codes(result):
    return [finding.code for finding in result.findings]


def figures(result):
    return result["weighted_kappa"].value, result["mae"].value


def of_codes(truth, pred):
    return pytest.approx((quadratic(truth, pred), np.abs(truth - pred).mean()))


@pytest.mark.parametrize(("lowest", "step"), [(1, 1), (0, 5), (0.5, 0.5), (-2, 1), (10**9, 1)])
def test_mae_is_in_the_units_of_the_ratings_and_kappa_in_none(lowest, step):
    truth, pred = rated()
    result = ordinal(lowest + step * truth, lowest + step * pred)
    kappa, mae = figures(result)
    assert (kappa, mae / step) == of_codes(truth, pred)
    assert result.headline == "weighted_kappa"
    assert f"and {100 * np.mean(abs(truth - pred) <= 1):.0f} within one step" in result.verdict


def test_a_rating_with_no_rows_keeps_its_place():
    truth, pred = (np.array([1, 2, 4, 4, 5])[each] for each in rated())
    expected = quadratic(truth, pred, labels=range(1, 6)), np.abs(truth - pred).mean()
    assert figures(ordinal(truth, pred)) == pytest.approx(expected)


@pytest.mark.parametrize("step", [1, 0.5])
def test_a_rating_that_is_only_predicted_is_no_stray(step):
    truth, pred = rated()
    truth[truth == 3] = 2
    result = ordinal(step * truth, step * pred)
    assert "invalid-predictions" not in codes(result)
    assert result.confusion.labels == [step * code for code in range(5)]
    assert result["weighted_kappa"].value == pytest.approx(quadratic(truth, pred))


def test_fractions_count_as_the_nearest_rating():
    truth, pred = rated()
    amounts = np.round(pred + np.random.default_rng(1).normal(0, 0.5, len(pred)), 1)
    result = ordinal(truth, amounts)
    assert figures(result) == of_codes(truth, amounts.round().clip(0, 4))
    assert any("nearest rating" in note for note in result.notes)


def test_amounts_are_not_taken_for_true_ratings():
    with pytest.raises(sw.InputError, match=r"not ratings; .*task='regression'"):
        ordinal(np.linspace(1, 5, 200), np.full(200, 3))


def test_an_answer_that_is_no_rating_is_as_far_off_as_can_be(tmp_path):
    (tmp_path / "a.csv").write_text("actual,predicted\n1,1\n2,3\n4,no idea\n5,5\n1,no idea\n")
    result = ordinal(data=tmp_path / "a.csv")
    assert result["mae"].value == pytest.approx((1 + 3 + 4) / 5)
    assert "invalid-predictions" in codes(result)


@pytest.mark.parametrize("form", ["labels", "pandas", "polars", "parquet", "dask", "stream"])
def test_words_take_the_order_that_is_declared(form, tmp_path):
    truth, pred = rated()
    words = {"actual": np.array(WORDS)[truth], "predicted": np.array(WORDS)[pred]}
    typed = pd.DataFrame(words).astype({"actual": pd.CategoricalDtype(WORDS, ordered=True)})
    frame = pl.DataFrame(words).cast({"actual": pl.Enum(WORDS)})
    if form == "stream":
        stream = sw.Evaluator("ordinal")
        for part in (typed[:3], typed[3:]):
            stream.update(part.actual, part.predicted)
        result = stream.result()
    elif form == "parquet":
        frame.write_parquet(tmp_path / "a.parquet")
        result = ordinal(data=tmp_path / "a.parquet", memory="30kB")
    elif form == "dask":
        result = ordinal(data=dd.from_pandas(typed, npartitions=2))
    elif form == "labels":
        result = ordinal(data=words, labels=WORDS)
    else:
        result = ordinal(data=typed if form == "pandas" else frame)
    assert figures(result) == of_codes(truth, pred)
    assert result.confusion.labels == WORDS


@pytest.mark.parametrize("make", [list, pd.Categorical])
def test_words_are_never_put_in_the_order_of_the_alphabet(make):
    with pytest.raises(sw.InputError, match=r"lowest to the highest in labels=.*Categorical"):
        ordinal(make(WORDS), WORDS)


def test_score_columns_are_put_in_the_order_of_the_scale():
    truth, pred = rated()
    scores = softmax(-((np.arange(5) - pred[:, None]) ** 2.0), 1)
    named = {f"prob_{word}": scores[:, WORDS.index(word)] for word in sorted(WORDS)}
    shuffled = [2, 0, 4, 1, 3]
    for result in (
        ordinal(data={"actual": np.array(WORDS)[truth], **named}, labels=WORDS),
        ordinal(truth, y_score=scores[:, shuffled], labels=shuffled),
    ):
        assert figures(result) == of_codes(truth, pred)
        assert result["log_loss"].value == pytest.approx(sk.log_loss(truth, scores))
        assert np.array_equal(result.confusion, sk.confusion_matrix(truth, pred))
    truth[truth == 2] = 1
    assert figures(ordinal(truth + 1, y_score=scores)) == of_codes(truth, pred)


def test_baselines():
    truth, pred = [1] * 4 + [3, 3, 4, 5, 5], [1, 1, 2, 1, 3, 4, 4, 5, 4]
    result = ordinal(truth, pred, metrics=["mae"])
    assert result["mae"].baseline == pytest.approx(13 / 9)
    assert "always answering 3" in result.verdict
    assert ordinal(truth, pred, baseline=[1.9] * 9)["mae"].baseline == pytest.approx(14 / 9)
    constant = ordinal(np.array(truth * 9) / 10, [0.3] * 81, sample_weight=np.arange(1, 82) / 7)
    assert constant["weighted_kappa"].value == 0
    assert ordinal([2] * 9, [2] * 9)["weighted_kappa"].undefined


@pytest.mark.parametrize(("shift", "side"), [(1, "high"), (-1, "low")])
def test_ratings_that_lean_one_way_are_found(shift, side):
    truth, pred = rated()
    assert "biased" not in codes(ordinal(truth, pred))
    result = ordinal(truth, (pred + shift * (np.arange(len(pred)) % 2)).clip(0, 4))
    assert "biased" in codes(result)
    assert f"rates too {side}" in result.verdict


def test_the_likeliest_rating_is_not_called_biased_where_most_rows_are_at_one_end():
    rng, shares = np.random.default_rng(0), [0.1, 0.05, 0.1, 0.2, 0.55]
    truth = rng.choice(5, 5000, p=shares)
    seen = truth + rng.normal(0, 1.5, len(truth))
    pred = (np.log(shares) - ((seen[:, None] - np.arange(5)) / 1.5) ** 2 / 2).argmax(1)
    assert (pred - truth).mean() > 0.25
    assert "biased" not in codes(ordinal(truth, pred))


def test_a_group_and_a_slice_with_far_misses_are_found():
    (truth, pred), (_, rough) = rated(3000), rated(3000, noise=2.5)
    age = np.random.default_rng(5).uniform(20, 70, 3000)
    result = ordinal(truth, np.where(age > 60, rough, pred), by=age > 60, features={"age": age})
    assert {"group-gap", "weak-slice"} <= set(codes(result))
    assert result.weak_slices[0].elsewhere == pytest.approx(np.abs(truth - pred).mean(), abs=0.05)


def test_a_saved_profile_keeps_the_scale(tmp_path):
    def log(seed, noise):
        truth, pred = rated(1000, seed, noise)
        return {"actual": np.array(WORDS)[truth], "predicted": np.array(WORDS)[pred]}

    sw.profile(log(0, 0.8), task="ordinal", labels=WORDS).save(tmp_path / "ref.json")
    assert sw.monitor(tmp_path / "ref.json", log(1, 0.8)).passed
    alerts = sw.monitor(tmp_path / "ref.json", log(1, 2.0)).alerts
    assert any("weighted kappa" in alert.message for alert in alerts)


def features_of(truth):
    return truth[:, None] + np.random.default_rng(2).normal(0, 1, (len(truth), 2))


@pytest.mark.parametrize("estimator", [LogisticRegression(), Ridge()])
def test_estimators_are_cross_validated_and_tuned(estimator):
    truth, _ = rated(200)
    result = sw.cross_validate(estimator, features_of(truth), truth + 1, task="ordinal", n_jobs=1)
    held_out = pd.DataFrame(result._predictions)
    assert figures(result) == of_codes(held_out.actual, held_out.predicted)
    space = {"C" if hasattr(estimator, "C") else "alpha": [1e-6, 1e6]}
    tuned = sw.tune(
        estimator,
        features_of(truth),
        truth,
        space=space,
        task="ordinal",
        cv=2,
        n_jobs=1,
        estimate=False,
    )
    assert tuned.metric == "weighted_kappa"


def test_a_fitted_classifier_of_words_is_not_trusted_for_their_order():
    truth, _ = rated(200)
    features, words = features_of(truth), np.array(WORDS)[truth]
    model = LogisticRegression().fit(features, words)
    validate = partial(sw.validate, model, features, task="ordinal", importances=False)
    with pytest.raises(sw.InputError, match="order as ratings is not known"):
        validate(words)
    expected = of_codes(truth, np.array([WORDS.index(word) for word in model.predict(features)]))
    assert figures(validate(words, labels=WORDS)) == expected
    assert figures(validate(pd.Categorical(words, WORDS, ordered=True))) == expected
