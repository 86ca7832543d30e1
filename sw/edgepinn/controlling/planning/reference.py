"""The costs of rollouts in fixed point, which the rollout engine is held to."""

from collections.abc import Callable

import numpy as np

from edgepinn.arrays import Floats, Ints, Mask
from edgepinn.controlling.planning.program import HALF, Costing, Program, rate_drop
from edgepinn.errors import ControlError
from edgepinn.runtime import IntegerNetwork, engine
from edgepinn.runtime.widths import largest, signed

_DOUBLE_BITS = 53


class Predictor:
    """The integer network on columns of words. Its products are in float64, which is exact, and quicker."""

    def __init__(self, network: IntegerNetwork) -> None:
        if max(network.accumulator_bits) > _DOUBLE_BITS:
            raise ControlError(f"the network's sums need over {_DOUBLE_BITS} bits; quantize with fewer")
        self._input_bits = network.input_bits
        self._buffers: list[tuple[Floats, Ints]] = []  # Fresh pages for each step would double a plan's time.
        self._layers = []
        for layer in network.layers:
            scale = 2.0 ** -(layer.shifts[:, None] if layer.table else rate_drop(network))
            values = layer.table.unfolded.astype(np.float64) if layer.table else np.empty(0)
            self._layers.append((layer.weights * scale, layer.bias[:, None] * scale, layer.table, values))

    def __call__(self, words: Ints) -> Ints:
        x: Floats = operands(words, self._input_bits).astype(np.float64)
        if not self._buffers or self._buffers[0][0].shape[1] != x.shape[1]:
            shapes = [(len(weights), x.shape[1]) for weights, *_ in self._layers]
            self._buffers = [(np.empty(shape), np.empty(shape, np.int64)) for shape in shapes]
        for (weights, bias, table, values), (floats, sums) in zip(self._layers, self._buffers, strict=True):
            x = np.matmul(weights, x, out=floats)
            x += bias
            sums[:] = np.floor(x, out=x)
            if table:
                values.take(table.address(sums).astype(np.intp, copy=False), out=x, mode="clip")
        return sums.copy()


def operands(words: Ints, bits: int) -> Ints:
    """Words as the network takes them: rounded half up to its bits, in narrow range."""
    drop, limit = engine.WORD_BITS - bits, largest(bits)
    return np.minimum(np.maximum((words + (1 << drop >> 1)) >> drop, -limit), limit)


def roll_out(program: Program, rates: Callable[[Ints], Ints], start: Ints, commands: Ints) -> Ints:
    """`start` has a word for each of the network's inputs, and `rates` maps columns of those to its sums."""
    gain, shift, drift, wraps = (column[:, None] for column in vars(program.stepping).values())
    states, varied = len(gain), len(gain) + commands.shape[1]
    words = np.repeat(start[:, None], program.rollouts, axis=1)
    costs = np.zeros(program.rollouts, np.int64)
    for step, command in enumerate(commands, start=1):
        words[states:varied] = command
        moved = words[:states] + (rates(words) * gain >> shift) + drift
        moved = np.where(wraps, signed(moved, engine.WORD_BITS), moved)
        words[:states] = np.minimum(np.maximum(moved, -HALF), HALF - 1)
        squares, beyond = _terms(program.costing, words[:varied], step == program.horizon)
        beyond |= (words[:states] != moved).any(axis=0)
        costs += squares + (beyond.astype(np.int64) << engine.BREACH_SHIFT)
    return costs


def _terms(costing: Costing, words: Ints, last: bool) -> tuple[Ints, Mask]:
    sums = (costing.coefficient.astype(np.float64) @ words.astype(np.float64)).astype(np.int64)
    term = signed((sums >> engine.COEFFICIENT_FRACTION) + costing.bias[:, None], engine.WORD_BITS)
    weighted = term * (costing.last_root if last else costing.root)[:, None] >> (engine.WORD_BITS - 1)
    beyond = (term < costing.floor[:, None]) | (term > costing.ceiling[:, None])
    return (weighted * weighted >> engine.SQUARE_DROP).sum(axis=0), np.logical_or.reduce(beyond)
