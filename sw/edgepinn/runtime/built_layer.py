"""One layer of the accelerator: the widths and the folding that its hardware fixes.

A neuron's shift needs no barrel shifter. The hardware drops a fixed number of bits, and a neuron that should
drop fewer has its weights and bias stored that much further left, in the bits that the multiplier has to spare.
Only where those cannot span the range of shifts is there a choice among a few fixed ones.
"""

from dataclasses import dataclass

import numpy as np

from edgepinn.runtime.network import Layer
from edgepinn.runtime.tables import TABLES, Table
from edgepinn.runtime.widths import MOST_BITS

# The DSP48E1 multiplies 25 bits by 18 and sums in 48 (UG479).
WIDE_PORT, NARROW_PORT, MOST_SUM_BITS = 25, 18, 48
LEAST_STORED_BITS, LEAST_SUM_BITS = 8, 10
"""Synthesis would put a narrower product in LUTs."""
MOST_NEURONS = 1024


def check_between(what: str, value: int, least: int, most: int) -> None:
    """These values are written into HDL, so nothing but an integer passes."""
    if type(value) is not int or not least <= value <= most:
        raise ValueError(f"{what} must be from {least} to {most}, not {value!r}")


@dataclass(frozen=True)
class BuiltActivation:
    function: str
    phase_bits: int
    bits: int
    lowest_shift: int
    highest_shift: int

    def __post_init__(self) -> None:
        if self.function not in TABLES:
            raise ValueError(f"the activation {self.function!r} is not known")
        check_between("a phase's bits", self.phase_bits, 4, MOST_BITS)
        check_between("a table's bits", self.bits, 2, MOST_BITS)
        check_between("the highest shift", self.highest_shift, -MOST_SUM_BITS, MOST_SUM_BITS)
        check_between("the lowest shift", self.lowest_shift, -MOST_SUM_BITS, self.highest_shift)

    @property
    def table(self) -> Table:
        return TABLES[self.function].sampled(self.phase_bits, self.bits)

    @property
    def wraps(self) -> bool:
        return self.function == "sine"

    @property
    def address_bits(self) -> int:
        return self.phase_bits - TABLES[self.function].folds

    @property
    def shifts(self) -> int:
        return self.highest_shift - self.lowest_shift + 1


@dataclass(frozen=True)
class BuiltLayer:
    """Each cycle, `pe` neurons take `simd` inputs. Neither need divide the layer: zero weights fill up."""

    inputs: int
    outputs: int
    operand_bits: int
    weight_bits: int
    accumulator_bits: int
    activation: BuiltActivation | None
    pe: int = 1
    simd: int = 1

    def __post_init__(self) -> None:
        check_between("a layer's inputs", self.inputs, 1, MOST_NEURONS)
        check_between("a layer's neurons", self.outputs, 1, MOST_NEURONS)
        check_between("the bits of a layer's inputs", self.operand_bits, 2, MOST_BITS)
        check_between("the bits of a weight", self.weight_bits, 2, min(MOST_BITS, self.weight_port))
        check_between("the bits of an accumulator", self.accumulator_bits, 2, 64)
        check_between("the bits of a sum", self.sum_bits, LEAST_SUM_BITS, MOST_SUM_BITS)
        check_between("PE", self.pe, 1, self.outputs)
        check_between("SIMD", self.simd, 1, self.inputs)

    @property
    def neuron_folds(self) -> int:
        return -(-self.outputs // self.pe)

    @property
    def synapse_folds(self) -> int:
        return -(-self.inputs // self.simd)

    @property
    def steps(self) -> int:
        """The cycles that one row occupies the layer."""
        return self.neuron_folds * self.synapse_folds

    @property
    def weight_port(self) -> int:
        return WIDE_PORT if self.operand_bits <= NARROW_PORT else NARROW_PORT

    @property
    def headroom(self) -> int:
        """How far left a neuron's weights can be stored."""
        if self.activation is None:
            return 0
        spare = min(self.weight_port - self.weight_bits, self.activation.shifts - 1)
        return max(0, spare if self.activation.wraps else min(spare, MOST_SUM_BITS - self.accumulator_bits))

    @property
    def choices(self) -> int:
        """The fixed shifts, `headroom` + 1 apart, from the highest down."""
        return -(-self.activation.shifts // (self.headroom + 1)) if self.activation else 1

    @property
    def sum_bits(self) -> int:
        """A phase that wraps needs none above its own, whatever the weights and the bias."""
        if self.activation and self.activation.wraps:
            return self.activation.highest_shift + self.activation.phase_bits
        return self.accumulator_bits + self.headroom

    @property
    def stored_bits(self) -> int:
        return min(max(LEAST_STORED_BITS, self.weight_bits + self.headroom), self.sum_bits)

    @property
    def span(self) -> int:
        """The words that each of the layer's stores takes up in a reload."""
        return 1 << (self.steps - 1).bit_length()

    @property
    def stores(self) -> int:
        """For each of `pe`: `simd` of weights and one of biases; after all those, one of choices if need be."""
        return self.pe * (self.simd + 1 + (self.choices > 1))

    def misfit(self, layer: Layer, operand_bits: int) -> str | None:
        for what, needed, held in (
            ("inputs", operand_bits, self.operand_bits),
            ("weights", layer.weight_bits, self.weight_bits),
        ):
            if needed != held:
                return f"has {what} of {needed} bits, and the hardware {held}"
        if self.activation and layer.table:
            built, table = self.activation, layer.table
            if (table.function, table.phase_bits) != (built.function, built.phase_bits):
                return (
                    f"has a {table.function} of a {table.phase_bits}-bit phase, "
                    f"and the hardware a {built.function} of a {built.phase_bits}-bit one"
                )
            if not np.array_equal(table.entries, built.table.entries):
                return f"has other entries in its {table.function} table than the hardware"
            if layer.shifts.min() < built.lowest_shift or layer.shifts.max() > built.highest_shift:
                return f"has a shift outside the hardware's {built.lowest_shift} to {built.highest_shift}"
            if built.wraps:
                return None
        if layer.accumulator_bound(operand_bits) >> (self.accumulator_bits - 1):
            return f"could overflow the hardware's {self.accumulator_bits}-bit accumulators"
        return None
