import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from scorewell.cli import main

# Boosting libraries spin while they wait for a core, which crawls when tests run side by side.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of real files with published answers, which is kept beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data is not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def published(reference):
    """For a file: each published figure, ready to compare with `==`."""
    files = json.loads((reference / "expected.json").read_text())["files"]
    return lambda name: {
        entry["metric"]: pytest.approx(entry["value"], rel=0, abs=entry["abs_tolerance"])
        for entry in files[name]["published"]
    }


@pytest.fixture
def cli(capsys):
    """Run the command line, for its exit status, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
