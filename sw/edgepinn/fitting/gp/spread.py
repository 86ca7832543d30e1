"""The Gaussian process of a system of linear PDEs.

Each equation has a disturbance that is white in all variables, and the conditions hold strictly. Where a start
or an edge has no condition, the prior is a smooth process, with white curvature along each variable, given that
the laws hold. The deviance is that of all rows, less that of the rows without the samples.
"""

from copy import copy
from dataclasses import replace

import numpy as np
from numpy.polynomial import legendre

from edgepinn.arrays import Floats
from edgepinn.fitting import window
from edgepinn.fitting.gp.likelihood import Process, integrated
from edgepinn.fitting.network import outer
from edgepinn.fitting.normal import CellTangent
from edgepinn.fitting.pde.fitting import Fitting
from edgepinn.fitting.pde.lattice import Collocated
from edgepinn.fitting.pde.trust import Trust
from edgepinn.fitting.problem import Problem, Sites

FIRMEST, FIRMEST_IF_OPEN = 3e-5, 3e-4
"""A law's least error, as a share of what its row does when each weight moves by its field's size. Beside a
firmer one, float64 would lose the smooth prior of an open edge."""
SMOOTH_FREEDOMS = 100
FASTEST = 10.0
"""The curvature of a wave with one period in a window."""
FAINTEST = 1e-6
"""A disturbance at the scale of zero, as a share of its equation's largest term."""


class Spread(Process):
    """Its scales are each equation's disturbance, each sensor's noise, and then any curvatures."""

    starts_strict = True

    def __init__(self, fitting: Fitting) -> None:
        lattice, determined = fitting.lattice, not fitting.task.missing_conditions
        self.fitting, self.held = copy(fitting), fitting.held
        self._sizes = [max(fitting.term_sizes(c).values()) for c in lattice.collocated if c.law.is_equation]
        self._floors = [
            (FIRMEST if determined else FIRMEST_IF_OPEN)
            * lattice.row_norms(c.term, fitting.weights, fitting.unknowns, fitting.sizes)
            for c in lattice.collocated
        ]
        curvatures = [] if determined else _curvatures(fitting)
        self.fitting.priors = [*fitting.priors, *curvatures]
        self._scaled = [(trust, trust.tolerances) for trust in (*fitting.readings, *curvatures)]
        self.equations = len(self._sizes)
        self.scales = self.equations + len(self._scaled)
        self.start = self.problem(np.zeros(self.scales))[0].encode(fitting.weights, fitting.unknowns)
        self._counts = [o.samples / o.stack.hold for o in fitting.stacks] + [
            o.samples for o in fitting.clouds
        ]
        # The chi-squared that no field on these windows can explain.
        self._rests = [
            fitting.squares(o) @ o.stack.noise**-2 / o.stack.hold
            - (o.projected(fitting.offsets(o)[1]) ** 2).sum()
            for o in fitting.stacks
        ] + [0.0] * len(fitting.clouds)

    def disturbances(self, scales: Floats) -> Floats:
        """The root of each spectral density."""
        sites = self.fitting.lattice.collocated[0].term.sites
        return np.expm1(scales[: self.equations]) * FAINTEST * self._sizes * np.sqrt(_volumes(sites).mean())

    def problem(self, scales: Floats) -> tuple[Problem, float]:
        """The fitting is left at these scales. Its laws begin with the equations."""
        fitting, densities = self.fitting, iter(self.disturbances(scales) ** 2)

        def law(placed: Collocated, floor: Floats) -> Trust:
            white = next(densities) / _volumes(placed.term.sites) if placed.law.is_equation else 0.0
            weight = placed.applies / np.sqrt(floor**2 + white)
            return Trust.single(replace(placed.term, weight=weight[:, None]), 1.0)

        fitting.laws = list(map(law, fitting.lattice.collocated, self._floors))
        for (trust, tolerances), scale in zip(self._scaled, scales[self.equations :], strict=True):
            trust.tolerances = tolerances * np.exp(scale)
        return fitting.problem(), fitting.unit**2

    def normaliser(self, scales: Floats, tangent: CellTangent, residual: Floats, variance: float) -> float:
        noise = np.hstack([trust.tolerances for trust in self.fitting.readings]) ** 2
        samples = self._counts @ np.log(noise) + self._rests @ (1 / noise)
        return float(samples - self._prior(tangent, residual, variance)[1])

    def prior_mean(self) -> Floats:
        """The weights that solve the laws alone."""
        problem, variance = self.problem(np.zeros(self.scales))
        step, _ = self._prior(problem.tangent(self.start), problem.residual(self.start), variance)
        return problem.decode(self.start + step)[0]

    def _prior(self, tangent: CellTangent, residual: Floats, variance: float) -> tuple[Floats, float]:
        """`integrated`, without the samples."""
        blocks = tangent.blocks[: -len(self.fitting.readings)]
        rows = sum(block.jacobian[..., 0].size for block in blocks)
        return integrated(CellTangent(tangent.layout, blocks), residual[:rows], variance)


def _volumes(sites: Sites) -> Floats:
    """(cells, nodes): the quadrature's weights."""
    weights = (
        np.linalg.solve(legendre.legvander(s, len(s) - 1).T, 2 * np.eye(len(s))[0]) for s in sites.nodes
    )
    return outer([np.outer(axis.half, w) for axis, w in zip(sites.network.axes, weights, strict=True)])


def _curvatures(fitting: Fitting) -> list[Trust]:
    """Of each field along each variable, with the tolerance that the present weights need."""
    lattice, trusts = fitting.lattice, []
    nodes = [window.gauss(len(s) - 1)[0] for s in lattice.network.nodes]
    for field, axis in np.ndindex(len(fitting.task.model.fields), len(nodes)):
        jet = field, tuple(2 * (i == axis) for i in range(len(nodes)))
        sites = Sites(lattice.network, [jet], nodes)
        plain, shares = lattice.term(fitting.task.pde.of_jet(jet), sites), _volumes(sites)
        term = replace(plain, weight=np.sqrt(shares / shares.mean())[:, None])
        rows = term.residual(fitting.weights, lattice.per_cell(fitting.unknowns))
        # With no prior, a fit may swing wildly between its samples.
        fastest = FASTEST * fitting.sizes[field] / np.median(lattice.axes[axis].half) ** 2
        slowest = fitting.sizes[field] / fitting.task.domain.lengths[axis] ** 2
        # White noise is the larger at each point, the more points there are.
        trusts.append(
            Trust.single(
                term, float(np.sqrt(((np.minimum(rows**2, fastest**2) + slowest**2) / SMOOTH_FREEDOMS).sum()))
            )
        )
    return trusts
