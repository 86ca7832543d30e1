"""Transfers through an AXI IIC core, ours or the vendor's, in its dynamic mode."""

import math
import struct
import time
from collections import deque
from collections.abc import Mapping

from edgepinn.board.platform import POLL, Sleep, Window
from edgepinn.board.registers import iic
from edgepinn.errors import BoardError

FAST, FAST_PLUS = 400_000, 1_000_000  # Hz
_SLOWEST_HZ = 25_000  # SCL is high for a period at a repeated START, and the guard allows that 50 us.
_LONGEST_READ = 255
WORDS_PER_READ = _LONGEST_READ // 2
_LONGEST_STRETCH = 25e-3  # s, over a whole transfer, as in SMBus
_RECOVERY = 300e-6  # s for the guard to notice an abandoned transfer and give nine clocks
START, STOP = iic.TX_FIFO["start"].mask, iic.TX_FIFO["stop"].mask
_LOST, _NACK = iic.ISR["arbitration_lost"].mask, iic.ISR["nack"].mask


class IicError(BoardError):
    """A transfer was refused, or the bus is faulty."""


def timing(clock_hz: int, rate_hz: int, rise_s: float = 0.0) -> dict[int, int]:
    """The timing registers' values by offset, within the I2C specification for the rate's mode.

    The core times SCL's high phase from the rise that it sees, so slow edges lower the rate. `rise_s`
    takes a known rise time back out; if the real one is shorter, the bus runs faster than `rate_hz`.
    """
    if not _SLOWEST_HZ <= rate_hz <= FAST_PLUS:
        raise IicError(f"an I2C rate of {rate_hz} Hz is out of range; choose {_SLOWEST_HZ} to {FAST_PLUS}")
    period = -(-clock_hz // rate_hz)
    # Fast mode needs 52% of the period low, and no other time in any mode needs more.
    low = -(-52 * period // 100)
    least_high_ns = 4000 if rate_hz <= 100_000 else 600 if rate_hz <= FAST else 260
    least_high = max(-(-least_high_ns * clock_hz // 10**9), min(period - low, iic.CLOCK_OVERHEAD + 1))
    high = max(period - low - round(rise_s * clock_hz), least_high)
    values = {
        iic.TSUSTA: low,
        iic.TSUSTO: low,
        iic.THDSTA: low,
        iic.TSUDAT: low // 2,
        iic.TBUF: low,
        iic.THIGH: high - iic.CLOCK_OVERHEAD,
        iic.TLOW: low - iic.CLOCK_OVERHEAD,
        iic.THDDAT: 1,
    }
    if not all(0 < value < 1 << iic.TIMING_BITS for value in values.values()):
        raise IicError(
            f"a clock of {clock_hz} Hz cannot time I2C at {rate_hz} Hz; choose a rate from 1/1900 to 1/20 of it"
        )
    return {register.at(): value for register, value in values.items()}


def reset_writes(timing: Mapping[int, int]) -> list[tuple[int, int]]:
    """The offsets and values that Linux's driver writes at the start, and after any error."""
    return [
        (iic.SOFTR.at(), iic.RESET_KEY),
        *timing.items(),
        (iic.RX_THRESHOLD.at(), iic.FIFO_DEPTH - 1),
        (iic.CR.at(), iic.CR.word(tx_reset=1)),
        (iic.CR.at(), iic.CR.word(enable=1)),
    ]


class Controller:
    """Resets the core now and after each failure, so that the next transfer starts clean."""

    def __init__(self, window: Window, clock_hz: int, rate_hz: int, sleep: Sleep = time.sleep) -> None:
        self._window, self._sleep, self._rate_hz = window, sleep, rate_hz
        self._timing = timing(clock_hz, rate_hz)
        self._reset()

    def write(self, address: int, data: bytes) -> None:
        self._transfer(address, [START | address << 1, *data], 0)

    def read(self, address: int, pointer: bytes, count: int) -> bytes:
        """Write `pointer`, then read after a repeated START."""
        if not 0 < count <= _LONGEST_READ:
            raise IicError(f"cannot read {count} bytes in one transfer; ask for 1 to {_LONGEST_READ}")
        pointing = [START | address << 1, *pointer] if pointer else []
        return self._transfer(address, [*pointing, START | address << 1 | 1, count], count)

    def write_word(self, address: int, register: int, value: int) -> None:
        """As an MLX90640 takes it: 16-bit addresses and words, high byte first."""
        self.write(address, struct.pack(">HH", register, value))

    def read_words(self, address: int, start: int, count: int) -> list[int]:
        words: list[int] = []
        for first in range(0, count, WORDS_PER_READ):
            size = min(WORDS_PER_READ, count - first)
            words += struct.unpack(
                f">{size}H", self.read(address, struct.pack(">H", start + first), 2 * size)
            )
        return words

    def _reset(self) -> None:
        for offset, value in reset_writes(self._timing):
            self._window.write(offset, value)

    def _transfer(self, address: int, words: list[int], count: int) -> bytes:
        if not 0 <= address < 0x80:
            raise IicError(f"{address:#x} is no I2C address; give its seven bits without the read bit")
        # Writing the interrupt status toggles it.
        self._window.write(iic.ISR.at(), self._errors())
        pending, received = deque([*words[:-1], words[-1] | STOP]), bytearray()
        seconds = _LONGEST_STRETCH + 2 * 9 * (len(words) + count) / self._rate_hz
        for _ in range(math.ceil(seconds / POLL)):
            if self._serve(pending, received):
                break
            self._sleep(POLL)
        else:
            raise self._failure(address, "SCL stays low")
        errors = self._errors()
        if errors & _LOST:
            raise self._failure(address, "a line was not at the level that the core gave it")
        # Every read ends in a NACK, the core's own.
        if len(received) != count or (errors & _NACK and not count):
            raise self._failure(address, "a byte was not acknowledged, or the guard refused it")
        return bytes(received)

    def _failure(self, address: int, cause: str) -> IicError:
        self._reset()
        self._sleep(_RECOVERY)
        return IicError(f"I2C device {address:#04x}: {cause}; check its power and wiring")

    def _errors(self) -> int:
        return self._window.read(iic.ISR.at()) & (_LOST | _NACK)

    def _serve(self, pending: deque[int], received: bytearray) -> bool:
        """Feed and drain the FIFOs. True once the transfer is over, well or not."""
        # Errors first: a read's closing NACK, seen after the status, would hide the bytes before it.
        errors = self._errors()
        status = self._window.read(iic.SR.at())
        if not iic.SR["rx_empty"].of(status):
            waiting = self._window.read(iic.RX_OCCUPANCY.at()) + 1
            received += bytes(self._window.read(iic.RX_FIFO.at()) & 0xFF for _ in range(waiting))
        elif pending and not errors:
            room = iic.FIFO_DEPTH - 1 - self._window.read(iic.TX_OCCUPANCY.at())
            for _ in range(min(room, len(pending))):
                self._window.write(iic.TX_FIFO.at(), pending.popleft())
        elif not iic.SR["busy"].of(status):
            return bool(errors or iic.SR["tx_empty"].of(status))
        return False
