"""The rollout engine's sizes, which its RTL, its integer reference and `compile` share."""

from edgepinn.runtime.built_layer import WIDE_PORT
from edgepinn.runtime.deployment import Deployment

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
LOOP_CYCLES = 7
"""From a state to the next, besides the datapath's."""
MOST_INPUTS, MOST_CONTROLS, MOST_TERMS, MOST_STEPS, MOST_ROLLOUTS = 32, 8, 16, 256, 4096


def engine_controls(deployment: Deployment) -> int:
    """The controls of the engine that `compile` builds for it: none, if it is beyond the engine's sizes."""
    controls = len(deployment.controls)
    return controls if controls <= MOST_CONTROLS and len(deployment.inputs) <= MOST_INPUTS else 0


def rate_drop(inputs: int, operand_bits: int, weight_bits: int) -> int:
    """The low bits that the last layer's sums lose to fit a DSP, with room for a bias as large as they are."""
    return max(0, operand_bits + weight_bits + inputs.bit_length() - WIDE_PORT)
