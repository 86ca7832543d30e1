"""Showing a long command's progress."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from edgepinn.cli import summary
from edgepinn.progress import Progress


@contextmanager
def status() -> Iterator[Progress]:
    """A spinner on a terminal; elsewhere, a line every few seconds."""
    console = Console(stderr=True)
    if console.is_terminal:
        with console.status("starting") as spinner:
            yield lambda stage: spinner.update(Text(stage))
    else:
        yield summary.occasional_lines()
