"""Ending a live command so that its file is kept, whichever signal ends it."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_ENDINGS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


@contextmanager
def ending_as_by_ctrl_c() -> Iterator[None]:
    """Once only: a second signal would cut the closing of the file short, and a lost terminal sends two."""
    heeded = [ending for ending in _ENDINGS if signal.getsignal(ending) != signal.SIG_IGN]  # as by nohup

    def interrupt(*_: object) -> None:
        for ending in heeded:
            signal.signal(ending, signal.SIG_IGN)
        raise KeyboardInterrupt

    with ExitStack() as handlers:
        for ending in heeded:
            handlers.callback(signal.signal, ending, signal.signal(ending, interrupt))
        yield
