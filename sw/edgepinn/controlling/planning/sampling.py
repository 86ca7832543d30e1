"""One step of MPPI (Williams et al., 2017), on words: draw commands, score them, and take their weighted mean.

Nothing in it is tuned to a plant. The rollouts share out eight amplitudes and four lengths of time for which a
perturbation is held, so that one plan both explores and refines. The temperature is an eighth of the power of
two above the spread of the `ELITE` least costs; the dearer rollouts would weigh under 1/16, and are left out.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from edgepinn.arrays import Ints
from edgepinn.controlling.planning.program import Program
from edgepinn.runtime.engine import ELITE, ROUNDS, WORD_BITS

Score = Callable[[Ints], Ints]
"""From commands (horizon, controls, rollouts) to each rollout's cost."""

_Halves = NDArray[np.integer]
"""Of type uint16, whose sums and shifts wrap."""
_LEVEL_BITS = 6


def improve(program: Program, nominal: Ints, seed: int, score: Score) -> tuple[Ints, int]:
    """The next sequence of commands (horizon, controls), and the least cost."""
    commands = draw(program, nominal, seed)
    costs = score(commands)
    elite = np.argsort(costs, kind="stable")[:ELITE]
    weights = weigh(costs[elite])
    return commands[:, :, elite] @ weights // weights.sum(), int(costs[elite[0]])


def draw(program: Program, nominal: Ints, seed: int) -> Ints:
    """Rollout 0 is the nominal sequence. Of the others' numbers, bits 0 to 2 choose the amplitude, bits 3 and 4
    the hold, and the rest when the first hold ends."""
    step, control, rollout = np.ix_(
        *(np.arange(size, dtype=np.uint16) for size in (*nominal.shape, program.rollouts))
    )
    hold = (step + (rollout >> 5)) >> (1 + (rollout >> 3 & 3))
    least, most, narrowing = (column[:, None] for column in vars(program.commanding).values())
    perturbation = (
        noise(rollout | control << 12, hold, seed) << (WORD_BITS - 16) >> (narrowing + (rollout[0] & 7))
    )
    perturbation[:, :, 0] = 0
    return np.clip(nominal[:, :, None] + perturbation, least, most)


def noise(x: _Halves, y: _Halves, seed: int) -> Ints:
    """Triangular within 2^16 of zero: two counters go through rounds of Speck32 (Beaulieu et al., 2013), with
    the seed's halves in turn as keys, and are added."""
    for number in range(ROUNDS):
        x = ((x >> 7 | x << 9) + y) ^ np.uint16(seed >> 16 * (number % 2) & 0xFFFF)
        y = (y << 2 | y >> 14) ^ x
    return x.view(np.int16).astype(np.int64) + y.view(np.int16)


def weigh(costs: Ints) -> Ints:
    """2^(-excess / temperature) of rising costs, in straight lines between whole powers."""
    excess = costs - costs[0]
    level = excess << _LEVEL_BITS >> int(excess[-1]).bit_length()
    return (16 - (level & 7)) << (7 - (level >> 3))
