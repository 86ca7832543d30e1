"""A fast model of the capture block's registers. Time passes only in `wait`."""

import math
from dataclasses import dataclass, field

import numpy as np

from edgepinn.board.records import Record
from edgepinn.board.registers import capture as reg
from edgepinn.errors import BoardError
from edgepinn.sensors.samples import Fault
from edgepinn.sim.board.feeds import Feed, Start, known_programs
from edgepinn.sim.board.world import Sensors

_NEVER = math.inf, np.empty(0, np.uint32)
_BUS, _PROGRAM = reg.BUS.at(), reg.PROGRAM.at()


@dataclass
class _Bus:
    faults: int = 0
    feed: Feed | None = None
    """None where no sensor answers."""
    coming: tuple[float, Record] = _NEVER
    filling: list[Record] = field(default_factory=list)
    published: int = 0


class CaptureModel:
    def __init__(self, sensors: Sensors, clock_hz: int) -> None:
        self._sensors, self._clock_hz, self._cameras = sensors, clock_hz, sensors.world.cameras
        self._memory = np.zeros((reg.BANK.at() + reg.BANK.count * reg.BANK.stride) // 4, np.uint32)
        self._buses = [_Bus() for _ in range(self._cameras + 1)]
        self._time = self._period = self._run = self._periods = self._sequence = self._swapped = 0
        self._lost = self._head = self._tail = 0
        self._next_swap = math.inf
        self._held = self._ready = False
        readable = (
            (reg.ID, lambda: reg.HARDWARE_ID),
            (reg.CAMERA_COUNT, lambda: self._cameras),
            (reg.CLOCK, lambda: clock_hz),
            (reg.TIME, lambda: self._time % 2**32),
            (reg.EPOCH, lambda: self._time >> reg.EPOCH_SHIFT),
            (reg.RUN, lambda: self._run),
            (reg.SET, lambda: reg.SET.word(held=self._held, ready=self._ready)),
            (reg.SEQUENCE, lambda: self._sequence),
            (reg.SWAPPED, lambda: self._swapped % 2**32),
            (reg.LOST, lambda: self._lost),
            (reg.IMU_HEAD, lambda: self._head),
            (reg.IMU_TAIL, lambda: self._tail),
        )
        self._readers = {register.at(): reader for register, reader in readable}
        writable = (
            (reg.RUN, self._set_run),
            (reg.PERIOD, self._set_period),
            (reg.SET, self._set_held),
            (reg.IMU_TAIL, self._set_tail),
        )
        self._writers = {register.at(): writer for register, writer in writable}

    def read(self, offset: int) -> int:
        if offset in self._readers:
            return self._readers[offset]()
        if 0 <= (index := (offset - _BUS) // 4) <= self._cameras:
            bus = self._buses[index]
            return reg.BUS.word(faults=bus.faults, subpages=bus.published, running=self._run >> index & 1)
        return int(self.read_words(offset, 1)[0])

    def read_words(self, offset: int, count: int) -> Record:
        self._refuse_core(offset)
        return self._memory[offset // 4 : offset // 4 + count].copy()

    def write(self, offset: int, value: int) -> None:
        if offset in self._writers:
            self._writers[offset](value)
        elif 0 <= (index := (offset - _BUS) // 4) <= self._cameras:
            self._buses[index].faults &= ~value
        elif _PROGRAM <= offset < reg.BANK.at():
            self._memory[offset // 4] = value
        else:
            self._refuse_core(offset)

    def wait(self, microseconds: int) -> None:
        end = self._time + microseconds
        while self._next_swap <= end:
            self._commit_until(int(self._next_swap))
            self._swap()
        self._commit_until(end)

    def _refuse_core(self, offset: int) -> None:
        if reg.CORE.at() <= offset < reg.IMU.at():
            raise BoardError('the fast model has no I2C cores to take over; use the board "rtl"')

    def _set_run(self, mask: int) -> None:
        if not self._run:
            self._sensors.restart()
        for index, bus in enumerate(self._buses):
            if (mask ^ self._run) >> index & 1:
                bus.feed = self._feed(index) if mask >> index & 1 else None
                bus.coming = next(bus.feed, _NEVER) if bus.feed else _NEVER
        self._run = mask % (1 << len(self._buses))

    def _feed(self, index: int) -> Feed | None:
        loaded = tuple(self.read_words(reg.PROGRAM.at(index), reg.PROGRAM_WORDS).tolist())
        for program, feed in known_programs(self._clock_hz):
            if loaded[: len(program.words)] == program.words:
                start = Start(self._sensors, index, self._time, self._clock_hz)
                return feed(program, start) if self._sensors.is_plugged(index) else None
        raise BoardError('the fast model knows only the programs that `record` uses; use the board "rtl"')

    def _set_period(self, period: int) -> None:
        self._period, self._next_swap = period, self._time + period if period else math.inf
        self._periods = self._lost = 0
        self._ready = False
        for bus in self._buses:
            bus.filling = []

    def _set_held(self, value: int) -> None:
        self._held = bool(reg.SET["held"].of(value)) and (self._held or self._ready)
        self._ready &= not self._held

    def _set_tail(self, tail: int) -> None:
        self._tail = tail % reg.IMU_RECORDS

    def _commit_until(self, time: int) -> None:
        for index, bus in enumerate(self._buses):
            if bus.feed is None:
                bus.faults |= Fault.NACK.value * (self._run >> index & 1)
                continue
            while bus.coming[0] <= time:
                if not (self._queue(bus) if index == self._cameras else self._fill(bus)):
                    bus.faults |= Fault.MISSED.value
                bus.coming = next(bus.feed, _NEVER)
        self._time = time

    def _fill(self, bus: _Bus) -> bool:
        if room := len(bus.filling) < reg.BANK_SLOTS:
            bus.filling.append(bus.coming[1])
        return room

    def _queue(self, bus: _Bus) -> bool:
        after = (self._head + 1) % reg.IMU_RECORDS
        if room := after != self._tail:
            self._store(reg.IMU.at(self._head), bus.coming[1])
            self._head = after
        return room

    def _swap(self) -> None:
        self._lost += self._held or self._ready
        if not self._held:
            self._sequence, self._swapped, self._ready = self._periods, self._time, True
        for camera, bus in enumerate(self._buses[:-1]):
            if not self._held:
                bus.published = len(bus.filling)
                for slot, record in enumerate(bus.filling):
                    self._store(reg.BANK.at(camera) + 4 * slot * reg.SLOT_WORDS, record)
            bus.filling = []
        self._periods += 1
        self._next_swap += self._period

    def _store(self, offset: int, record: Record) -> None:
        self._memory[offset // 4 : offset // 4 + len(record)] = record
