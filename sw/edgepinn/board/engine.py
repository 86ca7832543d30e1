"""The rollout engine's driver, on words: one exchange for each plan."""

import numpy as np

from edgepinn.arrays import Ints
from edgepinn.board.platform import Sleep, Window, stalled, wait_until
from edgepinn.board.registers import rollout
from edgepinn.board.reload import check_loaded
from edgepinn.runtime import engine
from edgepinn.runtime.build import Build
from edgepinn.runtime.widths import signed

Writes = list[tuple[int, int]]
"""Offsets and values."""

_PIPELINE_CYCLES = 65
_PATIENCE = 0.01  # s, beyond the time that a plan takes
_WORD = (1 << engine.WORD_BITS) - 1


def plan_cycles(build: Build, rollouts: int, horizon: int, terms: int) -> int:
    """What the engine takes, or one more, from the moment that the datapath is free."""
    folds = -(-terms // engine.TERM_LANES)
    launches = -(-rollouts // build.slots) * build.slots * horizon
    filling = build.latency + folds + _PIPELINE_CYCLES
    return (launches - 1) * max(build.interval, folds) + engine.ELITE * horizon + filling


class Engine:
    def __init__(self, registers: Window, build: Build, clock_hz: int, sleep: Sleep) -> None:
        self._registers, self._build, self._clock_hz, self._sleep = registers, build, clock_hz, sleep
        self._settings: Writes = []

    def plan(self, settings: Writes, start: Ints, nominal: Ints, seed: int) -> tuple[Ints, int, int]:
        """The commands, the least cost and the cycles taken. Settings that the engine holds are not sent again."""
        read, write = self._registers.read, self._registers.write
        sizes = (dict(settings)[one.at()] for one in (rollout.ROLLOUTS, rollout.HORIZON, rollout.TERMS))
        seconds = plan_cycles(self._build, *sizes) / self._clock_hz
        check_loaded(self._registers)
        # An exception may have left a plan running, which would drop these writes.
        self._wait(seconds + _PATIENCE)
        if settings != self._settings:
            self._settings = []
            for offset, value in settings:
                write(offset, value & _WORD)
            self._settings = settings
        for number, word in enumerate(start.tolist()):
            write(rollout.INPUT.at(number), word & _WORD)
        offsets = [rollout.COMMAND.at(step) for step in range(len(nominal))]
        for control, words in enumerate(nominal.T.tolist()):
            write(rollout.SELECT.at(), control)
            for offset, word in zip(offsets, words, strict=True):
                write(offset, word & _WORD)

        write(rollout.START.at(), seed)
        self._sleep(seconds)
        self._wait(_PATIENCE)

        commands = np.empty_like(nominal)
        for control in range(nominal.shape[1]):
            write(rollout.SELECT.at(), control)
            commands[:, control] = [read(offset) for offset in offsets]
        least = read(rollout.COST_HIGH.at()) << 32 | read(rollout.COST_LOW.at())
        if not self._shows("DONE"):
            self._settings = []
            raise stalled("the rollout engine was reset in the middle of a plan")
        return signed(commands, engine.WORD_BITS), least, read(rollout.ELAPSED.at())

    def _wait(self, seconds: float) -> None:
        wait_until(
            lambda: not self._shows("BUSY"), self._sleep, seconds, "the rollout engine does not finish"
        )

    def _shows(self, field: str) -> bool:
        return bool(rollout.PROGRESS[field].of(self._registers.read(rollout.PROGRESS.at())))
