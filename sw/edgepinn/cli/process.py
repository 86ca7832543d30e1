"""Settings for a process that runs one command and ends. A library must not make them for its caller."""

import atexit
import gc

_LARGEST_KEPT = 31 << 20
"""Bytes. glibc's limit is 32 MiB."""


def prepare_process(arguments: list[str]) -> None:
    # Imports make up to a million objects that all stay, and by default the collector visits each many times.
    gc.set_threshold(20_000)
    # glibc hands large arrays back to the kernel, and faults their pages in again, until it has freed a larger.
    bytes(_LARGEST_KEPT)
    # Then the exit need not visit them either. A user's plant may count on that visit to close its files.
    if arguments[:1] != ["control"]:
        atexit.register(gc.freeze)
