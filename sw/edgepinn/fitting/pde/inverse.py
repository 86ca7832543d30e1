"""From field data to its fit: a start, few windows, and then as many as the data or the laws ask for."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from edgepinn.errors import FitError
from edgepinn.fitting.laws.field import relearned
from edgepinn.fitting.magnitudes import Magnitudes, inside
from edgepinn.fitting.network import Axis
from edgepinn.fitting.pde.fitting import Fitting
from edgepinn.fitting.pde.lattice import Lattice, even_axis
from edgepinn.fitting.pde.separation import ACTIVE, MOST_ACTIVE_SHARE, separated
from edgepinn.fitting.pde.survey import MOST_CELLS, first_axes
from edgepinn.fitting.pde.task import FieldTask
from edgepinn.model.definition import Unknown
from edgepinn.progress import Progress

FIRST_ROUNDS, LATER_ROUNDS = 20, 4
ROUGH_WINDOWS, FEWEST_WINDOWS = 2, 3
RESOLVED = 1.2
"""Residuals over the noise."""
LOST = 0.3
"""Residuals over the signal, above which other starts are tried."""
RESTARTS = (10.0, 0.1, 3.0, 30.0, 0.3, 100.0)
FEW_CELLS = 80
MOST_REFINEMENTS = 12
# A window's finest detail, as a share of the field.
COARSEST_DETAIL, FINEST_DETAIL = 1e-2, 1e-4


def fit_to_data(task: FieldTask, random: np.random.Generator, progress: Progress) -> Fitting:
    progress("choosing windows")
    wanted = first_axes(task, any(nuisance.static for nuisance in task.pde.nuisances))
    if not task.has_physics:
        return _smoothed(_first_fitting(Lattice(task, wanted)), random)
    if _is_wave(task) and len(wanted) == 2:
        # Windows that are just short enough to show a wave are too long to carry it.
        wanted[0] = wanted[0].split(np.ones(len(wanted[0]), dtype=bool))
    # The unknowns and the sources are first found on few windows, where a round is cheap.
    rough = list(wanted)
    if len(wanted) == 3 and task.stacks:
        wanted = _with_room_for_the_laws(task, wanted)
    for i, axis in enumerate(wanted if len(wanted) > 2 else ()):
        if i and len(axis) > ROUGH_WINDOWS:
            rough[i] = even_axis(task.marks(i), ROUGH_WINDOWS, axis.points, axis.periodic)
    fitting = _first_fitting(Lattice(task, rough))
    fitting.settle(FIRST_ROUNDS, random, progress)
    fitting = _restarted(fitting, random, progress)
    if _is_resolved(fitting) and _activity(fitting) > MOST_ACTIVE_SHARE:
        # A source that is active all over may only be standing in for a level that started wrong.
        other = _first_fitting(fitting.lattice, settled=False)
        other.settle(FIRST_ROUNDS, random, progress)
        fitting = min(fitting, other, key=_activity)
    if fitting.free_what_is_needed():
        fitting.settle(FIRST_ROUNDS, random, progress)
    fitting = relearned(relearned(fitting, random, progress), random, progress)
    for _ in range(MOST_REFINEMENTS):
        short = any(len(a) > len(b) for a, b in zip(wanted, fitting.lattice.axes, strict=True))
        if (axes := wanted if short else _refined(fitting)) is None:
            break
        coarse, lattice = fitting, Lattice(fitting.task, axes)
        weights = lattice.carried(coarse.lattice.network, coarse.weights)
        fitting = Fitting(lattice, weights, coarse.unknowns, coarse.sizes, coarse.coding.size)
        fitting.inherit(coarse)
        fitting.settle(LATER_ROUNDS, random, progress)
    fitting = relearned(fitting, random, progress)
    if _activity(fitting) > MOST_ACTIVE_SHARE and not _is_resolved(fitting):
        # The equation explains too little of this scene to say where it needs no source.
        for placed, trust in zip(fitting.lattice.collocated, fitting.laws, strict=True):
            if placed.law.source is not None:
                trust.tolerances = np.maximum(trust.tolerances, trust.most / 30)
        for trust in fitting.priors:
            trust.tolerances = np.array([trust.most]) if np.isfinite(trust.most) else trust.tolerances
        fitting.step(np.ones_like(fitting.held), 1)
    elif (split := separated(fitting)) is not None:
        fitting = split
        fitting.settle(FIRST_ROUNDS, random, progress)
    return fitting


def _restarted(fitting: Fitting, random: np.random.Generator, progress: Progress) -> Fitting:
    """A wave's speed has many false minima, so a fit along a line that has lost its data starts elsewhere."""
    if (
        not _is_wave(fitting.task)
        or len(fitting.lattice.axes) > 2
        or not any(map(_is_scalable, fitting.task.pde.unknowns))
    ):
        return fitting
    for factor in RESTARTS:
        if _misfit(fitting) < LOST:
            break
        other = _first_fitting(fitting.lattice, factor=factor)
        with suppress(np.linalg.LinAlgError):
            other.settle(FIRST_ROUNDS, random, progress)
            fitting = other if _misfit(other) < _misfit(fitting) / 2 else fitting
    return fitting


def _is_wave(task: FieldTask) -> bool:
    return task.model.has_time and task.pde.highest[0] > 1


def _is_scalable(unknown: Unknown) -> bool:
    return unknown.positive and unknown.guess is None


def _misfit(fitting: Fitting) -> float:
    return float(fitting.noise_shares.max())


def _with_room_for_the_laws(task: FieldTask, axes: list[Axis]) -> list[Axis]:
    """Few samples show little detail, yet the laws can place more."""
    time, *space = axes
    for i, axis in enumerate(space):
        if len(axis) < FEWEST_WINDOWS < len(np.unique(task.stacks[0].positions[:, i])) / axis.points:
            space[i] = even_axis(task.marks(i + 1), FEWEST_WINDOWS, axis.points, axis.periodic)
    if len(time) * np.prod([len(axis) for axis in space]) < FEW_CELLS:
        time = time.split(np.ones(len(time), dtype=bool))
    return [time, *space]


def _is_resolved(fitting: Fitting) -> bool:
    return all(fitting.excess_noise(observation) < RESOLVED for observation in fitting.stacks)


def _activity(fitting: Fitting) -> float:
    """The largest share of places at which an equation needs its source."""
    each = zip(fitting.lattice.collocated, fitting.laws, strict=True)
    return max(
        float(np.mean(t.tolerances > ACTIVE * t.least)) for placed, t in each if placed.law.is_equation
    )


def _first_fitting(lattice: Lattice, settled: bool = True, factor: float = 1.0) -> Fitting:
    """With `settled`, levels such as the air's start at the coolest frame; else well below the mean.

    `factor` multiplies the starts of the positive unknowns.
    """
    task, model = lattice.task, lattice.task.model
    unit = {sensor.name: sensor.unit for sensor in model.sensors}
    levels = {unit[one.name]: (float(one.values.mean()), float(one.values.std())) for one in task.samples}
    if not all(spread for _, spread in levels.values()):
        raise FitError(
            "the readings never change, so they say nothing of the dynamics; check the sensor and the file"
        )
    scales = [
        (v.unit, float(np.median(axis.half))) for v, axis in zip(model.variables, lattice.axes, strict=True)
    ]
    expected = Magnitudes(model, [*scales, *((name, spread) for name, (_, spread) in levels.items())])
    fields = [levels.get(field.unit, (0.0, expected(field))) for field in model.fields]
    fields += [(0.0, levels[unit[nuisance.owner]][1]) for nuisance in task.pde.nuisances]
    nodes = lattice.network.windows.shape[1], int(np.prod([len(s) for s in lattice.network.nodes]))
    weights = lattice.network.through([np.full(nodes, level) for level, _ in fields])
    first = {unit[stack.name]: float(stack.values.mean(axis=1).min()) for stack in task.stacks if settled}
    sizes, starts = np.array([expected.of_unknown(unknown) for unknown in task.pde.unknowns]), []
    for unknown, size in zip(task.pde.unknowns, sizes, strict=True):
        level, spread = levels.get(unknown.unit, (0.0, 0.0))
        # Beside readings far from zero, an unknown in their unit is most often a level, such as the air's.
        likely = factor * size if unknown.positive else size / 100
        if abs(level) > 3 * spread:
            likely = first.get(unknown.unit, level - 2 * spread)
        starts.append(inside(unknown, likely) if unknown.guess is None else unknown.guess)
    fitting = Fitting(lattice, weights, np.array(starts), np.array([spread for _, spread in fields]), sizes)
    fitting.follow_the_data()
    return fitting


def _smoothed(fitting: Fitting, random: np.random.Generator) -> Fitting:
    """With no physics: each variable's curvature is held as tightly as predicts best, by Mallows's rule."""
    rows = slice(-len(fitting.readings), None)

    def risk() -> float:
        residuals, left, _ = fitting.probe(np.random.default_rng(seed))
        return float(
            sum((r**2).sum() - 2 * kept.sum() for r, kept in zip(residuals[rows], left[rows], strict=True))
        )

    seed = random.integers(1 << 30)
    for trust in fitting.laws:
        trust.tolerances = 100 * trust.tolerances
    best = risk()
    for group in (fitting.laws, *([trust] for trust in fitting.laws)):
        for _ in range(12):
            for trust in group:
                trust.tolerances = trust.tolerances / 3
            if (tried := risk()) >= best:
                for trust in group:
                    trust.tolerances = 3 * trust.tolerances
                break
            best = tried
    fitting.step(fitting.held, 1)
    return fitting


def _refined(fitting: Fitting) -> Sequence[Axis] | None:
    """Between probes and scattered samples the laws may ask for more detail than the samples show."""
    task, network = fitting.task, fitting.lattice.network
    if any(stack.image for stack in task.stacks):
        return None
    allowed, axes = (
        max(10 * task.tolerance, np.clip(fitting.noise_shares.min(), FINEST_DETAIL, COARSEST_DETAIL)),
        [],
    )
    whole = fitting.lattice.collocated[0].applies.all(axis=1)
    for i, axis in enumerate(network.axes):
        details = [
            network.tails(fitting.weights, f, i) / fitting.sizes[f] for f in range(len(task.model.fields))
        ]
        marked = np.isin(
            np.arange(len(axis)), network.windows[i][whole & (np.max(details, axis=0) > allowed)]
        )
        # Least squares in time damp a wave that they cannot follow, and so leave no detail to show it.
        marked |= i == 0 and _is_wave(task) and not _is_resolved(fitting)
        # Along a stack's own axes, detail finer than its sampling is not the data's to ask for.
        for stack in task.stacks:
            sampled = stack.times if i == 0 else stack.positions[:, i - 1]
            marked &= np.bincount(axis.locate(sampled)[0], minlength=len(axis)) > (
                2 * axis.points if i == 0 else 2
            )
        axes.append(axis.split(marked))
    cells = np.prod([len(axis) for axis in axes])
    return axes if network.windows.shape[1] < cells <= MOST_CELLS[len(axes)] else None
