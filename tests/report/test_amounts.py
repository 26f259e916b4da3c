"""That each finding about amounts, groups or time links to a part in which it can be seen."""

import re

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import scorewell as sw
from scorewell.report.charts import as_svg
from scorewell.report.outline import first_of, outline
from scorewell.report.parts import Chart, written
from scorewell.wording import number, significant
from tests.report.gallery import result_of
from tests.report.gallery.amounts import LONG


def evidence(result, code):
    """The name of the part that a finding or requirement links to, the part, and the message."""
    report = outline(result)
    point = next(point for point in report.points if code in (point.code, point.title))
    name = first_of(point.evidence, report.on_page)
    return name, report.parts[name], point.message


def names(ranges):
    return [row.name for row in ranges.rows]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("code", ["nonlinear", "biased", "heteroscedastic"])
def test_a_pattern_is_drawn_along_its_feature_with_the_figures_of_its_sentence(code, rng):
    age, predicted, noise = rng.uniform(-1, 1, 2000), rng.normal(0, 9, 2000), rng.normal(size=2000)
    errors = {
        "nonlinear": noise + 3 * age**2 - 1,
        "biased": noise + age,
        "heteroscedastic": noise * (1.2 + age),
    }[code]
    result = sw.evaluate(predicted + errors, predicted, features={"age": age})
    name, _, message = evidence(result, code)
    assert name.endswith(":age")
    line = result.plot(name, ax=Figure().add_subplot()).axes[0].lines[-1].get_ydata()
    assert f"{number(min(line))} where" in message
    assert f"{number(max(line))} where" in message
    edge = float(result.trends[0].parts[0].removeprefix("age <= "))
    first = errors[age <= edge]
    assert line[0] == pytest.approx((abs(first) if code == "heteroscedastic" else first).mean())


def test_a_bias_by_category_and_one_in_total_have_their_own_pictures(rng):
    shop, predicted = rng.choice(["a", "b", "c"], 900), rng.normal(100, 9, 900)
    actual = predicted + 10 * (shop == "b") + rng.normal(size=900)
    report = outline(sw.evaluate(actual, predicted, features={"shop": shop}))
    links = [
        first_of(each.evidence, report.on_page) for each in report.points if each.code == "biased"
    ]
    assert links == ["total", "residuals:shop"]
    assert report.parts["total"].rows[0].estimate.value == pytest.approx(
        actual.sum() / predicted.sum()
    )
    assert [row.name for row in report.parts[links[1]].rows if row.remark == "highest"] == [
        "shop = b"
    ]


def test_a_targets_findings_link_to_its_own_charts():
    result = result_of("targets")
    assert evidence(result, "nonlinear")[0] == "residuals:gauge: age"
    assert evidence(result, "biased")[0] == f"total:{LONG}"


def test_hours_stand_in_order_and_the_bad_one_is_marked():
    result = result_of("prices")
    parts, hours = outline(result).parts, list(map(str, range(24)))
    assert names(parts["slices:hour"]) == [row[0] for row in parts["groups:hour"].rows] == hours
    for ranges in (parts["slices:hour"], parts["slices:hour"].brief):
        assert [row.name for row in ranges.rows if row.tone == "bad"] == ["3"]
    _, bar, _ = evidence(result, "mae<2000000 in every group")
    assert [row.name for row in bar.rows if row.tone == "bad"] == ["hour = 3"]
    assert (bar.guide, len(outline(result).brief_lead.rows)) == (2e6, 12)


@pytest.mark.parametrize(
    "ordered",
    [
        ["Mon", "Tues", "Fri", "Sun"],
        ["January", "April", "December"],
        ["-10", "-2", "0.5", "3", "1000"],
        ["<18", "18-24", "25-100", "101+"],
        ["week 2", "week 10"],
        ["2025-12-31", "2026-01-02", "2026-01-10"],
    ],
)
def test_groups_with_an_order_stand_in_it_from_arrays_and_files(ordered, rng, tmp_path):
    rows = {"actual": rng.normal(size=120), "predicted": rng.normal(size=120)}
    group = np.resize(ordered[::-1], 120)
    pl.DataFrame({**rows, "group": group}).write_csv(path := tmp_path / "rows.csv")
    assert names(outline(sw.evaluate(data=path, by="group")).parts["slices:group"]) == ordered
    result = sw.evaluate(*rows.values(), by={"group": group})
    assert names(outline(result).parts["slices:group"]) == ordered


def test_bands_keep_their_order(rng):
    result = sw.evaluate(*rng.normal(size=(2, 500)), by={"x": rng.normal(0, 2e4, 500)})
    assert names(outline(result).parts["slices:x"]) == [group.value for group in result.slices]


def test_the_worst_group_stays_however_small_but_noise_does_not_crowd_out_real_ones(rng):
    sizes = {f"large {i}": 300 for i in range(30)} | {f"tiny {i}": 1 for i in range(30)}
    group = np.repeat([*sizes, "real", "worst"], [*sizes.values(), 100, 3])
    errors = rng.normal(size=len(group)) * np.where(group == "real", 1.6, 1)
    errors[np.char.startswith(group, "tiny")], errors[group == "worst"] = 2.5, [4, -4, 4]
    predicted = rng.normal(0, 9, len(group))
    result = sw.evaluate(predicted + errors, predicted, by={"shop": group})
    shown = names(outline(result).parts["slices:shop"].brief)
    assert {"real", "worst"} <= set(shown)
    assert not any(name.startswith("tiny") for name in shown)
    assert re.search(r"^worst +3 ", repr(result), re.MULTILINE)


def test_a_weak_slice_leads_with_the_figures_of_its_sentence():
    from scorewell.cli.demo import DATA

    result = sw.evaluate(data=DATA, features=["weather", "airport"])
    name, picture, message = evidence(result, "weak-slice")
    assert outline(result).lead == name == "weak_slice:weather = bad"
    for row in picture.rows:
        assert " ".join(written(row.estimate, picture.write)).strip() in message
    assert "error_in_time" in outline(result).parts


@pytest.mark.parametrize("start", [np.datetime64("2026-01-01"), 2000])
def test_a_forecast_leads_with_its_values_along_time(start, rng):
    actual = rng.normal(size=100).cumsum()
    predicted, time = actual + rng.normal(0, 0.1, 100), start + np.arange(100)
    mixed = rng.permutation(100)
    result = sw.evaluate(actual[mixed], predicted[mixed], time=time[mixed])
    assert outline(result).lead == "time"
    baseline, *lines = result.plot(ax=Figure().add_subplot()).axes[0].lines
    assert (baseline.get_xdata() == time).all()
    assert baseline.get_ydata()[1:] == pytest.approx(actual[:-1])
    assert np.array([line.get_ydata() for line in lines]) == pytest.approx(
        np.array([predicted, actual])
    )
    assert (
        evidence(sw.evaluate(actual, actual / 3, time=time), "no-better-than-baseline")[0] == "time"
    )


def test_many_times_and_series_become_weighted_means_and_a_close_up(rng):
    actual, weight = rng.normal(size=(300, 4)).cumsum(0), rng.uniform(1, 2, (300, 4))
    time, series = np.indices(actual.shape).reshape(2, -1)
    result = sw.evaluate(
        actual.ravel(), actual.ravel() / 3, time=time, series=series, sample_weight=weight.ravel()
    )
    whole, means = result.timeline, np.average(actual, 1, weight)
    weakest = int(whole.panel.weakest[0].name)
    assert whole.panel.latest.tracks["actual"] == pytest.approx(actual[-75:, weakest])
    unnamed = sw.evaluate(
        actual.ravel(), actual.ravel() / 3, time=time, sample_weight=weight.ravel()
    )
    assert unnamed.timeline.latest.tracks["actual"] == pytest.approx(means[-75:])
    assert whole.tracks["actual"][0] == pytest.approx(np.average(actual[:4], None, weight[:4]))
    assert evidence(unnamed, "autocorrelated")[0] == "latest"
    assert "time_errors" in outline(result).on_page
    assert evidence(result, "no-better-than-baseline")[0] == "series"


def test_quantiles_in_time_are_a_band():
    result = result_of("quantiles")
    _, legend = as_svg("", outline(result).parts["latest"])
    assert {key.label: key.shape for key in legend}["90% ranges"] == "area"
    assert evidence(result, "miscovered")[0] == "coverage"
    assert result.verdict[0].isupper()


def test_crossed_quantiles_are_counted_in_their_table(rng):
    predicted = np.tile([-1.3, 1.3], (500, 1))
    predicted[:50] *= -1
    result = sw.evaluate(rng.normal(size=500), predicted, quantiles=[0.1, 0.9])
    assert evidence(result, "crossed-quantiles")[1].rows[0][-1] == "10%"


def test_ordered_rows_show_runs_beyond_chance(rng):
    predicted = rng.normal(0, 9, 2000)
    actual = predicted + rng.normal(size=2000)
    assert sw.evaluate(actual, predicted).runs is None
    result = sw.evaluate(actual + rng.normal(size=50).repeat(40), predicted)
    assert evidence(result, "ordered-rows")[0] == "runs"
    assert np.mean(np.abs(result.runs.deviations) > 2) > 0.3


@pytest.mark.parametrize(
    ("low", "high"), [(0, 9e6), (-1e-7, 4e-7), (1e6 + 0.1, 1e6 + 0.5), (2.5e12, 2.50001e12)]
)
def test_tick_labels_are_short_and_tell_the_values_apart(low, high):
    def draw(axes):
        axes.plot([low, high], [low, high])

    labels = re.findall(r">([^<(]+)</text>", as_svg("", Chart("", "", draw))[0])
    assert 2 * len(set(labels)) >= len(labels) >= 6
    assert max(map(len, labels)) <= 8


def test_far_and_skewed_amounts_leave_the_scatter_readable_and_small(rng):
    predicted = rng.normal(size=800)
    actual = predicted + np.append(1e6, rng.normal(size=799))
    result = sw.evaluate(actual, predicted)
    assert result.plot("predicted", ax=Figure().add_subplot()).axes[0].get_ylim()[1] < 10
    assert len(as_svg("", outline(result).parts["predicted"])[0]) < 20_000
    claims = sw.evaluate(np.exp(2 * predicted + rng.normal(size=800)), np.exp(2 * predicted))
    assert claims.plot("predicted", ax=Figure().add_subplot()).axes[0].get_yscale() == "log"


def test_least_squares_leads_with_the_terms_that_matter(rng):
    X = {
        "small": rng.normal(0, 1e-3, 300),
        "large": rng.normal(5, 1e3, 300),
        "noise": rng.random(300),
    }
    result = sw.ols(X, 1000 * X["small"] + 0.004 * X["large"] + rng.normal(size=300))
    report = outline(result)
    assert (report.lead, names(report.parts["terms"])) == ("terms", ["large", "small", "noise"])
    effect = result.coefficients["large"].value * X["large"].std(ddof=1)
    assert report.parts["terms"].rows[0].estimate.value == pytest.approx(effect)
    assert evidence(result_of("least squares"), "collinear")[0] == "inflation"


def test_a_column_of_coefficients_has_one_style():
    assert significant([4060, 56988.94, 1.234567e-6], 6) == [
        "4,060.00",
        "56,988.9",
        "0.00000123457",
    ]
    assert significant([4060, 2e-16], 3) == ["4.06e+03", "2.00e-16"]


def test_validating_leads_with_importances_and_overfitting_shows_both_sides(rng):
    X = rng.normal(size=(300, 2))
    y = X[:, 0] + rng.normal(size=300)
    model = LinearRegression().fit(X, y)
    assert outline(sw.validate(model, X, y)).lead == "importances"
    _, picture, message = evidence(sw.cross_validate(DecisionTreeRegressor(), X, y), "overfit")
    for row in picture.rows:
        assert f"{number(row.estimate.value)} on {row.name.split()[0]}" in message


def test_a_sample_of_many_series_has_no_close_up_and_is_the_same_in_batches(rng, tmp_path):
    time, series = np.indices((300, 700)).reshape(2, -1)
    actual = series + rng.normal(size=len(time))
    rows = pl.DataFrame({"actual": actual, "predicted": series + 0.1, "t": time, "series": series})
    rows.write_parquet(path := tmp_path / "rows.parquet")
    whole = sw.evaluate(data=rows, time="t").timeline
    assert (whole.rows, whole.times, whole.latest) == (200_000, 300, None)
    batched = sw.evaluate(data=path, time="t", memory="10MB").timeline
    for name, track in whole.tracks.items():  # The baseline's own sums are rounded differently.
        assert batched.tracks[name] == pytest.approx(track, rel=1e-12)
