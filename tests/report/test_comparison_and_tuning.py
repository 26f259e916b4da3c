import numpy as np
import pytest

import scorewell as sw
from scorewell.report.outline import first_of, heading, outline
from scorewell.report.parts import cell
from tests.report.gallery import result_of


def test_the_first_chart_tells_tied_models_from_beaten_ones_by_their_whole_names():
    result = result_of("tie")
    report = outline(result)
    rows = report.parts[report.lead].rows
    assert [row.name for row in rows] == list(result.models)
    assert [(row.remark, row.tone) for row in rows] == [
        *[("tied for best", "plain")] * 3,
        ("beaten", "muted"),
    ]
    table = report.parts["standings"].rows
    assert [cell(row.estimate) for row in rows[1:]] == [row[3] for row in table[1:]]
    for figure in report.figures[:2]:
        assert figure.value in result.verdict


@pytest.mark.parametrize("metric", ["rmse", "bias"])
@pytest.mark.parametrize("spread", [0, 0.01, 0.5])
def test_every_tie_comes_with_advice(metric, spread):
    rng = np.random.default_rng(1)
    actual, errors = rng.normal(size=(2, 50))
    models = {"a": actual + errors, "b": actual + errors + rng.normal(0, spread, 50)}
    result = sw.compare(actual, models, metric=metric)
    assert result.winner is None
    assert "cost or simplicity" in result.verdict or "simplest or cheapest" in result.verdict


def test_a_finding_about_one_model_links_to_that_models_own_chart():
    result = result_of("tie")
    report = outline(result)
    (point,) = report.points
    evidence = report.parts[first_of(point.evidence, report.on_page)]
    assert point.code == "miscalibrated"
    assert evidence.title.startswith(f"{next(iter(result.models))}: Calibration")


def test_tuning_names_the_model_and_shows_its_settings_before_and_after():
    result = result_of("tuned")
    assert heading(result) == "Model tuning: DecisionTreeClassifier"
    report = outline(result)
    assert report.first_screen == ["gain", "settings"]
    assert cell(report.parts["gain"].rows[0].estimate) in result.verdict
    before = {name: own for name, _, own in report.parts["settings"].rows}
    assert before.keys() == result.params.keys()
    assert before["decisiontreeclassifier__min_samples_leaf"] == "1"


def test_when_its_own_settings_win_they_are_shown(tmp_path):
    result = result_of("own settings")
    result.save(tmp_path / "tuning.json")
    for each in (result, sw.load(tmp_path / "tuning.json")):
        assert each.params == {}
        settings = outline(each).parts["settings"].rows
        assert settings == [["fit_intercept", "True"], ["positive", "False"]]
        assert "LinearRegression" in str(each)


def test_an_own_setting_of_none_survives_saving(tmp_path):
    result_of("tuned").save(tmp_path / "tuning.json")
    loaded = sw.load(tmp_path / "tuning.json").own_params
    assert loaded == result_of("tuned").own_params
    assert None in loaded.values()


def test_the_verdict_says_whom_a_champions_gate_stops():
    rng = np.random.default_rng(0)
    actual = rng.normal(size=500)
    spreads = {"old": 0.5, "better": 0.2, "worse": 1.0}
    models = {name: actual + rng.normal(0, spread, 500) for name, spread in spreads.items()}
    assert sw.compare(actual, models, champion="old").verdict.endswith("'old' stops 'worse'.")
    del models["worse"]
    assert sw.compare(actual, models, champion="old").verdict.endswith("lets 'better' through.")
