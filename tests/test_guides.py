"""Follow each guide as its reader would, in an empty folder.

Its `python` and `sh` blocks run in order, and each must print the `text` block that follows it, or
nothing if none does. There `...` stands for any text, and lines may break anywhere. A command must
exit with 0, unless its comment says `# exits with 1`.
"""

import doctest
import os
import re
import shlex
from itertools import pairwise
from pathlib import Path
from unittest import mock

import pytest
from markdown_it import MarkdownIt
from prometheus_client.parser import text_string_to_metric_families

import scorewell as sw

GUIDES = Path(__file__).parents[1] / "docs/guides"
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks_of(page):
    """The language and the text of each block of code."""
    return [(each.info, each.content) for each in MarkdownIt().parse(page) if each.type == "fence"]


def commands_in(text):
    """The arguments of each `scorewell` command, and its exit status."""
    found = re.findall(r"(?:^|run:|&&) *scorewell (.*)", text.replace("\\\n", " "), re.MULTILINE)
    return [(shlex.split(line, comments=True), int("# exits with 1" in line)) for line in found]


@pytest.fixture
def follow(cli, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(page):
        names, commands = {}, []
        for (language, code), after in pairwise([*blocks_of(page), ("", "")]):
            if language == "python":
                exec(code, names)
                printed = capsys.readouterr().out
            elif language == "sh":
                ((arguments, expected_status),) = commands_in(code)
                status, printed, errors = cli(*arguments)
                assert status == expected_status, f"exit status {status}: {printed}{errors}"
                commands.append(arguments)
            else:  # A crontab or a workflow may only repeat a command that has been run.
                assert all(each in commands for each, _ in commands_in(code)), f"not run: {code}"
                continue
            shown = after[1] if after[0] == "text" else ""
            assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), (
                f"it printed:\n{printed}"
            )

    return run


def guide(name):
    return (GUIDES / f"{name}.md").read_text()


def test_model_card(follow):
    follow(guide("model-card"))
    for card in (Path("card.html").read_text(), Path("card.md").read_text()):
        assert all(text in card for text in ("Churn 2", "Not for business accounts", "Reviewer"))
    assert sw.load("card.json").passed


def test_forecast(follow):
    follow(guide("forecast"))
    assert "<svg" in Path("forecast.html").read_text()


def test_pytorch(follow):
    pytest.importorskip("torch")
    follow(guide("pytorch"))
    assert "<svg" in Path("digits.html").read_text()


def test_language_model_gate(follow):
    follow(guide("language-model-gate"))
    assert "no worse than 'current'" in Path("gate.md").read_text()


def test_prometheus(follow):
    follow(guide("prometheus"))
    gauge, kinds = re.search(r'expr: (\w+)\{kind=~"(.*)"\} == 1', guide("prometheus")).groups()
    families = text_string_to_metric_families(Path("metrics/offers.prom").read_text())
    samples = {family.name: family.samples for family in families}
    firing = {
        (each.labels["model"], each.labels["kind"], each.labels["subject"])
        for each in samples[gauge]
        if re.fullmatch(kinds, each.labels["kind"]) and each.value == 1
    }
    assert firing >= {("offers", "performance", "roc_auc"), ("offers", "data-quality", "income")}


def test_mlflow(follow):
    own = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    with mock.patch.dict(os.environ, own | {"MLFLOW_DISABLE_TELEMETRY": "true"}, clear=True):
        follow(guide("mlflow"))
    assert len(list(Path().rglob("scorewell/report.html"))) == 1


def test_every_guide_is_followed():
    tests = {f"test_{page.stem.replace('-', '_')}" for page in GUIDES.glob("*.md")}
    assert tests <= set(globals())


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        ("```python\nprint(1)\n```\n```text\n2\n```", "it printed"),
        ("```python\nprint(1)\n```", "it printed"),
        ("```sh\nscorewell evaluate absent.csv\n```", "exit status 2"),
        ("```sh\nscorewell --version  # exits with 1\n```", "exit status 0"),
        ("```yaml\n- run: scorewell --version\n```", "not run"),
    ],
)
def test_a_wrong_guide_fails(follow, page, complaint):
    with pytest.raises(AssertionError, match=complaint):
        follow(page)
