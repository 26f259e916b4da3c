"""What a monitoring run shows its reader."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

import scorewell as sw
from scorewell.report.charts import as_svg
from scorewell.report.outline import first_of, outline, summary
from scorewell.wording import number, percent
from tests.report.gallery import result_of
from tests.report.gallery.monitoring import INCOME, SHOP, START, days, from_day, watch

SCORE = pl.col("score")


def evidence_of(result, words):
    """The point whose title has these words, and the part that it links to."""
    report = outline(result)
    point = next(each for each in report.points if words in each.title)
    return point, report.parts[first_of(point.evidence, report.on_page)]


def lines_of(chart):
    """The values of each line, by its label."""
    legend = chart.draw(Figure().add_subplot())
    return {label: line.get_ydata() for line, label in legend if hasattr(line, "get_ydata")}


def test_a_segments_fall_is_shown_for_that_segment():
    result = result_of("broken_shop")
    point, chart = evidence_of(result, "ROC AUC got worse")
    report = outline(result)
    assert chart.title == report.parts[report.lead].title == f"ROC AUC where shop = {SHOP}"
    week = days(0, 112).filter(from_day(91), ~from_day(98), shop=SHOP)
    latest = roc_auc_score(week["actual"], 1 - week["score"])
    assert lines_of(chart)["measured with labels"][13] == pytest.approx(latest)
    assert report.figures[0][:2] == (f"ROC AUC where shop = {SHOP}", number(latest))
    assert f"to {number(latest)}" in point.message
    assert (point.status, point.message[:17]) == ("Ongoing", "Since 2026-03-02.")
    assert ("Since", "2026-03-02") in [figure[:2] for figure in report.figures]


def test_each_incident_of_a_column_has_its_own_before_and_after():
    age = pl.when(from_day(21)).then(pl.col("age") // 2 + 45).when(from_day(7)).then("age")
    result = watch(days(0, 28).with_columns(age=age))
    _, gone = evidence_of(result, "'age' has faulty values")
    _, older = evidence_of(result, "input 'age' changed")
    assert (gone.after, gone.rows[-1]) == ("2026-01-05", ("missing", 0, 1))
    assert older.after == "2026-01-26"
    top = int(older.rows[0].name.removeprefix("up to "))
    assert older.rows[0].before == pytest.approx((days(-28, 28)["age"] <= top).mean(), abs=1e-5)
    assert older.rows[0].after == 0


def test_a_segments_column_is_shown_for_that_segment():
    doubled = pl.when(shop="north").then(2 * pl.col(INCOME)).otherwise(INCOME).alias(INCOME)
    result = watch(days(0, 21).with_columns(doubled), by="shop")
    _, shares = evidence_of(result, "changed where shop = north")
    assert shares.rows[-1].after > 0.5
    assert min(lines_of(outline(result).parts["drift"])[f"{INCOME} where shop = north"]) > 0.4


def test_a_pile_up_has_the_same_figures_in_its_message_and_its_bars():
    income = pl.when(pl.col("age") > 50).then(3_300_000).otherwise(INCOME).alias(INCOME)
    point, shares = evidence_of(watch(days(0, 7).with_columns(income)), INCOME)
    pile = max(shares.rows, key=lambda row: row.after)
    assert re.fullmatch(r"3,\d{3},\d{3} to 3,\d{3},\d{3}", pile.name)
    figures = f"went from {percent(pile.before)} to {percent(pile.after)}"
    assert f"between {pile.name.replace(' to ', ' and ')} {figures}" in point.message


def test_a_band_that_holds_every_row_shows_all_of_them():
    rng = np.random.default_rng(0)
    for rows in range(301, 311):
        reference = {"score": rng.random(3000), "x": rng.random(3000)}
        logs = {"score": rng.random(rows), "x": rng.random(rows) / 8}
        _, shares = evidence_of(sw.monitor(reference, logs, y_score="score"), "'x'")
        assert percent(sum(row.after for row in shares.rows)) == "100%"


def test_the_category_that_an_alert_names_is_among_the_bars():
    point, shares = evidence_of(result_of("one_window"), "'town'")
    named = next(row for row in shares.rows if repr(row.name) in point.message)
    assert f"from {percent(named.before)} to {percent(named.after)}" in point.message
    assert sum(row.after for row in shares.rows) == pytest.approx(1, abs=1e-4)


def test_the_drift_chart_has_a_column_that_moved_only_in_the_last_window():
    rng = np.random.default_rng(0)

    def rows(count):
        return {"score": rng.random(count)} | {f"x{i}": rng.normal(size=count) for i in range(20)}

    logs = rows(5000)
    for place in range(15):
        logs[f"x{place}"][:4000] += 2
    logs["x19"][-500:] += 1
    result = sw.monitor(rows(3000), logs, y_score="score", every=500)
    assert "Moved most: 'x19'." in result.verdict
    assert next(iter(lines_of(outline(result).parts["drift"]))) == "x19"


def test_hundreds_of_incidents_fold_away_and_the_verdicts_columns_lead():
    result = result_of("many_incidents")
    report = outline(result)
    *shown, rest = report.points
    assert {point.status for point in shown} == {"Ongoing"}
    assert rest.title == f"{len(result.incidents) - len(shown)} other incidents"
    assert set(re.findall("'(.*?)'", result.verdict)) < set(lines_of(report.parts[report.lead]))
    listed = {row[0] for row in report.parts["columns"].rows if row[1] == "ongoing"}
    assert listed == {each.subject for each in result.incidents if each.ongoing}


def test_outcomes_are_drawn_against_what_was_expected():
    logs = days(0, 14).with_columns(actual=pl.col("actual") & (pl.col("age") > 40))
    point, chart = evidence_of(watch(logs), "Outcomes parted")
    observed, expected = (line[-1] for line in lines_of(chart).values())
    assert observed == pytest.approx(logs.filter(from_day(7))["actual"].mean())
    assert f"came in {percent(observed)} of rows" in point.message
    assert f"to expect {percent(expected)}" in point.message


def test_lost_and_undated_rows_are_drawn():
    logs = days(0, 21).with_columns(day=pl.when(~from_day(14) | (pl.col("age") > 80)).then("day"))
    result = watch(logs)
    point, chart = evidence_of(result, "Rows are missing")
    assert f"{lines_of(chart)['usual rows'][-1]:,.0f} are usual" in point.message
    point, chart = evidence_of(result, "'day' has faulty values")
    assert f"({percent(lines_of(chart)['day (faulty rows)'][-1])})" in point.message


def test_the_findings_have_their_evidence():
    point, chart = evidence_of(result_of("broken_shop"), "no longer mean")
    assert f"at {number(lines_of(chart)['estimated without labels'][13])}," in point.message
    reviewed = watch(days(0, 14).with_columns(actual=pl.when(SCORE > 0.7).then("actual")))
    _, shares = evidence_of(reviewed, "not typical")
    assert "2026-01-12" in shares.before
    assert shares.rows[0].after == 0 < shares.rows[0].before


@pytest.mark.parametrize(
    ("options", "since", "axis"),
    [
        ({"time": "day"}, "2026-01-19", "Jan|2026-01"),
        ({"every": 1400}, "row 2,800", "First row"),
        ({"time": "batch"}, "batch = 14", ">batch<"),
    ],
)
def test_windows_go_by_dates_rows_or_values(options, since, axis, tmp_path):
    batch = (pl.col("day") - START).dt.total_days().alias("batch")
    logs = days(0, 28).with_columns(
        batch, score=pl.when(from_day(14)).then(1 - SCORE).otherwise(SCORE)
    )
    result = sw.monitor(days(-28, 28).with_columns(batch), logs, features="age", **options)
    assert result.verdict.startswith(f"Performance fell since {since};")
    assert re.search(axis, as_svg("", outline(result).parts["roc_auc"])[0])
    result.save(tmp_path / "report.md")
    assert not re.search(r"[Ww]indow \d", str(result) + (tmp_path / "report.md").read_text())
    assert f"**Ongoing: ROC AUC got worse.** Since {since}." in (tmp_path / "report.md").read_text()


def test_a_plain_fall_that_raises_no_alert_is_not_put_down_to_few_labels():
    week = ((pl.col("day") - START).dt.total_days() // 7).alias("week")
    reference, logs = (rows.with_columns(week) for rows in (days(-28, 28), days(0, 7)))
    flipped = pl.when(pl.int_range(pl.len()) % 4 == 0).then(1 - SCORE).otherwise(SCORE)
    result = sw.monitor(reference, logs.with_columns(score=flipped), time="week", features="age")
    assert result.alerts == []  # Four weeks say little of how weeks vary.
    assert "ROC AUC is worse in the window of week = 0" in result.verdict


def test_the_terminal_shows_the_metric_that_fell_and_the_last_labelled_window():
    logs = days(0, 40).with_columns(score=SCORE**6, actual=pl.when(~from_day(32)).then("actual"))
    *_, table = summary(watch(logs, every="1d"))
    assert table.header[3:] == ["ROC AUC", "balanced accuracy", "estimated ROC AUC"]
    assert "estimated without labels" in table.caption
    assert [row[0] for row in table.rows if row[3]] == ["reference", "2026-02-05"]


def test_a_healthy_run_has_no_points_and_leads_with_its_metric():
    report = outline(result_of("healthy_logs"))
    assert (report.points, report.lead) == ([], "roc_auc")
    assert report.figures[0].remarks[-1] == "2026-03-23"  # The last finished one.


def test_the_evidence_is_saved_and_an_old_result_draws_without_it(tmp_path):
    result = result_of("broken_shop")
    result.save(tmp_path / "result.json")
    loaded = sw.load(tmp_path / "result.json")
    assert (loaded.histories, loaded.distributions) == (result.histories, result.distributions)
    old = sw.load(Path(__file__).parents[1] / "formats" / "1_monitoring.json")
    _, ranges = evidence_of(old, "ROC AUC got worse")
    assert [row.estimate.value for row in ranges.rows] == [0.75, 0, 0.75]


@pytest.mark.parametrize("kind", ["roc_auc", "drift", "rows", "column"])
def test_plot_draws_each_kind(kind):
    axes = Figure().add_subplot()
    result_of("broken_shop").plot(kind, axes)
    assert axes.has_data()
