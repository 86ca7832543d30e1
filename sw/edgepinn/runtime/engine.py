"""The rollout engine's sizes, which its RTL, its integer reference and `compile` share."""

from edgepinn.runtime.built_layer import WIDE_PORT

WORD_BITS = 24
"""Of a state, a command or a term. A word spans its port's range, so an angle wraps as two's complement does."""
FACTOR_BITS = 18
"""Of whatever multiplies a word: a DSP's narrow port."""
COEFFICIENT_FRACTION = 15
SQUARE_DROP = 4
"""The low bits that a term's square loses."""
BREACH_SHIFT = 42
"""A step beyond a limit costs this power of two: more than all the terms of all the steps can."""
ROUNDS = 8
"""Of the generator."""
ELITE = 32
"""The cheapest rollouts, which have a weight."""
TERM_LANES = 2
"""The terms that the engine works out in a cycle."""
MOST_INPUTS, MOST_CONTROLS, MOST_TERMS, MOST_STEPS, MOST_ROLLOUTS = 32, 8, 16, 256, 4096


def rate_drop(inputs: int, operand_bits: int, weight_bits: int) -> int:
    """The low bits that the last layer's sums lose to fit a DSP, with room for a bias as large as they are."""
    return max(0, operand_bits + weight_bits + inputs.bit_length() - WIDE_PORT)
