"""The integers that a bit width holds."""

import numpy as np

from edgepinn.arrays import Ints

MOST_BITS = 24
"""Of a weight, an input or an activation: float32 holds any such integer exactly."""


def largest(bits: int) -> int:
    """The largest magnitude in narrow range, which leaves out the most negative two's-complement value."""
    if not 2 <= bits <= MOST_BITS:
        raise ValueError(f"a width of {bits} bits is not between 2 and {MOST_BITS}")
    return (1 << (bits - 1)) - 1


def signed(values: Ints, bits: int) -> Ints:
    """Their low bits, as two's complement."""
    return values << (64 - bits) >> (64 - bits)


def shifted(values: Ints, shifts: Ints) -> Ints:
    """To the right, rounding down, or to the left by a negative count."""
    return values >> np.maximum(shifts, 0) << np.maximum(-shifts, 0)


def check_range(what: str, values: Ints, limit: int) -> None:
    if values.dtype != np.int64 or values.size == 0 or values.min() < -limit or values.max() > limit:
        raise ValueError(f"{what} must be 64-bit integers between {-limit} and {limit}")
