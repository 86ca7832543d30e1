"""From field data to its fit: a start, few windows, and then as many as the data or the laws ask for."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from edgepinn.fitting.axis import Axis
from edgepinn.fitting.laws.field import relearned
from edgepinn.fitting.pde.anchored import DAMPING
from edgepinn.fitting.pde.fitting import Fitting
from edgepinn.fitting.pde.lattice import Lattice, even_axis
from edgepinn.fitting.pde.separation import ACTIVE, MOST_ACTIVE_SHARE, separated
from edgepinn.fitting.pde.starts import ROUNDS, best_start, first_fitting
from edgepinn.fitting.pde.survey import MOST_CELLS, first_axes
from edgepinn.fitting.pde.task import FieldTask
from edgepinn.progress import Progress

LATER_ROUNDS = 4
ROUGH_WINDOWS, FEWEST_WINDOWS = 2, 3
FEW_CELLS = 80
MOST_REFINEMENTS = 12
FUTILE = 0.98, 1.5
"""Residuals over those on coarser windows. They may jump while a front is half resolved."""
# A window's finest detail, as a share of the field.
GARBLING_DETAIL, COARSEST_DETAIL, FINEST_DETAIL = 5e-2, 1e-2, 1e-4


def fit_to_data(task: FieldTask, random: np.random.Generator, progress: Progress) -> Fitting:
    progress("choosing windows")
    wanted = first_axes(task)
    if not task.has_physics:
        return _smoothed(first_fitting(Lattice(task, wanted)), random)
    # The unknowns and the sources are first found on few windows, where a round is cheap.
    rough = list(wanted)
    if len(wanted) == 3 and task.stacks:
        wanted = _with_room_for_the_laws(task, wanted)
    for i, axis in enumerate(wanted if len(wanted) > 2 else ()):
        if i and len(axis) > ROUGH_WINDOWS:
            rough[i] = even_axis(task.marks(i), ROUGH_WINDOWS, axis.points, axis.periodic)
    fitting = best_start(Lattice(task, rough), random, progress)
    if fitting.is_resolved and _activity(fitting) > MOST_ACTIVE_SHARE:
        # A source that is active all over may only be standing in for a level that started wrong.
        other = first_fitting(fitting.lattice, settled=False)
        other.settle(ROUNDS, random, progress)
        fitting = min(fitting, other, key=_activity)
    if fitting.free_what_is_needed():
        fitting.settle(ROUNDS, random, progress)
    fitting = relearned(relearned(fitting, random, progress), random, progress)
    for _ in range(MOST_REFINEMENTS):
        short = any(len(a) > len(b) for a, b in zip(wanted, fitting.lattice.axes, strict=True))
        if (axes := wanted if short else _refined(fitting)) is None:
            break
        coarse, fitting = fitting, fitting.on(Lattice(fitting.task, axes))
        fitting.settle(LATER_ROUNDS, random, progress)
        if not short and _is_futile(coarse, fitting) and not _is_garbled(fitting):
            # Along an open edge, finer windows only follow the noise.
            fitting = coarse if task.missing_conditions and not task.stacks else fitting
            break
    fitting = relearned(fitting, random, progress)
    if _activity(fitting) > MOST_ACTIVE_SHARE and not fitting.is_resolved:
        # The equation explains too little of this scene to say where it needs no source.
        for placed, trust in zip(fitting.lattice.collocated, fitting.laws, strict=True):
            if placed.law.source is not None:
                trust.tolerances = np.maximum(trust.tolerances, trust.most / 30)
        for trust in fitting.priors:
            trust.tolerances = np.array([trust.most]) if np.isfinite(trust.most) else trust.tolerances
        fitting.step(np.ones_like(fitting.held), 1)
    elif (split := separated(fitting)) is not None:
        fitting = split
        fitting.settle(ROUNDS, random, progress)
    return fitting


def _is_futile(coarse: Fitting, fine: Fitting) -> bool:
    """The residuals changed little, or by no more than chance: the detail that is left is a corner's, or noise."""
    change = fine.noise_shares / coarse.noise_shares
    chance = 2 / np.sqrt([one.values.size for one in fine.task.samples])
    return bool(np.all((change > np.minimum(FUTILE[0], 1 - chance)) & (change < FUTILE[1])))


def _is_garbled(fitting: Fitting) -> bool:
    """The laws determine a field that is still far too fine for the windows, so the misfit is not yet noise."""
    task, lattice = fitting.task, fitting.lattice
    return not (task.missing_conditions or task.model.sources) and any(
        lattice.coarse(fitting.weights, fitting.sizes, i, GARBLING_DETAIL).any()
        for i in range(len(lattice.axes))
    )


def _with_room_for_the_laws(task: FieldTask, axes: list[Axis]) -> list[Axis]:
    """Few samples show little detail, yet the laws can place more."""
    time, *space = axes
    for i, axis in enumerate(space):
        if len(axis) < FEWEST_WINDOWS < len(np.unique(task.stacks[0].positions[:, i])) / axis.points:
            space[i] = even_axis(task.marks(i + 1), FEWEST_WINDOWS, axis.points, axis.periodic)
    if len(time) * np.prod([len(axis) for axis in space]) < FEW_CELLS:
        time = time.split(np.ones(len(time), dtype=bool))
    return [time, *space]


def _activity(fitting: Fitting) -> float:
    """The largest share of places at which an equation needs its source."""
    each = zip(fitting.lattice.collocated, fitting.laws, strict=True)
    return max(
        float(np.mean(t.tolerances > ACTIVE * t.least)) for placed, t in each if placed.law.is_equation
    )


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
    for _ in range(12):
        # Where a plane fits, the penalty grows until rounding spoils the factorisation, and must go back.
        with suppress(np.linalg.LinAlgError):
            fitting.step(fitting.held, 1)[1].factors(DAMPING)
            break
        for trust in fitting.laws:
            trust.tolerances = 3 * trust.tolerances
    return fitting


def _refined(fitting: Fitting) -> Sequence[Axis] | None:
    """Between probes and scattered samples the laws may ask for more detail than the samples show.

    Only a field that its conditions determine gets detail that is finer than a stack's sampling.
    """
    task, network = fitting.task, fitting.lattice.network
    if any(stack.image for stack in task.stacks):
        return None
    allowed = max(10 * task.tolerance, np.clip(fitting.noise_shares.min(), FINEST_DETAIL, COARSEST_DETAIL))
    axes = []
    for i, axis in enumerate(network.axes):
        marked = fitting.lattice.coarse(fitting.weights, fitting.sizes, i, allowed)
        for stack in task.stacks if task.missing_conditions or task.model.sources else ():
            sampled = stack.times if i == 0 else stack.positions[:, i - 1]
            marked &= np.bincount(axis.locate(sampled)[0], minlength=len(axis)) > (
                2 * axis.points if i == 0 else 2
            )
        axes.append(axis.split(marked))
    cells = np.prod([len(axis) for axis in axes])
    return axes if network.windows.shape[1] < cells <= MOST_CELLS[len(axes)] else None
