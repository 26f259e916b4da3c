"""Help screens with options under headings. Typer's own would show each one's Python type."""

from enum import StrEnum
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup


class Heading(StrEnum):
    """In the order in which they are shown."""

    ARGUMENTS = "Arguments"
    FITTING = "Fitting"
    COLUMNS = "Columns (true values and predictions with obvious names are found for you)"
    MEANING = "What the values mean"
    TIME = "Rows in time"
    JOINING = "Joining files"
    METRICS = "Metrics and thresholds"
    GATE = "Passing or failing"
    OUTPUT = "Output"
    READING = "Reading files"
    OTHER = "Options"


class CommandWithHelp(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        pieces = []
        for parameter in self.params:
            if parameter.required:
                flag = [] if isinstance(parameter, TyperArgument) else parameter.opts[:1]
                pieces += [*flag, str(parameter.metavar)]
        return [*pieces, "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write_parameters(self.get_params(ctx), formatter)


class GroupWithHelp(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        summaries = [
            (name, (command.help or "").partition("\n\n")[0])
            for name, command in self.commands.items()
        ]
        with formatter.section("Commands"):
            formatter.write_dl(summaries)
        _write_parameters(self.get_params(ctx), formatter)


def _write_parameters(parameters: list[Any], formatter: Any) -> None:
    for heading in Heading:
        under = [each for each in parameters if _heading(each) == heading]
        if under:
            with formatter.section(heading):
                formatter.write_dl([(_spelling(each), _explanation(each)) for each in under])


def _heading(parameter: Any) -> str:
    if isinstance(parameter, TyperArgument):
        return Heading.ARGUMENTS
    return getattr(parameter, "rich_help_panel", None) or Heading.OTHER


def _spelling(parameter: Any) -> str:
    """Such as `FILE...`, `--json` or `-o, --output FILE`."""
    if isinstance(parameter, TyperArgument):
        return str(parameter.metavar)
    flags = ", ".join(sorted(parameter.opts, key=len) + parameter.secondary_opts)
    return flags if parameter.is_flag else f"{flags} {parameter.metavar}"


def _explanation(parameter: Any) -> str:
    if parameter.required or parameter.default is None or isinstance(parameter.default, bool):
        return str(parameter.help)
    return f"{parameter.help} Default: {parameter.default}."
