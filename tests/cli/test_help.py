import re
import shlex

import pytest
from typer.main import get_command

from scorewell.cli.commands import app
from scorewell.results.monitoring import ALERT_KINDS
from scorewell.tasks import TASKS

COMMANDS = get_command(app).commands


@pytest.fixture
def help_of(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def screen(*command):
        status, out, _ = cli(*command, "--help")
        assert status == 0
        return out

    return screen


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_fits_the_screen_and_shows_nothing_of_python(help_of, command):
    screen = help_of(*command.split())
    assert max(map(len, screen.splitlines())) <= 80
    assert re.findall(r"<\w.*>|[{}]|\b(?:None|True|False|TEXT|INTEGER|FLOAT)\b", screen) == []
    assert (".prom" in screen) == (command == "monitor")


def test_the_first_screen_says_what_each_command_does(help_of):
    screen = help_of()
    assert all(re.search(rf"^  {name} +[A-Z].*[a-z]\.$", screen, re.MULTILINE) for name in COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_parameter_is_listed_once_and_explained(help_of, command):
    screen = help_of(command)
    for parameter in COMMANDS[command].params:
        is_option = parameter.param_type_name == "option"
        spelling = parameter.opts[0] if is_option else parameter.metavar
        assert len(re.findall(rf"^  (?:-o, )?{re.escape(spelling)}[ ,]", screen, re.MULTILINE)) == 1
        assert re.fullmatch(r"[A-Z].*\.", parameter.help)


@pytest.mark.parametrize("command", sorted(set(COMMANDS) - {"demo"}))
def test_the_examples_are_accepted(help_of, command):
    examples = re.findall(rf"^    scorewell {command} (.*)", help_of(command), re.MULTILINE)
    assert examples
    for example in examples:
        COMMANDS[command].make_context(command, shlex.split(example))  # It raises on a bad one.


def test_help_lists_every_choice(help_of):
    screen = "".join(help_of("monitor").split())
    assert [choice for choice in (*TASKS, *ALERT_KINDS) if choice not in screen] == []
