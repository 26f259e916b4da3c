"""The command line. Exit status: 0 fine; 1 a requirement failed or an alert stands; 2 bad input."""

import atexit
import gc
import sys

from scorewell.cli.commands import app
from scorewell.errors import InputError, on_command_line


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # Collecting among the libraries' many objects is a tenth of a short run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    token = on_command_line.set(True)
    try:
        app(arguments, prog_name="scorewell")
    except (InputError, ImportError) as error:
        from scorewell.report.terminal import printable

        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    finally:
        on_command_line.reset(token)
