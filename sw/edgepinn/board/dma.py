"""AXI DMA in its simple mode (PG021).

`pynq.lib.DMA` is not used, since it waits without bound, even in its constructor, and cannot reset the core.
"""

import enum
from typing import Any

import numpy as np

from edgepinn.board.platform import Allocate, Sleep, Window, stalled, wait_until
from edgepinn.runtime.beats import Beats

SEND, RECEIVE = 0x00, 0x30  # the channels, MM2S and S2MM
CONTROL, STATUS, ADDRESS, LENGTH = 0x00, 0x04, 0x18, 0x28  # of a channel
RUN, RESET = 0x1, 0x4
BUFFER_BYTES = 1 << 20  # of the board's contiguous memory, at most, each way
PATIENCE = 0.1  # s


class Status(enum.IntFlag):
    HALTED = 0x01
    IDLE = 0x02
    INTERNAL_ERROR = 0x10
    SLAVE_ERROR = 0x20
    DECODE_ERROR = 0x40


ERRORS = Status.INTERNAL_ERROR | Status.SLAVE_ERROR | Status.DECODE_ERROR


class Dma:
    def __init__(self, registers: Window, length_bits: int, allocate: Allocate, sleep: Sleep) -> None:
        self._registers, self._allocate, self._sleep = registers, allocate, sleep
        self._longest = min((1 << length_bits) - 1, BUFFER_BYTES)
        self._buffers: dict[int, Any] = {}
        self._at_rest = False

    def exchange(self, beats: Beats, answer_bytes: int, beat_seconds: float) -> Beats:
        """Send the beats to a block that answers each with one, in as many transfers as their length needs."""
        rows = self._longest // max(beats.shape[1], answer_bytes)
        answers = np.empty((len(beats), answer_bytes), np.uint8)
        for start in range(0, len(beats), rows):
            part = slice(start, start + rows)
            self._transfer(beats[part], answers[part], PATIENCE + 2 * len(beats[part]) * beat_seconds)
        return answers

    def _transfer(self, beats: Beats, answers: Beats, seconds: float) -> None:
        if not self._at_rest:
            self._reset()
        self._at_rest = False  # and it stays so after an error or a Ctrl-C
        source, sink = self._buffer(SEND, beats.size), self._buffer(RECEIVE, answers.size)
        source[: beats.size] = beats.ravel()
        source.flush()
        for channel, buffer, length in ((RECEIVE, sink, answers.size), (SEND, source, beats.size)):
            self._registers.write(channel + ADDRESS, int(buffer.physical_address))
            self._registers.write(channel + LENGTH, length)
        wait_until(self._finished, self._sleep, seconds, f"the DMA of {len(beats)} rows did not finish")
        if (received := self._registers.read(RECEIVE + LENGTH)) != answers.size:
            raise stalled(f"the DMA received {received} bytes where {answers.size} were due")
        sink.invalidate()
        answers[:] = sink[: answers.size].reshape(answers.shape)
        self._at_rest = True

    def _buffer(self, channel: int, size: int) -> Any:
        if len(self._buffers.get(channel, ())) < size:
            self._buffers[channel] = self._allocate(1 << (size - 1).bit_length())
        return self._buffers[channel]

    def _finished(self) -> bool:
        sent, received = (self._registers.read(channel + STATUS) for channel in (SEND, RECEIVE))
        if errors := [flag.name for flag in Status if flag & ERRORS & (sent | received)]:
            raise stalled(f"the DMA stopped with {errors[0]}")
        return bool(sent & received & Status.IDLE)

    def _reset(self) -> None:
        """Resetting one channel resets both."""
        self._registers.write(SEND + CONTROL, RESET)
        self._await_clear(SEND + CONTROL, RESET, "the DMA does not come out of its reset")
        for channel in (SEND, RECEIVE):
            self._registers.write(channel + CONTROL, RUN)
            self._await_clear(channel + STATUS, Status.HALTED, "the DMA does not start")

    def _await_clear(self, offset: int, bit: int, failure: str) -> None:
        wait_until(lambda: not self._registers.read(offset) & bit, self._sleep, PATIENCE, failure)
