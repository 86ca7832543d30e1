"""What the drivers need of the machine under them, which is pynq on a board, or a simulation."""

import math
from collections.abc import Callable
from typing import Any, Protocol

from edgepinn.errors import BoardError

Sleep = Callable[[float], None]
"""Lets so many seconds of the hardware's time pass."""
Allocate = Callable[[int], Any]
"""Gives so many bytes as `pynq.allocate` does: an array with `physical_address`, `flush` and `invalidate`."""

POLL = 100e-6  # s


class Window(Protocol):
    """A block's 32-bit registers by their offsets in bytes, as `pynq.MMIO` has them."""

    def read(self, offset: int) -> int: ...

    def write(self, offset: int, value: int) -> None: ...


def stalled(cause: str) -> BoardError:
    return BoardError(f"{cause}; open the board again, which reloads the overlay")


def wait_until(condition: Callable[[], object], sleep: Sleep, seconds: float, failure: str) -> None:
    """Polls are counted, not timed, so that a busy processor or a slow simulator cannot fake a time-out."""
    for _ in range(math.ceil(seconds / POLL)):
        if condition():
            return
        sleep(POLL)
    raise stalled(failure)
