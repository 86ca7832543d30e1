"""New weights for a shape and bit widths that are given, so that built hardware can load them.

The earlier search left no neuron or bit to spare. So where one start has too little in hand, others are tried.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from edgepinn.errors import QuantizeError
from edgepinn.progress import Progress
from edgepinn.quantization.activations import ACTIVATIONS
from edgepinn.quantization.likeness import Likeness
from edgepinn.quantization.options import QuantizeOptions
from edgepinn.quantization.precisions import BY_COST, Design, Precisions, training_points, usual_precision
from edgepinn.quantization.search import HOPELESS, reached
from edgepinn.quantization.target import Shape, Target, named
from edgepinn.quantization.training import Trainer

STARTS = 6
LEAST_STARTS = 2
"""Before errors of `HOPELESS` times the limits end the attempt."""


def refit(
    target: Target, like: Likeness, options: QuantizeOptions, rng: np.random.Generator, progress: Progress
) -> Design:
    """Raises `QuantizeError` if no start meets the limits, or gives weights that the build can load."""
    ports = len(target.inputs), len(target.outputs)
    if ports != (like.shape[0], like.shape[-1]):
        raise QuantizeError(
            f"{target.name}: its {target.noun} has {ports[0]} inputs and {ports[1]} outputs, and {like.source} "
            f"is {named(like.shape)}; give --like a build of the same model, or leave it out"
        )
    bits = {name: getattr(like, name) for name in BY_COST}
    options = replace(options, like=None, activation=like.activation, **bits)

    def misfit(design: Design) -> str | None:
        return like.build.misfit(design.deployment.network) if like.build else None

    def shortcomings(design: Design) -> tuple[bool, float, bool, float]:
        return bool(misfit(design)), max(design.load, 1), not design.exact, design.verdict.strain

    designs: list[Design] = []
    for start in range(1, STARTS + 1):
        designs += _designs(target, like, options, rng, progress)
        best = min(designs, key=shortcomings)
        if (best.verdict.grade <= 1 and not misfit(best)) or (start >= LEAST_STARTS and best.load > HOPELESS):
            break
    anew = "leave out --like, and compile again for a new bitstream"
    if cause := misfit(best):
        raise QuantizeError(
            f"{target.name}: {like.source} cannot load the new weights, since {cause}; {anew}"
        )
    if best.load > 1:
        raise QuantizeError(
            f"{target.name}: in the shape and bit widths of {like.source}, "
            f"{reached(target, best)}; {', or '.join([*best.verdict.looser, target.easier, anew])}"
        )
    return best


def _designs(
    target: Target, like: Likeness, options: QuantizeOptions, rng: np.random.Generator, progress: Progress
) -> Iterator[Design]:
    """From one start: with accumulators that float32 holds, and with wider ones if those will not do."""
    precision, activation = usual_precision(target, options), ACTIVATIONS[like.activation]
    points = training_points(target, options, activation, rng)
    trainer = Trainer(points, activation, rng, target.start(activation))
    for shape in (*_smaller(target, like.shape, options), like.shape):
        progress(f"training a {named(shape)} {like.activation} {target.noun}")
        trained = trainer.train(shape, to_the_end=shape == like.shape)
    progress(f"quantizing the {named(like.shape)} {like.activation} {target.noun}")
    precisions = Precisions(trained, target, options)
    yield (design := precisions.cheapen(precisions.design(precision)))
    if design.load > 1:
        yield precisions.cheapen(precisions.design(replace(precision, capped=False)))


def _smaller(target: Target, goal: Shape, options: QuantizeOptions) -> list[Shape]:
    """The shapes through which the search itself would grow a network to this one."""
    shapes = (shape for ladder in target.ladders(options) for shape in ladder.shapes)
    return [s for s in shapes if len(s) == len(goal) and s != goal and np.less_equal(s, goal).all()]
