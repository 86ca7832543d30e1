"""The search for the cheapest design: first the fewest multiplications, and then the fewest bits.

Networks grow until one keeps to the aim at the usual precision, which has weights of at most 12 bits and
accumulators under 2^24. A design that needs more bits, or that meets the limits with less in hand, is kept
while a few larger networks are tried, and is used if none of them does better.
"""

from dataclasses import dataclass

import numpy as np

from edgepinn.errors import QuantizeError
from edgepinn.progress import Progress
from edgepinn.quantization.climb import worth_quantizing
from edgepinn.quantization.options import QuantizeOptions
from edgepinn.quantization.precisions import (
    BY_COST,
    Design,
    Precisions,
    generous_precision,
    training_points,
    usual_precision,
)
from edgepinn.quantization.pruning import pruned, wider_shape
from edgepinn.quantization.target import DSPS, Shape, Target, multiplications, named
from edgepinn.quantization.verdict import ROLLOUT_LIMITS, Verdict

PATIENCE = 3
"""Larger networks to try once a design has the usual precision and meets the second aim."""
WORTH = 1.5
"""Nor are they worth more than so many times its multiplications, if its arithmetic is exact."""
PROGRESS = 0.95
"""Until one meets the limits, the search gives up when as many in a row fail to bring the errors below this
share."""
HOPELESS = 3.0
"""Short of this many times the limits, the usual precision and the second aim are worth any network that fits
the chip, or for a field that fits it in `FOLDS` cycles."""
FOLDS = 3


@dataclass(frozen=True, eq=False)
class _Found:
    design: Design
    precisions: Precisions

    @property
    def shortcomings(self) -> tuple[bool, bool, int]:
        """Worst first."""
        return not self.design.exact, not self.design.precision.capped, self.design.verdict.grade

    @property
    def will_do(self) -> bool:
        return self.design.precision.capped and self.design.verdict.grade <= 1

    @property
    def spares_folding(self) -> bool:
        """A little more in hand is not worth half the rate."""
        return self.will_do and self.design.exact and multiplications(self.design.network.shape) <= DSPS


def search(target: Target, options: QuantizeOptions, rng: np.random.Generator, progress: Progress) -> Design:
    """Raises `QuantizeError` if no design meets the limits."""
    passing: list[_Found] = []
    failing: list[Design] = []
    setbacks = 0

    def most() -> float:
        must_fit = any(found.spares_folding for found in passing) if target.foldable else bool(passing)
        good = (found.design for found in passing if found.will_do and found.design.exact)
        return min([DSPS if must_fit else np.inf, *(WORTH * multiplications(d.network.shape) for d in good)])

    for trained in worth_quantizing(target, options, rng, progress, most):
        shape = trained.network.shape
        progress(f"quantizing the {named(shape)} {trained.network.activation.name} {target.noun}")
        precisions = Precisions(trained, target, options)
        design = precisions.design(usual_precision(target, options))
        if (wider := wider_shape(shape, options.prune)) != shape:
            progress(f"pruning a {named(wider)} {target.noun}")
            # A stream of its own leaves the direct networks as they would be with no pruning.
            design, precisions = _better_pruned(design, precisions, wider, rng.spawn(1)[0])
        if passing:
            settled = any(found.will_do for found in passing)
            setbacks += settled or design.load > HOPELESS or multiplications(shape) > FOLDS * DSPS
        else:
            if design.load > 1:
                design = min(design, precisions.design(generous_precision(target, options)), key=_load)
            stalled = design.load > max(1, PROGRESS * min(map(_load, failing), default=np.inf))
            setbacks = setbacks + 1 if stalled else 0
        if design.load > 1:
            failing.append(design)
        else:
            passing.append(_Found(design, precisions))
        if setbacks == PATIENCE or (passing and not any(passing[-1].shortcomings)):
            break
    if not passing:
        closest = min(failing, key=_load)
        if options.best_effort:
            return closest
        raise QuantizeError(_failure(target, options, closest))
    progress("choosing the bit widths")
    best = min(passing, key=lambda found: found.shortcomings)
    return best.precisions.cheapen(best.design)


def _better_pruned(
    design: Design, precisions: Precisions, wider: Shape, rng: np.random.Generator
) -> tuple[Design, Precisions]:
    """The same two, unless a network pruned to their shape has less error, and more in hand, at the same bits."""
    target, options = precisions.target, precisions.options
    points = training_points(target, options, design.network.activation, rng)
    others = Precisions(pruned(precisions.trained.network, wider, points, rng), target, options)
    rival = others.design(usual_precision(target, options))
    wins = rival.verdict.beats(design.verdict) and rival.exact >= design.exact
    return (rival, others) if wins else (design, precisions)


def _load(design: Design) -> float:
    return design.load


def _failure(target: Target, options: QuantizeOptions, closest: Design) -> str:
    verdict = closest.verdict
    given = [name for name in ("width", *BY_COST) if getattr(options, name) is not None]
    remedies = [f"leave out or raise {', '.join(given)}"] if given else []
    if options.activation:
        remedies.append("leave out activation")
    remedies += verdict.looser
    floors = np.spacing(target.extremes.astype(np.float32)) / np.sqrt(12) / target.magnitudes
    if floors.max() > max(verdict.rms.max() / 2, 1e-6):
        coarse = target.sources[int(floors.argmax())]
        remedies.append(f"model {coarse} as a difference from its usual value, which float32 resolves better")
    else:
        remedies.append(target.easier)
    return f"{target.name}: {reached(target, closest)}; {', or '.join(remedies)}"


def reached(target: Target, closest: Design) -> str:
    verdict, bits, network = closest.verdict, closest.precision, closest.network
    return (
        f"no {target.noun} meets a tolerance of {target.tolerance:g}"
        f"{' and the rollout check' * bool(verdict.rollouts)}; the best reached {_errors(verdict)}, with a "
        f"{named(network.shape)} {network.activation.name} network, {bits.weight_bits}-bit weights, "
        f"{bits.activation_bits}-bit activations and a {bits.phase_bits}-bit phase"
    )


def _errors(verdict: Verdict) -> str:
    drifts = [
        f"{error:.2%} in {name} (limit {ROLLOUT_LIMITS[name]:.1%})"
        for name, error in verdict.rollout_errors.items()
    ]
    return f"{verdict.rms.max():.2e}" + (f" in one step, and {' and '.join(drifts)}" if drifts else "")
