"""Refuse to use Polars in a forked process where it would hang."""

import os
import threading
from functools import cache
from pathlib import Path

import polars as pl

from scorewell.errors import InputError

PATIENCE = 2.0
"""Seconds to wait for a query that takes a millisecond."""

_FORKED_WITHOUT_EXEC = 0x40
"""Linux's PF_FORKNOEXEC, among the flags of a process."""
_IMPORTED_BY = os.getpid()


def check_polars_works() -> None:
    """A fork copies Polars' pools without their threads, so work given to them is never done."""
    if not _answers(os.getpid()):
        raise InputError(
            "this needs Polars, which hangs in a process that was forked after its parent used it; "
            "start workers with multiprocessing.get_context('spawn'), or use threads"
        )


@cache
def _answers(process: int) -> bool:
    if process == _IMPORTED_BY and not _flagged_as_forked():
        return True
    query = threading.Thread(target=lambda: pl.scan_csv(b"a\n1\n").collect(), daemon=True)
    query.start()
    query.join(PATIENCE)
    return not query.is_alive()


def _flagged_as_forked() -> bool:
    """It shows a fork from before this module was imported."""
    status = Path("/proc/self/stat")
    if not status.exists():
        return False
    after_name = status.read_bytes().rpartition(b")")[2].split()
    return bool(int(after_name[6]) & _FORKED_WITHOUT_EXEC)
