"""Learning the laws of an equation in several variables."""

from dataclasses import replace

import numpy as np

from edgepinn.fitting.laws.expansion import Expanded
from edgepinn.fitting.laws.growth import grow
from edgepinn.fitting.pde.anchored import DAMPING
from edgepinn.fitting.pde.fitting import Fitting
from edgepinn.fitting.pde.lattice import Lattice
from edgepinn.fitting.pde.system import Pde
from edgepinn.progress import Progress

ROUNDS = 4


def relearned(fitting: Fitting, random: np.random.Generator, progress: Progress) -> Fitting:
    """Settled with each law's neurons chosen afresh; as it was if there are no laws."""
    task, network = fitting.task, fitting.lattice.network
    if not isinstance(task.model, Expanded):
        return fitting
    progress("learning the laws")
    problem, spans = fitting.problem(), network.axes[0].half[network.windows[0]]
    growth = grow(
        task.model, problem, problem.encode(fitting.weights, fitting.unknowns), fitting.held, spans, DAMPING
    )
    lattice = Lattice(replace(task, pde=Pde(growth.model, task.pde.nuisances)), fitting.lattice.axes)
    sizes = np.r_[fitting.coding.size[: len(growth.held) - len(growth.sizes)], growth.sizes]
    grown = Fitting(lattice, fitting.weights, growth.unknowns, fitting.sizes, sizes)
    grown.inherit(fitting)
    grown.held = growth.held
    grown.settle(ROUNDS, random, progress)
    return grown
