"""Assembles a sequencer's program from I2C transfers, waits and jumps."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from edgepinn.board.iic import START, STOP, WORDS_PER_READ, reset_writes
from edgepinn.board.records import Place
from edgepinn.board.registers import iic
from edgepinn.board.registers.capture import INSTRUCTION, PROGRAM_WORDS, TICK_MICROSECONDS, Op, Source
from edgepinn.sensors.samples import Fault

_SETTLING = 1000  # microseconds: the guard needs a few hundred to end an abandoned transfer
_LONGEST_SET = 500_000  # microseconds


@dataclass(frozen=True)
class Program:
    words: tuple[int, ...]
    kind: str
    period: int
    """Microseconds: the nominal time of an image, or of an IMU sample."""
    read_clocks: int
    """SCL clocks in the read of a record's data."""

    @property
    def set_period(self) -> int:
        """That of an image, or a whole part of a slow one: a kill loses the set that is filling."""
        return min(self.period, _LONGEST_SET)


class Assembler:
    """`address` is the device's, and `timing` the values of its core's timing registers by their offsets."""

    def __init__(self, address: int, timing: Mapping[int, int], pointer_bytes: int) -> None:
        self._address, self._timing, self._pointer_bytes = address, timing, pointer_bytes
        self._instructions: list[tuple[Op, int | str, int]] = []
        self._labels: dict[str, int] = {}

    def words(self) -> tuple[int, ...]:
        if len(self._instructions) > PROGRAM_WORDS:
            raise ValueError(f"{len(self._instructions)} instructions do not fit in {PROGRAM_WORDS}")
        return tuple(
            INSTRUCTION.word(
                op=op, place=self._labels[place] if isinstance(place, str) else place, value=value
            )
            for op, place, value in self._instructions
        )

    def emit(self, op: Op, place: int | str = 0, value: int = 0) -> None:
        self._instructions.append((op, place, value))

    def label(self, name: str) -> None:
        self._labels[name] = len(self._instructions)

    def jump(self, label: str) -> None:
        self.emit(Op.JUMP_IF_NONE, label, 0)

    def jump_unless(self, expected: int, mask: int, label: str) -> None:
        """Jump unless the last word received is as expected in the bits of `mask`."""
        self.emit(Op.JUMP_IF_ANY, label, mask & ~expected)
        for bit in (1 << shift for shift in range(16)):
            if bit & mask & expected:
                self.emit(Op.JUMP_IF_NONE, label, bit)

    def flag(self, fault: Fault) -> None:
        self.emit(Op.FLAG, value=fault)

    def store(self, place: int, source: Source) -> None:
        self.emit(Op.STORE, place, source)

    def commit(self) -> None:
        self.store(Place.EPOCH, Source.EPOCH)
        self.emit(Op.COMMIT)

    def set_timer(self, microseconds: int) -> None:
        self.emit(Op.TIMER, value=math.ceil(microseconds / TICK_MICROSECONDS))

    def await_timer(self) -> None:
        self.emit(Op.JUMP_IF_TIMER, len(self._instructions))

    def wait(self, microseconds: int) -> None:
        self.set_timer(microseconds)
        self.await_timer()

    def reset_core(self, then_catch: str) -> None:
        """Then let the bus settle."""
        self.set_timer(_SETTLING)
        for offset, value in reset_writes(self._timing):
            self.emit(Op.POKE, offset, value)
        self.await_timer()
        self.emit(Op.CATCH, then_catch)

    def send(self, address: int, data: bytes) -> None:
        self._queue(START | address << 1, *data[:-1], STOP | data[-1])
        self.emit(Op.FINISH)

    def write(self, register: int, value: int) -> None:
        """A device's registers are as wide as its pointer."""
        width = self._pointer_bytes
        self.send(self._address, register.to_bytes(width, "big") + value.to_bytes(width, "big"))

    def read(self, register: int, words: int, place: int) -> int:
        """Read into the record from `place` on, and return the number of SCL clocks that this takes."""
        clocks = 0
        for first in range(0, words, WORDS_PER_READ):
            count = min(WORDS_PER_READ, words - first)
            pointer = (register + 2 * first // self._pointer_bytes).to_bytes(self._pointer_bytes, "big")
            device = START | self._address << 1
            self._queue(device, *pointer, device | 1, STOP | 2 * count)
            self.emit(Op.RECEIVE, place + first, count)
            self.emit(Op.FINISH, value=iic.ISR["nack"].mask)
            clocks += 9 * (2 + len(pointer) + 2 * count) + 3
        return clocks

    def _queue(self, *words: int) -> None:
        for word in words:
            self.emit(Op.POKE, iic.TX_FIFO.at(), word)
