"""Where a fit to field data starts, and where else it tries if that start loses the data."""

from contextlib import suppress

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.errors import FitError
from edgepinn.fitting.balance import unknown_sizes
from edgepinn.fitting.magnitudes import Magnitudes, inside
from edgepinn.fitting.pde.fitting import Fitting
from edgepinn.fitting.pde.lattice import Lattice
from edgepinn.progress import Progress

LOOSE_STEPS, ROUNDS = 10, 20
LOST, LOST_IF_SCATTERED = 0.3, 0.1
"""Residuals over the signal, above which other starts are tried. Scattered samples' noise is not known."""
RESTARTS = (10.0, 0.1, 300.0, 0.003)
"""These multiply the starts of the positive unknowns: all alike, and then each in an order of its own."""


def best_start(lattice: Lattice, random: np.random.Generator, progress: Progress) -> Fitting:
    """Settled. A speed has many false minima, so along a line, where a start is cheap, several are tried."""

    def settled(factors: Floats | float) -> Fitting:
        fitting = first_fitting(lattice, factors=factors)
        if not lattice.task.model.sources:
            # While the laws are loose the unknowns only have to explain the field, which has few false minima.
            fitting.step(fitting.held, LOOSE_STEPS)
        fitting.settle(ROUNDS, random, progress)
        return fitting

    fitting = settled(1.0)
    scalable = [unknown.positive and unknown.guess is None for unknown in lattice.task.pde.unknowns]
    if len(lattice.axes) > 2 or not any(scalable):
        return fitting
    shuffled = np.random.default_rng(0).permuted(np.tile(RESTARTS, (len(scalable), 1)), axis=1).T
    for factors in (*RESTARTS, *(shuffled if sum(scalable) > 1 else ())):
        if not _is_lost(fitting):
            break
        with suppress(np.linalg.LinAlgError):
            other = settled(factors)
            fitting = other if _misfit(other) < _misfit(fitting) / 2 else fitting
    return fitting


def _is_lost(fitting: Fitting) -> bool:
    if fitting.clouds:
        return not _misfit(fitting) < LOST_IF_SCATTERED
    return not (_misfit(fitting) < LOST or fitting.is_resolved)


def _misfit(fitting: Fitting) -> float:
    return float(fitting.noise_shares.max())


def first_fitting(lattice: Lattice, settled: bool = True, factors: Floats | float = 1.0) -> Fitting:
    """With `settled`, levels such as the air's start at the coolest frame; else well below the mean.

    `factors` multiply the starts of the positive unknowns.
    """
    task, model = lattice.task, lattice.task.model
    unit = {sensor.name: sensor.unit for sensor in model.sensors}
    levels = {unit[name]: level for name, level in task.levels.items()}
    if not all(spread for _, spread in levels.values()):
        raise FitError(
            "the readings never change, so they say nothing of the dynamics; check the sensor and the file"
        )
    spans = np.array([np.median(axis.half) for axis in lattice.axes])
    scales = [(variable.unit, span) for variable, span in zip(model.variables, spans, strict=True)]
    expected = Magnitudes(model, [*scales, *((name, spread) for name, (_, spread) in levels.items())])
    fields = [levels.get(field.unit, (0.0, expected(field))) for field in model.fields]
    fields += [(0.0, levels[unit[nuisance.owner]][1]) for nuisance in task.pde.nuisances]
    nodes = lattice.network.windows.shape[1], int(np.prod([len(s) for s in lattice.network.nodes]))
    weights = lattice.network.through([np.full(nodes, level) for level, _ in fields])
    first = {unit[stack.name]: float(stack.values.mean(axis=1).min()) for stack in task.stacks if settled}
    spreads = np.array([spread for _, spread in fields])
    named = {field.name: size for field, size in zip(model.fields, spreads, strict=False)}
    sizes, starts = unknown_sizes(model, task.pde.unknowns, expected, named, spans, task.drive), []
    for unknown, size, scaled in zip(task.pde.unknowns, sizes, sizes * factors, strict=True):
        level, spread = levels.get(unknown.unit, (0.0, 0.0))
        # Beside readings far from zero, an unknown in their unit is most often a level, such as the air's.
        likely = scaled if unknown.positive else size / 100
        if abs(level) > 3 * spread:
            likely = first.get(unknown.unit, level - 2 * spread)
        starts.append(inside(unknown, likely) if unknown.guess is None else unknown.guess)
    fitting = Fitting(lattice, weights, np.array(starts), spreads, sizes)
    fitting.follow_the_data()
    return fitting
