"""From field data to its Gaussian process: a start, windows that are fine enough, and the likeliest values."""

from dataclasses import replace

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.errors import FitError
from edgepinn.fitting.findings import Findings
from edgepinn.fitting.gp.findings import ProcessFindings
from edgepinn.fitting.gp.likelihood import first_posterior, likeliest
from edgepinn.fitting.gp.scope import INSTEAD
from edgepinn.fitting.gp.spread import Spread
from edgepinn.fitting.pde.fitting import Fitting
from edgepinn.fitting.pde.inverse import FINEST_DETAIL
from edgepinn.fitting.pde.lattice import Lattice
from edgepinn.fitting.pde.starts import ROUNDS, best_start
from edgepinn.fitting.pde.survey import first_axes
from edgepinn.fitting.pde.task import FieldTask
from edgepinn.fitting.trial import STRICT
from edgepinn.progress import Progress

MOST_WEIGHTS, MOST_WEIGHTS_TO_REFINE = 20_000, 8_000
NOTABLE_ERROR = 0.05


def conditioned(task: FieldTask, random: np.random.Generator, progress: Progress) -> tuple[Fitting, Floats]:
    """The process's posterior, sought from a fit of the same equation; and its disturbances."""
    lattice = Lattice(task, first_axes(task))
    if lattice.network.size > MOST_WEIGHTS:
        raise FitError(
            f"this data's detail needs {lattice.network.size:,} weights, and a Gaussian process has at most "
            f"{MOST_WEIGHTS:,}; fit a part with --range or --region, or {INSTEAD}"
        )
    fitting = best_start(lattice, random, progress)
    if fitting.free_what_is_needed():
        fitting.settle(ROUNDS, random, progress)
    samples, determined = sum(one.values.size for one in task.samples), not task.missing_conditions
    if not determined:
        fitting.weights, _ = first_posterior(Spread(fitting)).solution(fitting.unknowns)
    # Laws that determine the field may leave it next to no band, and a wave gathers the errors of all windows.
    while determined and (finer := _finer(fitting, Spread(fitting).prior_mean(), np.inf)):
        fitting = finer
    while True:
        cells, spread = fitting.lattice.network.windows.shape[1], Spread(fitting)
        progress(f"maximising the likelihood over {cells:,} cells")
        posterior = likeliest(spread)
        spread.problem(posterior.scales)
        for each in (fitting, spread.fitting):
            each.weights, each.unknowns = posterior.solution(each.unknowns)
        if determined or not (finer := _finer(fitting, fitting.weights, max(samples / cells, 1))):
            return spread.fitting, spread.disturbances(posterior.scales)
        fitting = finer


def _finer(fitting: Fitting, weights: Floats, samples: float) -> Fitting | None:
    """With the windows halved whose finest detail so many samples could tell; None if none is, or can be."""
    task, network = fitting.task, fitting.lattice.network
    allowed = max(fitting.noise_shares.min() / np.sqrt(samples), task.tolerance, FINEST_DETAIL)
    each = enumerate(network.axes)
    axes = [axis.split(fitting.lattice.coarse(weights, fitting.sizes, i, allowed)) for i, axis in each]
    lattice = Lattice(task, axes)
    return fitting.on(lattice) if network.size < lattice.network.size <= MOST_WEIGHTS_TO_REFINE else None


def restated(findings: Findings, fitting: Fitting, disturbances: Floats) -> ProcessFindings:
    """A disturbance takes up the misfit that would have been warned of, so a large one is."""
    names = [one.name for one in fitting.task.samples]
    # A stack's rows are in units of its first estimate.
    units = [findings.sensors[stack.name].noise for stack in fitting.stacks] + [1.0] * len(fitting.clouds)
    noise = {
        n: float(u * trust.tolerances[0]) for n, u, trust in zip(names, units, fitting.readings, strict=True)
    }
    if disturbances.any():
        findings = replace(findings, physics_weight=1 / (findings.equation_error**2 + 2 / STRICT))
    if disturbances.any() and findings.equation_error > NOTABLE_ERROR:
        warning = (
            f"the equation holds only with a disturbance of {findings.equation_error:.0%} of its largest term; "
            "unless something drives the field at random, a term is missing, or a position or a gain is off"
        )
        findings = replace(findings, equation_fits=False, warnings=(warning, *findings.warnings))
    named = {f"equation {number}": size for number, size in enumerate(disturbances.tolist(), start=1)}
    return ProcessFindings.of(findings, noise, named)
