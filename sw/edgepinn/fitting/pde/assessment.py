"""What a fit to field data reports of its unknowns and its sensors."""

from copy import copy
from dataclasses import replace

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.fitting.axis import Axis
from edgepinn.fitting.findings import SensorFit
from edgepinn.fitting.laws.fitted import with_doubts
from edgepinn.fitting.parameters import Estimate
from edgepinn.fitting.pde.anchored import DAMPING
from edgepinn.fitting.pde.fitting import Fitting
from edgepinn.fitting.pde.geometry import Domain
from edgepinn.fitting.pde.lattice import Lattice
from edgepinn.fitting.pde.separation import ACTIVE
from edgepinn.fitting.problem import Problem
from edgepinn.fitting.response import Covariance, Response, invert, root_of

DRAWS = 32
SYSTEMATIC = 1.5
NUDGE = 1e-4


def estimate_of(fitting: Fitting, random: np.random.Generator) -> tuple[Estimate, Floats]:
    """The unknowns with their covariance, and draws of the weights."""
    bias = _fringe_bias(fitting)
    problem, held, unit = fitting.problem(), fitting.held, fitting.unit
    x = problem.encode(fitting.weights, fitting.unknowns)
    response = Response(problem, x, DAMPING)
    inverse, network = invert(response.curvatures.sum(axis=0), held), problem.network
    # The cells run through space within each window of time, so tenths of them are stretches of time.
    matrix = response.with_jackknife(
        widening(fitting) * unit**2 * inverse, network.axes[0].half[network.windows[0]], held
    )
    matrix = matrix + np.outer(bias, bias)
    noise = [
        unit * random.standard_normal((*block.jacobian.shape[:2], DRAWS)) for block in response.tangent.blocks
    ]
    moves = response.factors.solve_weights(response.tangent.pull_columns(noise)[: network.size])
    moves += (
        response.directions[: network.size] @ root_of(matrix) @ random.standard_normal((len(held), DRAWS))
    )
    for change in _misplacements(fitting, problem, x):
        shift = inverse @ response.scores_of(change).sum(axis=0)
        matrix = matrix + np.outer(shift, shift)
    covariance = Covariance(matrix, response.null(held), np.zeros(len(held)), np.ones(1))
    covariance = with_doubts(fitting.task.model, covariance, fitting.coding.slope(fitting.unknowns))
    estimate = Estimate(fitting.task.unknowns, fitting.unknowns, fitting.coding, held, covariance)
    return estimate, (moves.T * fitting.sizes[network.field_of]).astype(np.float32)


def _fringe_bias(fitting: Fitting) -> Floats:
    """Coded. A source is cut off where it sinks into the noise, and the unknowns make up for its faint fringe.

    This is the step that they would take if the fringe were free.
    """
    active = any(t.places is not None and np.any(t.tolerances > ACTIVE * t.least) for t in fitting.trusts)
    each = zip(fitting.lattice.collocated, fitting.laws, strict=True)
    # A source that is free everywhere has no fringe.
    if not active or all(np.all(t.tolerances > ACTIVE * t.least) for c, t in each if c.law.is_equation):
        return np.zeros(len(fitting.unknowns))
    problem = fitting.problem(fringed=True)
    response = Response(problem, problem.encode(fitting.weights, fitting.unknowns), DAMPING)
    held = fitting.held | fitting.coding.at_bounds(fitting.unknowns)
    return invert(response.curvatures.sum(axis=0), held) @ response.scores.sum(axis=0)


def widening(fitting: Fitting) -> float:
    """What multiplies the variances where the residuals are well above the noise.

    Such an excess comes from errors that stay with each site, as in its gain, so more frames do not shrink it.
    """
    each = ((observation.stack, fitting.excess_noise(observation)) for observation in fitting.stacks)
    return max(
        (1 + stack.counts.sum() / 2 * (1 - excess**-2) for stack, excess in each if excess > SYSTEMATIC),
        default=1.0,
    )


def _misplacements(fitting: Fitting, problem: Problem, x: Floats) -> list[Floats]:
    """How the residual changes when the pitch, or one probe, is off by its standard uncertainty."""
    residual = problem.residual(x)
    changes: list[Floats] = []
    first = len(fitting.laws) + len(fitting.priors)
    for number, observation in enumerate(fitting.stacks, start=first):
        stack = observation.stack
        if stack.image is not None and stack.image.pitch_error:
            changes.append(
                (_stretched(fitting, problem).residual(x) - residual) * stack.image.pitch_error / NUDGE
            )
        errors = np.zeros_like(stack.positions) if stack.position_errors is None else stack.position_errors
        for site, axis in np.argwhere(errors > 0):
            moved = stack.positions.copy()
            moved[site, axis] += NUDGE * errors[site, axis]
            before, after = (
                observation.predicted(fitting.weights, fitting.unknowns, p) for p in (None, moved)
            )
            terms = list(problem.terms)
            terms[number] = replace(
                terms[number], target=terms[number].target - observation.projected(after - before) / NUDGE
            )
            changes.append(replace(problem, terms=terms).residual(x) - residual)
    return changes


def _stretched(fitting: Fitting, problem: Problem) -> Problem:
    """The same weights and samples on a slightly larger object."""
    task, (time, *space) = fitting.task, fitting.lattice.axes
    factors = np.r_[1, np.full(len(space), 1 + NUDGE)]
    axes = [Axis(a.left * (1 + NUDGE), a.right * (1 + NUDGE), a.record, a.points, a.periodic) for a in space]
    network = Lattice(
        replace(task, domain=Domain(task.model, task.domain.bounds * factors[:, None])), [time, *axes]
    ).network
    terms = []
    for term in problem.terms:
        sites = copy(term.sites)
        sites.stretches = [network.stretch(orders)[sites.cells] for _, orders in sites.jets]
        terms.append(replace(term, sites=sites))
    return replace(problem, terms=terms)


def sensors_of(fitting: Fitting) -> dict[str, SensorFit]:
    unit, found = {sensor.name: sensor.unit for sensor in fitting.task.model.sensors}, {}
    for stack in fitting.stacks:
        rmse = float(np.sqrt(fitting.squares(stack).sum() / stack.samples))
        noise = float(np.sqrt(np.mean(stack.stack.noise**2)))
        found[stack.name] = SensorFit(unit[stack.name], int(stack.samples), rmse, None, noise, 1.0, 0, 0)
    for cloud, trust in zip(fitting.clouds, fitting.readings[len(fitting.stacks) :], strict=True):
        rmse = float(np.sqrt(np.mean(cloud.residuals(fitting.weights, fitting.unknowns)[cloud.kept] ** 2)))
        noise, spikes = float(trust.tolerances[0]), int(np.count_nonzero(~cloud.kept))
        found[cloud.name] = SensorFit(unit[cloud.name], int(cloud.samples), rmse, None, noise, 1.0, spikes, 0)
    return found
