"""Refuse an option that takes one value and is given several. Click would keep the last."""

from collections import Counter
from typing import Any

from typer.core import TyperOption

from scorewell.cli.help import CommandWithHelp
from scorewell.errors import InputError


class StrictCommand(CommandWithHelp):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for each, times in Counter(given).items():
            if times > 1 and isinstance(each, TyperOption) and not (each.multiple or each.is_flag):
                raise InputError(
                    f"{each.opts[0]} takes one value, but is given {times} times; give it once"
                )
        return super().parse_args(ctx, args)
