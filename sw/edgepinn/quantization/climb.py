"""Float networks in order of cost, from one ladder or from a race between several."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from edgepinn.progress import Progress
from edgepinn.quantization.loss import LEAST_TOLERANCE
from edgepinn.quantization.options import QuantizeOptions
from edgepinn.quantization.precisions import training_points
from edgepinn.quantization.target import DSPS, Shape, Target, multiplications, named
from edgepinn.quantization.training import Trained, Trainer

STEEPEST_GAIN = 2.5
"""Error falls no faster than this power of the multiplications; past the chip's size, that ends a ladder."""
LAGS = ((440, 1.5), (220, 2.5), (100, 6.0))
"""From so many multiplications on, a ladder ends once its error is so many times another's. Deep networks
start badly, and small ones cost little to train."""


@dataclass(eq=False)
class _Climber:
    trainer: Trainer
    ahead: list[Shape]
    reached: Shape = ()
    error: float = np.inf


def worth_quantizing(
    target: Target,
    options: QuantizeOptions,
    rng: np.random.Generator,
    progress: Progress,
    most: Callable[[], float],
) -> Iterator[Trained]:
    """Each network that meets the limits, and at the end the best one even if it does not.

    The climb ends before a network of more than `most()` multiplications.
    """
    climbers = []
    for ladder in target.ladders(options):
        points = training_points(target, options, ladder.activation, rng)
        trainer = Trainer(points, ladder.activation, rng, target.start(ladder.activation))
        climbers.append(_Climber(trainer, list(ladder.shapes)))
    offered = set()
    while racing := [climber for climber in climbers if climber.ahead]:
        climber = min(racing, key=lambda climber: multiplications(climber.ahead[-1 if options.width else 0]))
        shape = climber.reached = climber.ahead.pop(0)
        if multiplications(shape) > most():
            return
        progress(f"training a {named(shape)} {climber.trainer.activation.name} {target.noun}")
        trained = climber.trainer.train(shape)
        if options.width and climber.ahead:
            continue
        verdict = target.unquantized(trained.network)
        climber.error = float(verdict.rms.max())
        if climber.ahead and _beaten(climber, min(other.error for other in climbers), options.tolerance):
            climber.ahead.clear()
        if verdict.load <= max(1, LEAST_TOLERANCE / options.tolerance):
            offered.add((climber, shape))
            yield trained
    best = min(climbers, key=lambda climber: climber.error)
    if (best, best.reached) not in offered:
        yield best.trainer.train(best.reached, to_the_end=True)


def _beaten(climber: _Climber, least_error: float, tolerance: float) -> bool:
    cost = multiplications(climber.reached)
    reach = (multiplications(climber.ahead[-1]) / cost) ** STEEPEST_GAIN
    if multiplications(climber.ahead[0]) > DSPS and climber.error > reach * tolerance:
        return True
    lag = next((lag for least, lag in LAGS if cost >= least), np.inf)
    return climber.error > max(lag * least_error, tolerance)
