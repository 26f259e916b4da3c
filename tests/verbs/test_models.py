import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from sklearn import linear_model
from sklearn.datasets import make_classification
from sklearn.model_selection import StratifiedKFold

import scorewell as sw

X, Y = make_classification(300, 6, flip_y=0.2, random_state=0)
LOGISTIC, FOLDS = (
    linear_model.LogisticRegression(),
    StratifiedKFold(5, shuffle=True, random_state=0),
)


def codes(result):
    return {finding.code for finding in result.findings}


def test_ols_agrees_with_statsmodels():
    frame, target = pd.DataFrame(X[:, :2], columns=["a", "b"]), X[:, 0] + Y
    ours, theirs = sw.ols(frame, target), sm.OLS(target, sm.add_constant(frame)).fit()
    assert list(ours.coefficients) == ["intercept", "a", "b"]
    expected = np.column_stack([theirs.params, theirs.bse, theirs.conf_int(), theirs.pvalues])
    np.testing.assert_allclose(ours.to_frame("coefficients").drop("name"), expected, rtol=1e-8)
    found = (ours.fit.aic, ours.fit.bic, ours.fit.f_statistic, ours["adjusted_r2"].value)
    assert found == pytest.approx((theirs.aic, theirs.bic, theirs.fvalue, theirs.rsquared_adj))
    assert str(ours).startswith("In-sample")


def test_ols_refuses_dependent_columns_and_fits_ill_conditioned_ones():
    with pytest.raises(sw.InputError, match="'c' follows exactly from 'intercept', 'a'"):
        sw.ols({"a": X[:, 0], "b": X[:, 1], "c": 0.3 * X[:, 0] + 1000}, Y)
    x = np.linspace(-9, -3, 82)
    assert sw.ols(x[:, None] ** np.arange(1, 11), np.sin(x))["rmse"].value < 1e-5


@pytest.mark.parametrize(
    ("name", "degree", "digits"),
    [
        ("longley", 1, 10),
        ("norris", 1, 11),
        ("noint1", 1, 14),
        ("wampler1", 5, 8),
        ("wampler2", 5, 12),
        ("wampler4", 5, 7),
    ],
)
def test_ols_matches_nist(name, degree, digits, reference, published):
    frame, expected = (
        pl.read_csv(reference / f"nist/{name}.csv", infer_schema_length=None),
        published(f"nist/{name}.csv"),
    )
    features = np.hstack(
        [frame.drop("y").to_numpy().astype(float) ** p for p in range(1, degree + 1)]
    )
    result = sw.ols(features, frame["y"], intercept=name != "noint1")
    for place, found in enumerate(result.coefficients.values(), name == "noint1"):
        value, error = (expected[f"B{place}{end}"].expected for end in ("", "_std_error"))
        assert found.value == pytest.approx(value, rel=10.0**-digits)
        assert found.std_error == pytest.approx(error, rel=10.0**-digits, abs=0 if error else 1e-9)


def test_an_exact_fit_has_no_patterns():
    assert codes(sw.ols(X[:, 0], 2 * X[:, 0] + 1)) == {"suspiciously-perfect"}
