import json
import subprocess
import sys

import pytest

import scorewell as sw

ROWS = "truth,score\n0,0.1\n0,0.4\n1,0.35\n1,0.8\n"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "rows.csv").write_text(ROWS)
    return tmp_path / "rows.csv"


def test_summary_opens_with_the_verdict_and_fits_a_screen(cli, path):
    status, out, _ = cli("evaluate", path)
    assert status == 0
    assert out.startswith("The data cannot tell")
    assert "--truth 'truth'" in out
    assert "\x1b" not in out
    assert len(out.splitlines()) <= 40


def test_json_is_alone_on_standard_output(cli, path):
    status, out, _ = cli("evaluate", path, "--json", "-o", path.with_suffix(".json"))
    assert status == 0
    assert json.loads(out) == sw.load(path.with_suffix(".json")).to_dict()
    assert json.loads(out)["metrics"]["roc_auc"]["value"] == 0.75


def test_positive_is_matched_to_the_file(cli, path):
    assert json.loads(cli("evaluate", path, "--positive", "0", "--json")[1])["positive"] == 0


def test_bad_input_exits_2_and_names_the_flag(cli, path):
    path.write_text(ROWS + "1,\n")
    status, out, error = cli("evaluate", path)
    assert (status, out) == (2, "")
    assert "line 6" in error
    assert "--missing drop" in error
    assert cli("evaluate", path, "--missing", "drop")[0] == 0
    assert cli("evaluate", path.with_name("absent.csv"))[0] == 2


def test_labels_stay_text_in_the_terminal(cli, path):
    path.write_text("y,pred\n[red]a,[red]a\n:smile:,[red]a\n\x1b[2J,:smile:\n")
    out = cli("evaluate", path)[1]
    assert "\x1b" not in out
    assert all(label in out for label in ("[red]a", ":smile:", "\\x1b[2J"))


def test_standard_input():
    command = [sys.executable, "-m", "scorewell", "evaluate", "-", "--json"]
    done = subprocess.run(command, input=ROWS, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["rows"] == 4


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "scorewell", "evaluate", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "numba", "polars", "scipy", "matplotlib"}


def test_demo(cli, tmp_path):
    status, out, _ = cli("demo", "--out", tmp_path / "demo")
    assert status == 0
    assert "does worse where weather = bad" in out
    assert "'with_weather' wins" in out
    assert "<svg" in (tmp_path / "demo/report.html").read_text()
    assert sw.load(tmp_path / "demo/evaluation.json")["roc_auc"].low > 0.85


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("evaluate {} --threshold 0.3 --threshold=0.5", "--threshold takes one value"),
        ("compare {} --weight a --weight b", "--weight takes one value"),
        ("monitor {0} {0} --every 5 --every 6", "--every takes one value"),
        ("profile {} -o a.json --output b.json", "--output takes one value"),
        ("tune {} --model linear --truth a --truth b", "--truth takes one value"),
        ("cross-validate {} --model linear --seed 1 --seed 2", "--seed takes one value"),
        ("demo --out a --out b", "--out takes one value"),
        ("evaluate {} --truth a --truth a --pred c", "--truth names a column twice"),
        ("evaluate {} --truth a --truth b --pred c", "--truth once"),
        ("evaluate {} --truth a --pred b --pred c", "one value for each row"),
    ],
)
def test_an_option_of_one_value_is_refused_twice(cli, tmp_path, arguments, cause):
    (path := tmp_path / "rows.csv").write_text("a,b,c\n" + "0,0,1\n1,1,0\n1,1,1\n" * 9)
    status, _, error = cli(*(part.format(path) for part in arguments.split()))
    assert status == 2
    assert cause in error


def test_advice_to_pass_a_flag_works_as_it_is_written(cli, tmp_path):
    path = tmp_path / "logits.csv"
    path.write_text("truth,score\n" + "0,-2\n1,3\n1,-1\n0,1\n" * 20)
    _, out, _ = cli("evaluate", path)
    assert "pass --logits." in " ".join(out.split())
    assert cli("evaluate", path, "--logits")[0] == 0
