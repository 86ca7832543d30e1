"""Learning the laws of an equation in one variable."""

from dataclasses import replace

import numpy as np

from edgepinn.fitting.grid import Grid
from edgepinn.fitting.laws.expansion import Expanded
from edgepinn.fitting.laws.growth import grow
from edgepinn.fitting.ode import Ode
from edgepinn.fitting.refinement import aligned
from edgepinn.fitting.trial import Trial

MOST_ROUNDS = 3
DRAGGED = 0.5
"""If a round leaves less of the misfit, its choice was made on fields that a poor law had dragged from the data."""


def relearned(trial: Trial) -> Trial:
    """Solved at the same physics weight with each law's neurons chosen afresh; as it was if there are no laws."""
    task, model, axis = trial.task, trial.task.ode.model, trial.grid.axis
    if not isinstance(model, Expanded):
        return trial
    try:
        growth = grow(model, trial.problem, trial.x, trial.held, axis.half * trial.trusted)
    except np.linalg.LinAlgError:
        return trial  # The equation is not finite along this start, which is judged and reported later.
    ode, reads = Ode(growth.model), {sensor.name: sensor.reads for sensor in growth.model.sensors}
    expressions = [*(reads[c.name] for c in task.sensors), *(c.residual for c in growth.model.conditions)]
    channels = tuple(
        replace(c, kernel=ode.kernel([e])) for c, e in zip(task.channels, expressions, strict=True)
    )
    sizes = np.r_[trial.sizes.unknowns[: len(model.declared.unknowns)], growth.sizes]
    return (
        replace(
            trial,
            grid=Grid(replace(task, ode=ode, channels=channels), axis),
            sizes=replace(trial.sizes, unknowns=sizes),
            unknowns=growth.unknowns,
            held=growth.held,
        )
        .rescaled()
        .solve(trial.weight, 1e-3)
    )


def learned(trial: Trial) -> Trial:
    """The last choice of neurons, with the windows' edges on the flips of any `sign` among them."""
    if not trial.task.ode.model.laws:
        return trial
    for _ in range(MOST_ROUNDS):
        earlier, trial = trial, aligned(relearned(trial)).solve(trial.weight, 1e-3).listened()
        if trial.misfit > DRAGGED * earlier.misfit:
            break
    return trial
