import json
import os
from pathlib import Path

import pytest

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
