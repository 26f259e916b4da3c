import datetime
import json
from dataclasses import replace

import numpy as np
import pytest
from markdown_it import MarkdownIt
from sklearn.linear_model import LogisticRegression

import scorewell as sw
from tests.problems import problem

TOML = """\
name = "Churn 2"
predicts = "Who leaves within 90 days"
owner = "Retention team"
limits = ["Not for business accounts", "Not tested abroad"]
approved = 2026-03-01
[training]
rows = 12000
"""
HOSTILE = "<img src=x onerror=alert(1)> | **a** [b](c)"


@pytest.fixture(scope="module")
def arguments():
    return problem("binary", 400, 0)


def saved(result, path):
    result.save(path)
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("suffix", [".md", ".html"])
def test_a_card_has_all_that_a_reviewer_signs(arguments, tmp_path, suffix):
    (tmp_path / "card.toml").write_text(TOML)
    result = sw.evaluate(**arguments, by={"half": np.arange(400) % 2}, card=tmp_path / "card.toml")
    text = saved(result, tmp_path / f"card{suffix}")
    stated = ("Who leaves within 90 days", "Not tested abroad", "2026-03-01", "training.rows")
    sections = ("Model card: Churn 2", "Metrics", "Calibration", "By half", "Limits", "Sign-off")
    assert [part for part in (*stated, *sections, result.date) if part not in text] == []
    assert text.count("(not stated)") == 2
    result.save(tmp_path / "result.json")
    assert saved(sw.load(tmp_path / "result.json"), tmp_path / f"again{suffix}") == text


def test_the_date_is_a_day_that_is_kept_but_not_compared(arguments, tmp_path):
    before = datetime.date.today()
    result = sw.evaluate(**arguments)
    assert before <= datetime.date.fromisoformat(result.date) <= datetime.date.today()
    replace(result, date="2020-02-03").save(tmp_path / "old.json")
    assert sw.load(tmp_path / "old.json") == result
    assert "2020-02-03" in saved(sw.load(tmp_path / "old.json"), tmp_path / "old.md")


def test_statements_stay_text(arguments, tmp_path):
    card = {"owner": HOSTILE, HOSTILE: "# one\n\n- two", "limits": [HOSTILE]}
    result = sw.evaluate(**arguments, name=HOSTILE, card=card)
    tokens = MarkdownIt().enable("table").parse(saved(result, tmp_path / "card.md"))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {"text", "strong_open", "strong_close"}
    assert {f"Model card: {HOSTILE}", HOSTILE, "# one - two"} <= {each.content for each in inline}
    assert "<img" not in saved(result, tmp_path / "card.html")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"card": "absent.toml"}, "cannot read"),
        ({"card": __file__}, "not TOML"),
        ({"card": 3}, "mapping"),
        ({"name": 3}, "takes text"),
    ],
)
def test_bad_cards_are_refused(arguments, options, cause):
    with pytest.raises(sw.InputError, match=cause):
        sw.evaluate(**arguments, **options)


def test_every_verb_keeps_the_name(arguments, tmp_path):
    truth, score = arguments["y_true"], arguments["y_score"]
    features, model = score[:, None], LogisticRegression()
    evaluator = sw.Evaluator(name="churn")
    evaluator.update(truth, y_score=score)
    validated = sw.validate(
        model.fit(features, truth), features, truth, name="churn", card={"a": 1}
    )
    compared = sw.compare(truth, y_score={"a": score, "b": score**2}, name="churn")
    fitted = {"name": "churn", "n_jobs": 1, "cv": 2}
    for result in (
        evaluator.result(),
        validated,
        compared,
        sw.cross_validate(model, features, truth, **fitted),
        sw.tune(model, features, truth, trials=1, estimate=False, **fitted),
    ):
        assert result.name == result.to_dict()["name"] == "churn"
        assert "churn" in saved(result, tmp_path / "result.md").splitlines()[0]
    assert (validated.card, compared.models["a"].name) == ({"a": "1"}, "a")
    assert "<title>Model comparison: churn · " in saved(compared, tmp_path / "page.html")


def test_name_and_card_on_the_command_line(cli, tmp_path):
    (rows := tmp_path / "rows.csv").write_text("truth,score\n0,0.1\n0,0.4\n1,0.35\n1,0.8\n")
    (card := tmp_path / "card.toml").write_text(TOML)
    result = json.loads(cli("evaluate", rows, "--name", "Mine", "--card", card, "--json")[1])
    assert (result["name"], result["card"]["owner"]) == ("Mine", "Retention team")


def test_a_comparison_is_short_enough_for_a_pull_request(arguments, tmp_path):
    scores = {"old": arguments["y_score"], "new": arguments["y_score"][::-1]}
    result = sw.compare(arguments["y_true"], y_score=scores, champion="old")
    text = saved(result, tmp_path / "summary.md")
    assert len(text.splitlines()) <= 20
    assert all(part in text for part in ("'old' wins", "Not met", "| new | beaten |"))
