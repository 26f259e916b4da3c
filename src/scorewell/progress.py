"""A progress bar, shown only to a person."""

import contextlib
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def progress(doing: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    hidden = not (console.is_terminal or console.is_jupyter)
    with Progress(console=console, transient=True, disable=hidden) as bar:
        task = bar.add_task(doing, total=1)
        yield lambda share: bar.update(task, completed=share)
