"""The int64 reference that Brevitas, the QONNX graph and the hardware are held to.

Each layer forms `accumulator = weights @ x + bias` with no rounding. A hidden layer then shifts it, by
that neuron's own count, to a phase, and looks that up in the layer's table. The last layer's accumulators are
the outputs. Constructors raise `ValueError` for what the arithmetic could not hold.
"""

from dataclasses import dataclass, field

import numpy as np

from edgepinn.arrays import Ints
from edgepinn.runtime.tables import Table
from edgepinn.runtime.widths import MOST_BITS, check_range, largest, shifted


@dataclass(frozen=True, eq=False)
class Layer:
    weights: Ints
    """(outputs, inputs), in narrow range."""
    bias: Ints
    weight_bits: int
    table: Table | None = None
    shifts: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    """For each neuron with a table: the low bits that its phase drops, rounding down, or the zeros that it
    gains if negative."""

    def __post_init__(self) -> None:
        if self.weights.ndim != 2 or self.bias.shape != self.weights.shape[:1]:
            raise ValueError("a layer needs a matrix of weights, and one bias for each of its rows")
        check_range("weights", self.weights, largest(self.weight_bits))
        check_range("biases", self.bias, 1 << (2 * MOST_BITS))
        if self.shifts.shape != (self.bias.shape if self.table else (0,)):
            raise ValueError("a layer needs one shift for each neuron with a table, and no other")
        if self.table:
            check_range("shifts", self.shifts, 2 * MOST_BITS)

    def __call__(self, x: Ints) -> Ints:
        accumulator = x @ self.weights.T + self.bias
        if self.table is None:
            return accumulator
        return self.table(shifted(accumulator, self.shifts))

    def accumulator_bound(self, input_bits: int) -> int:
        """No partial sum exceeds this magnitude, in whatever order its terms are added."""
        sums = np.abs(self.weights).sum(axis=1).tolist()
        return max(s * largest(input_bits) + abs(b) for s, b in zip(sums, self.bias.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class IntegerNetwork:
    input_bits: int
    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        if [layer.table is None for layer in self.layers] != [False] * (len(self.layers) - 1) + [True]:
            raise ValueError("every layer but the last needs a table, and the last has none")
        if [layer.weights.shape[1] for layer in self.layers] != list(self.shape[:-1]):
            raise ValueError("a layer's inputs do not match the outputs of the layer before it")
        gained = [-int(layer.shifts.min(initial=0)) for layer in self.layers]
        if any(bits + zeros > 64 for bits, zeros in zip(self.accumulator_bits, gained, strict=True)):
            raise ValueError("an accumulator could overflow 64 bits")

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.layers[0].weights.shape[1], *(len(layer.bias) for layer in self.layers))

    @property
    def multiplications(self) -> int:
        return sum(layer.weights.size for layer in self.layers)

    @property
    def operand_bits(self) -> tuple[int, ...]:
        """The width of what each layer multiplies by its weights."""
        return (self.input_bits, *(layer.table.bits for layer in self.layers if layer.table))

    @property
    def accumulator_bits(self) -> tuple[int, ...]:
        """For each layer, the width, with the sign, that no input can overflow."""
        pairs = zip(self.layers, self.operand_bits, strict=True)
        return tuple(layer.accumulator_bound(bits).bit_length() + 1 for layer, bits in pairs)

    @property
    def exact_in_float32(self) -> bool:
        """Whether every accumulator stays under 2^24, so that float32 back ends cannot round one."""
        return max(self.accumulator_bits) <= MOST_BITS + 1

    def __call__(self, x: Ints) -> Ints:
        """(rows, inputs) to (rows, outputs). An input beyond `input_bits` saturates."""
        limit = largest(self.input_bits)
        x = np.minimum(np.maximum(x, -limit), limit)
        for layer in self.layers:
            x = layer(x)
        return x
