"""The command line. Exit status: 0 fine; 1 a requirement failed or an alert stands; 2 bad input."""

import atexit
import gc
import os
import sys

from scorewell.cli.commands import app
from scorewell.cli.output import guarded_stdout, print_error
from scorewell.errors import InputError, on_command_line

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""At Python's default, collecting among the libraries' many objects is a tenth of a short run."""
_BLAS_SPIN = "18"
"""OpenBLAS's idle threads spin for 2 to this power of cycles. Its default slows the imports."""


def main(arguments: list[str] | None = None) -> None:
    owns_process = arguments is None
    if owns_process:
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", _BLAS_SPIN)
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # Skips the collection at exit.
    token = on_command_line.set(True)
    try:
        with guarded_stdout():
            app(arguments, prog_name="scorewell")
    except (InputError, ImportError) as error:
        from scorewell.report.terminal import printable

        print_error(printable(str(error)))
        sys.exit(2)
    finally:
        on_command_line.reset(token)
