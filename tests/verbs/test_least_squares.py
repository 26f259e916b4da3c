import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.signal import lfilter
from statsmodels.stats.outliers_influence import variance_inflation_factor

import scorewell as sw

RNG = np.random.default_rng(0)
A, B, NOISE = RNG.normal(size=(3, 300))
CITY = RNG.choice(["Paris", "Lyon", "Nice"], 300)
Y = 1 + A + (CITY == "Paris") + NOISE
FRAME = pd.DataFrame({"a": A, "b": B})


def codes(result):
    return {finding.code for finding in result.findings}


def figures(result, name):
    return [getattr(term, name) for term in result.coefficients.values()]


def test_ols_agrees_with_statsmodels():
    ours, theirs = sw.ols(FRAME, Y), sm.OLS(Y, sm.add_constant(FRAME)).fit()
    assert list(ours.coefficients) == ["intercept", "a", "b"]
    expected = np.column_stack([theirs.params, theirs.bse, theirs.conf_int(), theirs.pvalues])
    np.testing.assert_allclose(ours.to_frame("coefficients").drop("name"), expected, rtol=1e-8)
    found = (ours.fit.aic, ours.fit.bic, ours.fit.f_statistic, ours["adjusted_r2"].value)
    assert found == pytest.approx((theirs.aic, theirs.bic, theirs.fvalue, theirs.rsquared_adj))
    assert str(ours).startswith("In-sample")
    assert "Standard errors are classical" in str(ours)


def test_ols_refuses_dependent_columns_and_fits_ill_conditioned_ones():
    with pytest.raises(sw.InputError, match="'c' follows exactly from 'intercept', 'a'"):
        sw.ols({"a": A, "b": B, "c": 0.3 * A + 1000}, Y)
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
    assert codes(sw.ols(A, 2 * A + 1)) == {"suspiciously-perfect"}


def test_it_needs_no_extra():
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['sklearn', 'optuna', 'statsmodels']));"
        "from scorewell import *; ols([1, 2, 3, 4], [1, 3, 2, 5])"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


COLUMNS = {"city": CITY, "a": A, "flag": B > 0}


@pytest.mark.parametrize(
    "X",
    [
        COLUMNS,
        {name: values.tolist() for name, values in COLUMNS.items()},
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).astype(object),
        pd.DataFrame(COLUMNS).astype({"city": "category", "flag": "boolean"}),
        pd.DataFrame(COLUMNS).to_numpy(),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).cast({"city": pl.Categorical}),
    ],
)
@pytest.mark.parametrize("intercept", [True, False])
def test_dummies_agree_with_a_formula(X, intercept):
    formula = f"y ~ {int(intercept)} + city + a + flag"
    theirs = smf.ols(formula, pd.DataFrame(COLUMNS).assign(y=Y, flag=1.0 * (B > 0))).fit()
    ours = sw.ols(X, Y, intercept, errors="classical")
    assert figures(ours, "value") == pytest.approx(list(theirs.params))
    assert figures(ours, "std_error") == pytest.approx(list(theirs.bse))
    assert ours.fit.f_statistic == pytest.approx(theirs.fvalue)
    assert ours["adjusted_r2"].value == pytest.approx(theirs.rsquared_adj)


def test_the_reference_is_the_first_declared_level_that_occurs():
    order = ["Metz", "Paris", "Nice", "Lyon"]
    category = pd.Series(pd.Categorical(CITY, order), name="city")
    enum = pl.Series("city", CITY, pl.Enum(order))
    for X in (category, category.to_frame(), {"city": category.array}, enum, enum.to_frame()):
        result = sw.ols(X, Y)
        assert list(result.coefficients) == ["intercept", "city=Nice", "city=Lyon"]
        assert result.fit.references == {"city": "Paris"}
    assert result.coefficients["intercept"].value == pytest.approx(Y[CITY == "Paris"].mean())
    assert len(sw.ols(pd.Categorical(np.arange(300) % 4), Y).coefficients) == 4


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ({"id": [f"r{row}" for row in range(300)]}, {}, "like an id; drop it"),
        ({"a": A.astype(str)}, {}, "numbers as text"),
        ({"city": [None, *CITY[1:]]}, {}, r"1 missing value \(at row 0\)"),
        ({"flag": [None, *(B[1:] > 0).tolist()]}, {}, "1 missing"),
        ({"city": ["Nice"] * 300}, {}, "'Nice' in every row"),
        ({"day": np.arange(300).astype("datetime64[D]")}, {}, "holds times"),
        ({"city": CITY, "town": CITY}, {}, "drop column 'town'"),
        ({"city": CITY, "lyon": CITY == "Lyon"}, {}, "'lyon' follows exactly"),
        ({"city": CITY, "city=Nice": A}, {}, "rename a column"),
        ({"intercept": A}, {}, "rename it"),
        ({"a": A, "none": 0 * A}, {}, "'none' is all zeros"),
        ({"one": 0 * A + 1, "two": 0 * A + 2}, {}, "'two' follows exactly from 'one'"),
        (FRAME, {"errors": "HC1"}, "'classical' or 'robust'"),
        (FRAME, {"errors": "classical", "cluster": CITY}, "leave out"),
        (FRAME, {"cluster": [None, *CITY[1:]]}, "missing in 1 row; fix or drop"),
        (FRAME, {"time": [np.nan, *range(299)]}, "missing"),
        (FRAME, {"cluster": "a"}, "not a name"),
        (FRAME, {"cluster": np.ones(300)}, "the same in every row"),
        (FRAME, {"cluster": CITY[:9]}, "300 rows but cluster has 9"),
    ],
)
def test_refusals(X, options, message):
    with pytest.raises(sw.InputError, match=message):
        sw.ols(X, Y, **options)


@pytest.mark.parametrize("intercept", [True, False])
def test_the_users_own_constant(intercept):
    usual = sw.ols({"a": A, "city": CITY}, Y)
    dummies = {name: name == CITY for name in np.unique(CITY)}
    for X in ({"a": A, "const": np.full(300, 3), "city": CITY}, {"a": A, **dummies}):
        own = sw.ols(X, Y, intercept)
        assert len(own.coefficients) == 4
        assert (own.fit.df_model, own.fit.uncentred_r2, own.verdict) == (3, None, usual.verdict)
        assert own.fit.f_statistic == pytest.approx(usual.fit.f_statistic)
        expected = pytest.approx(max(usual.fit.variance_inflation.values()))
        assert max(own.fit.variance_inflation.values()) == expected
    alone = sw.ols(np.ones(300), Y, intercept)
    assert figures(alone, "value") == pytest.approx([Y.mean()])
    assert "not shown" in alone.verdict


def test_variance_inflation():
    X = FRAME.assign(c=A + 0.1 * NOISE + 50)
    result, matrix = sw.ols(X, Y), sm.add_constant(X).to_numpy()
    expected = {name: variance_inflation_factor(matrix, at) for at, name in enumerate(X, 1)}
    assert result.fit.variance_inflation == pytest.approx(expected)
    (message,) = (each.message for each in result.findings if each.code == "collinear")
    assert ("a (" in message, "b (" in message, "c (" in message) == (True, False, True)


def test_a_category_is_inflated_only_by_other_columns():
    city, size = np.where(np.arange(300) < 2, "Albi", CITY), (CITY == "Nice") + 0.02 * A
    assert "collinear" not in codes(sw.ols({"city": city, "b": B}, Y))
    correlation = pd.get_dummies(CITY, drop_first=True).assign(size=size).corr().to_numpy()
    generalised = np.linalg.det(correlation[:2, :2]) / np.linalg.det(correlation)
    found = sw.ols({"city": CITY, "size": size}, Y).fit.variance_inflation
    assert found == pytest.approx({"city": generalised**0.5, "size": generalised})


@pytest.mark.parametrize("rows", [200, 40_000])
def test_sandwiches_agree_with_statsmodels(rows):
    rng = np.random.default_rng(rows)
    X, cluster = rng.normal(size=(rows, 3)), rng.integers(rows // 5, size=rows)
    y = X[:, 1] + X[:, 0] * rng.normal(size=rows)
    model = sm.OLS(y, sm.add_constant(X))
    for ours, theirs in [
        (sw.ols(X, y), model.fit(cov_type="HC3")),
        (sw.ols(X, y, cluster=cluster), model.fit("qr", "cluster", {"groups": cluster})),
    ]:
        assert figures(ours, "value") == pytest.approx(theirs.params)
        assert figures(ours, "std_error") == pytest.approx(theirs.bse)
        # Ours has a correction for few rows or clusters, which fades.
        assert 1 - 40 / rows < ours.fit.f_statistic / theirs.fvalue < 1
        assert f"Standard errors are {ours.fit.errors}" in str(ours)


@pytest.mark.parametrize(
    "options", [{"errors": "robust"}, {"cluster": np.arange(300) % 7}, {"time": np.arange(300)}]
)
def test_the_f_test_and_the_verdict_use_the_coefficients_errors(options):
    verdicts = set()
    for slope in np.linspace(0, 0.8, 9):
        result = sw.ols(A, slope * A + A * NOISE, **options)
        term = result.coefficients["x0"]
        assert result.fit.f_p_value == pytest.approx(term.p_value)
        assert ("beats" in result.verdict) == (not term.low <= 0 <= term.high)
        verdicts.add("beats" in result.verdict)
    assert verdicts == {True, False}


def test_equal_clusters_give_the_t_interval_of_their_means():
    cluster = np.arange(300) % 5
    term = sw.ols(np.ones(300), Y, cluster=cluster).coefficients["x0"]
    expected = sm.OLS(np.bincount(cluster, Y) / 60, np.ones(5)).fit().conf_int()[0]
    assert (term.low, term.high) == pytest.approx(expected)


def test_what_rests_on_one_cluster_has_no_error(tmp_path):
    shop = pd.Categorical(np.arange(300) % 10)
    result = sw.ols({"a": A, "shop": shop}, Y, cluster=shop)
    assert np.isnan([result.coefficients["shop=1"].low, result.fit.f_p_value]).all()
    assert result.coefficients["a"].low > 0
    assert "beats the mean" in result.verdict
    result.save(tmp_path / "fit.json")
    assert str(sw.load(tmp_path / "fit.json")) == str(result)


def test_a_level_of_one_row_keeps_a_robust_error():
    result = sw.ols({"city": ["Zug", *CITY[1:]]}, Y, errors="robust")
    assert result.coefficients["city=Zug"].std_error == pytest.approx(Y.std(), rel=0.2)


def test_errors_in_time_match_the_spread_between_samples():
    rng, terms = np.random.default_rng(1), []
    for _ in range(100):
        x, y = lfilter([1], [1, -0.8], rng.normal(size=(2, 400)))
        order = rng.permutation(400)
        terms.append(sw.ols(x[order], y[order], time=order).coefficients["x0"])
    assert sum(term.low <= 0 <= term.high for term in terms) >= 88
    spread = np.std([term.value for term in terms])
    assert np.mean([term.std_error for term in terms]) == pytest.approx(spread, rel=0.25)


def test_many_small_levels_are_tested_alike_with_or_without_an_intercept():
    shop = pd.Categorical(np.arange(300) % 50)
    for intercept in (True, False):
        real, none = (sw.ols(shop, y, intercept, errors="robust") for y in (shop.codes + A, 9 + A))
        assert np.isnan(real.fit.f_p_value)
        assert ("beats" in real.verdict, "beats" in none.verdict) == (True, False)


def test_the_verdict_doubts_rows_in_an_undeclared_order():
    assert "cannot be sure" in sw.ols(A, A + NOISE.cumsum()).verdict


@pytest.mark.parametrize(("rows", "columns"), [(1_171, 20), (30_011, 20), (1_203, 60)])
def test_rows_that_fill_no_whole_number_of_blocks_all_count(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    y = X.sum(1) + X[:, 0] * rng.normal(size=rows)
    terms = sw.ols(X, y, errors="robust").coefficients.values()
    expected = sm.OLS(y, sm.add_constant(X)).fit(cov_type="HC3")
    assert [term.value for term in terms] == pytest.approx(expected.params, rel=1e-9)
    assert [term.std_error for term in terms] == pytest.approx(expected.bse, rel=1e-9)
