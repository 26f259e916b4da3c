import os
import subprocess
import sys
from pathlib import Path

import pytest

FULL = Path("/dev/full")
needs_full_device = pytest.mark.skipif(not FULL.is_char_device(), reason="there is no /dev/full")


@pytest.fixture
def rows(tmp_path):
    (path := tmp_path / "rows.csv").write_text("actual,predicted\n" + "0,0\n1,1\n1,0\n" * 50)
    return path


def run(stdout, *arguments):
    command = [sys.executable, "-m", "scorewell", *map(str, arguments)]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, check=False)


@pytest.mark.parametrize(
    ("bar", "form", "status"), [(0.1, [], 0), (0.1, ["--json"], 0), (0.9, [], 1)]
)
def test_a_closed_pipe_does_not_change_the_status(bar, form, status, rows):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = run(pipe, "evaluate", rows, "--require", f"recall>={bar}", *form)
    assert (done.returncode, done.stderr) == (status, "")


@needs_full_device
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_full_standard_output_is_exit_2(form, rows):
    with FULL.open("wb") as full:
        done = run(full, "evaluate", rows, *form)
    assert done.returncode == 2
    assert done.stderr.startswith("error: cannot write to standard output: No space left")
    assert len(done.stderr.splitlines()) == 1


@needs_full_device
def test_a_full_output_file_is_exit_2(cli, rows, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "replace", pytest.fail)  # A device must never be renamed over.
    (link := tmp_path / "result.json").symlink_to(FULL)
    status, _, error = cli("evaluate", rows, "-o", link)
    assert (status, "No space left" in error) == (2, True)
