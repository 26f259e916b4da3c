"""Models are compared within each group, too."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import scorewell as sw

rng = np.random.default_rng(0)
TRUTH = rng.integers(2, size=6000)
LANGUAGE = np.where(np.arange(6000) < 600, "de", "en")
RIGHT = {"old": 0.8, "new": np.where(LANGUAGE == "de", 0.6, 0.9)}
MODELS = {name: TRUTH ^ (rng.random(6000) > share) for name, share in RIGHT.items()}


def compared(**options):
    return sw.compare(TRUTH, MODELS, by={"language": LANGUAGE}, **options)


def regressions(result):
    return [finding for finding in result.findings if finding.code == "group-regression"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sample_weight": rng.uniform(1, 3, 6000)},
        {"cluster": np.arange(6000) % 97},
        {"time": np.arange(6000) % 50},
    ],
)
def test_a_challenger_that_is_worse_in_a_group_fails(options):
    result = compared(champion="old", **options)
    (finding,) = regressions(result)
    assert (result.winner, result.passed, finding.severity) == ("new", False, "problem")
    assert "It is also clearly worse than 'old' where language is 'de'." in result.verdict
    assert str(result.group_differences[0]) in finding.message


def test_the_margin_holds_in_groups_too():
    least_loss = -compared(champion="old").group_differences[0].high
    assert not compared(margin=least_loss - 0.001).passed
    allowed = compared(margin=least_loss + 0.001)
    assert allowed.passed
    assert not regressions(allowed)


def test_with_no_champion_it_is_a_warning_that_survives_saving(tmp_path):
    result = compared()
    result.save(tmp_path / "saved.json")
    loaded = sw.load(tmp_path / "saved.json")
    assert ([each.severity for each in regressions(loaded)], loaded.passed) == (["warning"], True)
    assert loaded.to_frame("groups").equals(result.to_frame("groups"))
    assert loaded.to_frame("slices").filter(model="old", metric="recall").height == 2
    assert "\nde " in repr(loaded)


def test_a_champion_that_wins_has_its_own_weak_group_named():
    result = compared(champion="new")
    assert (
        "'old' is clearly worse than 'new' where language is 'en'" in regressions(result)[0].message
    )
    assert [each.severity for each in regressions(result)] == ["problem", "warning"]
    assert "It is also clearly worse than 'old' where language is 'de'." in result.verdict
    assert len(result.group_differences) == 2


def test_a_group_agrees_with_a_comparison_of_its_rows():
    ours = compared(confidence=0.9).group_differences[0]
    alone = sw.compare(TRUTH[:600], {name: pred[:600] for name, pred in MODELS.items()})
    theirs = alone.difference("new", "old")
    assert ours.value == pytest.approx(theirs.value)
    assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high), abs=0.005)


def test_many_groups_do_not_fail_an_equal_model():
    def fails(seed):
        rng = np.random.default_rng(seed)
        models = {name: TRUTH ^ (rng.random(6000) > 0.8) for name in "ab"}
        group = rng.integers(50, size=6000)
        return regressions(sw.compare(TRUTH, models, by=group, champion="a", metrics=["accuracy"]))

    assert sum(bool(fails(seed)) for seed in range(20)) <= 2


def test_bias_is_compared_by_its_size_in_each_group():
    amount, de = rng.normal(size=6000), LANGUAGE == "de"
    shifts = {"old": 0.3, "new": np.where(de, -1, 0.1)}
    models = {name: amount + shift + rng.normal(size=6000) for name, shift in shifts.items()}
    result = sw.compare(amount, models, by=LANGUAGE, metric="bias", champion="old")
    assert [gap.value for gap in result.group_differences] == pytest.approx([0.7, -0.2], abs=0.15)
    assert len(regressions(result)) == 1


def test_after_cross_validation():
    x = np.column_stack([rng.normal(size=6000), LANGUAGE == "de"])
    y = np.where(LANGUAGE == "de", x[:, 0], 3 * x[:, 0]) + rng.normal(size=6000)
    models = {"line": LinearRegression(), "stump": DecisionTreeRegressor(max_depth=1)}
    result = sw.cross_validate(models, x, y, by={"language": LANGUAGE}, n_jobs=1)
    assert [gap.group for gap in result.group_differences] == ["de", "en"]
    assert result.group_differences[1].high < 0


def test_a_winner_that_is_fit_to_use_still_has_its_worse_group_named():
    chance = np.random.default_rng(1).random((2, 6000))
    models = {"old": chance[0] > 0.85, "new": chance[1] > np.where(LANGUAGE == "de", 0.75, 0.95)}
    labels = {name: TRUTH ^ wrong for name, wrong in models.items()}
    verdict = sw.compare(TRUTH, labels, by={"language": LANGUAGE}).verdict
    assert verdict.endswith("But it is clearly worse than 'old' where language is 'de'.")
