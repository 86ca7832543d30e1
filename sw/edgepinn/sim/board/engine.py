"""A fast model of the rollout engine's registers. A plan ends as soon as it is started."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial

import numpy as np

from edgepinn.arrays import Ints
from edgepinn.board.engine import plan_cycles
from edgepinn.board.registers import rollout
from edgepinn.board.registers.definition import WORD_BYTES, Register
from edgepinn.controlling.planning.hardware import REGISTERS
from edgepinn.controlling.planning.program import Commanding, Costing, Program, Stepping
from edgepinn.controlling.planning.reference import operands, roll_out
from edgepinn.controlling.planning.sampling import improve
from edgepinn.runtime import engine
from edgepinn.runtime.build import Build
from edgepinn.runtime.widths import signed

_SHARED = {
    register.at(n)
    for register in (rollout.ROLLOUTS, rollout.HORIZON, rollout.TERMS, rollout.INPUT)
    for n in range(register.count)
}
"""The settings that SELECT has no say in."""


class EngineModel:
    def __init__(self, build: Build, network: Callable[[Ints], Ints]) -> None:
        self._build, self._network, self._selected = build, network, 0
        self._words = np.zeros(
            (engine.MOST_INPUTS, _columns(rollout.COMMAND, engine.MOST_STEPS).stop), np.int64
        )
        self._results: dict[int, int] = {}

    def read(self, offset: int) -> int:
        if rollout.COMMAND.at() <= offset <= rollout.COMMAND.at(engine.MOST_STEPS - 1):
            return int(self._words[self._selected, offset // WORD_BYTES]) % (1 << engine.WORD_BITS)
        return self._results.get(offset, 0)

    def write(self, offset: int, value: int) -> None:
        if offset == rollout.START.at():
            self._plan(value)
        elif offset == rollout.SELECT.at():
            self._selected = value % len(self._words)
        elif offset // WORD_BYTES < self._words.shape[1]:
            self._words[0 if offset in _SHARED else self._selected, offset // WORD_BYTES] = value

    def _plan(self, seed: int) -> None:
        inputs, states, controls = self._build.shape[0], self._build.shape[-1], self._build.controls
        words = signed(self._words, engine.WORD_BITS)

        def held(register: Register, count: int = 1) -> Ints:
            return words[:, _columns(register, count)]

        def part(kind: type, rows: int) -> dict[str, Ints]:
            return {field.name: held(REGISTERS[field.name])[:rows, 0] for field in fields(kind)}

        rollouts, horizon, terms = (
            int(held(register)[0, 0]) for register in (rollout.ROLLOUTS, rollout.HORIZON, rollout.TERMS)
        )
        coefficient = held(rollout.COEFFICIENT, states + controls)[:terms]
        program = Program(
            rollouts,
            horizon,
            Stepping(**part(Stepping, states)),
            Commanding(**part(Commanding, controls)),
            Costing(**part(Costing, terms) | {"coefficient": coefficient}),
        )
        score = partial(roll_out, program, self._rates, held(rollout.INPUT, inputs)[0])
        commands, least = improve(program, held(rollout.COMMAND, horizon)[:controls].T, seed, score)
        self._words[:controls, _columns(rollout.COMMAND, horizon)] = commands.T
        self._results = {
            rollout.PROGRESS.at(): rollout.PROGRESS.word(DONE=1),
            rollout.ELAPSED.at(): plan_cycles(self._build, rollouts, horizon, terms),
            rollout.COST_LOW.at(): least % (1 << 32),
            rollout.COST_HIGH.at(): least >> 32,
        }

    def _rates(self, words: Ints) -> Ints:
        last = self._build.layers[-1]
        sums = self._network(operands(words, self._build.input_bits).T).T
        return sums >> engine.rate_drop(last.inputs, last.operand_bits, last.weight_bits)


def _columns(register: Register, count: int) -> slice:
    first = register.at() // WORD_BYTES
    return slice(first, first + count)
