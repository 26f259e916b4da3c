import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

import scorewell as sw
from tests.problems import TASKS, problem

FORMATS = Path(__file__).parents[1] / "formats"
SAMPLES = sorted(set(FORMATS.glob("*.json")) - set(FORMATS.glob("*_profile.json")))


@pytest.mark.parametrize("task", TASKS)
def test_round_trip(task, tmp_path):
    result = sw.evaluate(**problem(task, 50, 0, weighted=True))
    result.save(tmp_path / "result.json")
    assert sw.load(tmp_path / "result.json") == result


def test_undefined_values_are_null_in_json(tmp_path):
    sw.evaluate([True, False], [False, False]).save(path := tmp_path / "result.json")
    saved = json.loads(path.read_text(), parse_constant=pytest.fail)
    assert (saved["format"], saved["kind"], saved["positive"]) == (1, "evaluation", True)
    assert saved["metrics"]["precision"]["value"] is None
    assert "undefined" in str(sw.load(path)["precision"])


def contains(whole, part):
    if isinstance(part, dict):
        return all(contains(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part))
    return whole == part


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_released_formats_open_whole(path):
    result = sw.load(path)
    assert contains(result.to_dict(), json.loads(path.read_text()))
    assert result.verdict[:30] in str(result)


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
@pytest.mark.parametrize("suffix", [".html", ".md"])
def test_released_formats_render(path, suffix, tmp_path):
    sw.load(path).save(page := tmp_path / f"report{suffix}")
    assert "How this was made" in page.read_text()


def test_a_tuning_from_the_first_release_says_how_it_was_scored():
    result = sw.load(SAMPLES[0].with_name("1_tuning.json"))
    assert result.scored_by == "nested cross-validation"
    assert "scored by nested cross-validation." in str(result)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format": 3, "kind": "evaluation"}', "upgrade"),
        ('{"format": 1, "kind": "evaluation"}', "damaged"),
        ('{"format": 1, "kin', "damaged"),
        ("[1, 2]", "not a saved result"),
    ],
)
def test_bad_saved_results_are_refused(content, cause, tmp_path):
    (path := tmp_path / "result.json").write_text(content)
    with pytest.raises(sw.InputError, match=cause):
        sw.load(path)


def test_an_input_is_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.json").write_text(content := '{"y": 1, "p": 0.7}\n{"y": 0, "p": 0.2}\n')
    Path("link.json").symlink_to("rows.json")
    result = sw.evaluate(data="rows.json")
    monkeypatch.chdir("/")
    for name in ("rows.json", "link.json"):
        with pytest.raises(sw.InputError, match="is an input"):
            result.save(tmp_path / name)
    assert (tmp_path / "rows.json").read_text() == content


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "result.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(sw.InputError, match="No space"):
        sw.evaluate([0, 1], [0, 1]).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_large_confusion_matrix_is_saved_as_its_filled_cells(tmp_path):
    truth = np.arange(900) % 300
    pred = np.roll(truth, 1) * (np.arange(900) % 2)
    result = sw.evaluate(truth, pred, task="multiclass", metrics=["accuracy"])
    assert result.confusion.matrix == confusion_matrix(truth, pred).tolist()
    saved = result.to_dict()
    assert (saved["format"], "matrix" in saved["confusion"]) == (2, False)
    first_format = {"labels": list(range(300)), "matrix": result.confusion.matrix}
    for content in (saved, saved | {"format": 1, "confusion": first_format}):
        (path := tmp_path / "result.json").write_text(json.dumps(content))
        assert sw.load(path) == result
    saved["confusion"]["cells"]["actual"][0] = 300
    path.write_text(json.dumps(saved))
    with pytest.raises(sw.InputError, match="damaged"):
        sw.load(path)


def test_members_that_are_made_on_demand_behave_as_lists():
    truth = np.arange(600) % 30
    result = sw.evaluate(truth, y_score=np.random.default_rng(0).dirichlet(np.ones(30), 600))
    assert pickle.loads(pickle.dumps(result)) == result
    for member in (result.per_class, result.curves):
        assert [each.label for each in member[:2] + member[-1:]] == [0, 1, 29]
