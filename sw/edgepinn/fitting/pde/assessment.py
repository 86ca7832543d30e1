"""What a fit to field data reports: intervals, sources, and how well the laws hold."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.fitting.findings import SensorFit
from edgepinn.fitting.network import Axis
from edgepinn.fitting.normal import totals
from edgepinn.fitting.parameters import Estimate
from edgepinn.fitting.pde.anchored import DAMPING
from edgepinn.fitting.pde.fitting import Fitting
from edgepinn.fitting.pde.geometry import Domain
from edgepinn.fitting.pde.lattice import Collocated, Lattice
from edgepinn.fitting.pde.separation import ACTIVE
from edgepinn.fitting.pde.solution import FieldSolution
from edgepinn.fitting.problem import Problem
from edgepinn.fitting.response import Covariance, Response, invert, root_of

DRAWS = 32
FRESH_POINTS = 1000
ACTIVE_SOURCE = 0.05
"""As a share of the law's largest term."""
SYSTEMATIC = 1.5
NUDGE = 1e-4


@dataclass(frozen=True)
class SourceFit:
    unit: str
    share: float
    """Of the places where it is active."""
    peak: float
    at: dict[str, float]
    """Where the peak is, in space."""
    onset: float | None
    """When it sets in there; None if it is there from the start."""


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


def _defect(fitting: Fitting, placed: Collocated) -> Floats:
    """At each place, the RMS over time of the law's residual, over its term in time or else its largest."""
    sizes = fitting.term_sizes(placed)
    in_time = [size for (_, orders), size in sizes.items() if orders[0] and fitting.task.model.has_time]
    assert placed.law.bare is not None
    bare = replace(placed.term, kernel=placed.law.bare.kernel)
    residual = bare.values(fitting.weights, fitting.lattice.per_cell(fitting.unknowns))[:, 0]
    share = placed.applies * placed.durations
    spans = totals(placed.places, share)
    return np.sqrt(totals(placed.places, share * residual**2)[spans > 0] / spans[spans > 0]) / max(
        in_time or sizes.values()
    )


def sources_of(fitting: Fitting) -> dict[str, SourceFit]:
    lattice, model, found = fitting.lattice, fitting.task.model, {}
    for source in model.sources:
        laws = [
            placed for placed in lattice.collocated if placed.law.source == source and placed.applies.any()
        ]
        if not laws:
            continue
        share = float(np.mean(np.hstack([_defect(fitting, placed) > ACTIVE_SOURCE for placed in laws])))
        peak, at, onset = max((_peak(fitting, placed) for placed in laws), key=lambda peak: abs(peak[0]))
        found[source.name] = SourceFit(source.unit, share, peak, at, onset if share else None)
    return found


def _peak(fitting: Fitting, placed: Collocated) -> tuple[float, dict[str, float], float | None]:
    model, formula, sites = fitting.task.model, placed.law.needed, placed.term.sites
    assert formula is not None
    term = replace(placed.term, kernel=formula.kernel)
    values = term.values(fitting.weights, fitting.lattice.per_cell(fitting.unknowns))[:, 0] * placed.applies
    here = placed.places == totals(placed.places, values**2 * placed.durations).argmax()
    course, times = values[here], sites.coordinates[0][here]
    peak = float(
        np.quantile(np.abs(course), 0.8, weights=placed.durations[here], method="inverted_cdf")
        * np.sign(course.sum())
    )
    at = {
        v.name: float(c[here][0])
        for v, c in zip(model.variables, sites.coordinates, strict=True)
        if v in model.space
    }
    # The onset is that of the step, from zero, that fits the course best.
    order = np.argsort(-times)
    spans, sums = (
        np.cumsum(placed.durations[here][order]),
        np.cumsum((placed.durations[here] * course)[order]),
    )
    step = int(np.argmax(sums**2 / spans))
    return peak, at, float(times[order][step : step + 2].mean()) if spans[step] < 0.95 * spans[-1] else None


def _fresh(solution: FieldSolution, random: np.random.Generator) -> Iterator[tuple[Floats, Floats, float]]:
    """For each equation, at points that the solver never saw: its residual and its terms, (terms, points).

    The last value is the RMS that a term would have if its field varied only across the whole domain.
    """
    lengths = solution.domain.lengths
    at = solution.domain.bounds[:, :1] + (random.random((FRESH_POINTS, len(lengths))) * lengths).T
    at = at[:, solution.inside(at)]
    for formula in (law.formula for law in solution.pde.laws if law.is_equation and at.size):
        jets = [solution.jet(jet, at) for jet in formula.jets]
        arguments = solution.arguments(jets, at)
        fields = {f: solution.jet((f, (0,) * len(at)), at) for f in {f for f, _ in formula.jets}}
        terms, slowest = [], 0.0
        for (_, j), slope in zip(formula.kernel.pattern, formula.kernel.partials(*arguments), strict=True):
            if j < len(jets):
                field, orders = formula.jets[j]
                terms.append(slope * (jets[j] - jets[j].mean() * (not any(orders))))
                size = max(fields[field].std(), 1e-6 * np.abs(fields[field]).max())
                slowest = max(slowest, float(np.sqrt(np.mean(slope**2)) * size / np.prod(lengths**orders)))
        yield formula.kernel.values(*arguments)[0], np.array(terms), slowest


def fresh_residual(solution: FieldSolution, random: np.random.Generator) -> float:
    """The RMS of the equations' residuals at points that the solver never saw, over that of their largest term."""
    each = (
        (np.linalg.norm(r), np.linalg.norm(terms, axis=1).max()) for r, terms, _ in _fresh(solution, random)
    )
    return max((float(residual / largest) for residual, largest in each if largest), default=0.0)


def typical_residual(solution: FieldSolution, random: np.random.Generator) -> float:
    """The same for the median, which corners and fronts leave alone.

    The best of the equations counts: a field may be zero, so that its equation is all rounding.
    """
    each = (
        (np.median(np.abs(residual)), max(np.sqrt(np.mean(terms**2, axis=1)).max(), slowest))
        for residual, terms, slowest in _fresh(solution, random)
    )
    return min((float(residual / largest) for residual, largest in each if largest), default=0.0)
