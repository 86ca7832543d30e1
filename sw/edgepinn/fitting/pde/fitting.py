"""A fit to field data on one lattice.

A law holds strictly, unless it has an unknown source. Its rows then fall into groups, one for each place in
space, whose tolerances `trust` finds. A source thus comes out as zero except where the data shows one,
whatever its shape and its course in time.
"""

from dataclasses import replace

import numpy as np
import scipy.spatial

from edgepinn.arrays import Floats, Mask
from edgepinn.fitting.normal import CellTangent
from edgepinn.fitting.pde.anchored import DAMPING, Anchored
from edgepinn.fitting.pde.lattice import Collocated, Lattice
from edgepinn.fitting.pde.observation import CloudObservation, StackObservation
from edgepinn.fitting.pde.survey import flicker
from edgepinn.fitting.pde.trust import Trust, left_of_noise, reweigh
from edgepinn.fitting.problem import JetIndex, Problem, Term
from edgepinn.fitting.response import Response, invert
from edgepinn.fitting.solver import Stopping
from edgepinn.progress import Progress

# Beside the samples' rows, which have about unit norm.
HEAVIEST_ROW = 1e4
LIGHTEST_ROW = 1e-3
# A law's error, as a share of its largest term.
FIRST_TOLERANCE, LEAST_TOLERANCE = 0.1, 1e-5
SCEPTICISM = 2.5
REACH = 0.5
"""In one round, while the tolerances still suit the unknowns as they were."""
OPTIONAL_SIGMAS = 4.0
FEWEST_ROUNDS = 3
SETTLED_CHI_SQUARED = 0.1
RESOLVED = 1.2
"""Residuals over the noise."""


class Fitting:
    def __init__(
        self, lattice: Lattice, weights: Floats, unknowns: Floats, sizes: Floats, expected: Floats
    ) -> None:
        """`sizes` are of the fields, and `expected` of the unknowns."""
        self.lattice, self.task = lattice, lattice.task
        self.weights, self.unknowns, self.sizes = weights, unknowns, sizes
        self.coding, self.held = self.task.unknowns.coding(expected), self.task.unknowns.optional
        self.stacks = [StackObservation(lattice, stack) for stack in self.task.stacks]
        self.clouds = [CloudObservation(lattice, cloud) for cloud in self.task.clouds]
        self.readings = [Trust.single(observation.term, 1.0) for observation in self.stacks]
        for cloud in self.clouds:
            cloud.listen(weights, unknowns)
            _, spread = self.task.levels[cloud.name]
            self.readings.append(Trust.single(cloud.term, 0.02 * spread, 1.0, 1e-6 * spread, spread))
        sensors = {observation.name for observation in self.stacks}
        self.priors = [self._prior(i) for i, n in enumerate(self.task.pde.nuisances) if n.owner in sensors]
        self.laws: list[Trust] = []

    def _prior(self, number: int) -> Trust:
        nuisance, field = self.task.pde.nuisances[number], len(self.task.model.fields) + number
        observation = next(o for o in self.stacks if o.name == nuisance.owner)
        term, stack = observation.prior(field, nuisance.static), observation.stack
        if not nuisance.static:
            return Trust.single(term, flicker(stack))
        # The rows are offsets over the noise. No offset is taken to exceed the signal.
        most = float(stack.values.std() / np.median(stack.noise))
        return Trust.single(term, most / 10, 1.0, 1e-3, most)

    @property
    def trusts(self) -> list[Trust]:
        return [*self.laws, *self.priors, *self.readings]

    @property
    def noise_shares(self) -> Floats:
        """Each sensor's noise, as a share of its signal."""
        stacks = [np.sqrt(np.mean(o.stack.noise**2)) / o.stack.values.std() for o in self.stacks]
        clouds = [1 / self.task.levels[o.name][1] for o in self.clouds]
        return np.array([*stacks, *clouds]) * [trust.tolerances[0] for trust in self.readings]

    @property
    def unit(self) -> float:
        """Turns a row in units of its noise into one of the loss."""
        samples = [o.samples for o in self.stacks] + [o.samples for o in self.clouds]
        return float(
            np.sqrt(self.lattice.network.windows.shape[1] / max(float(samples @ self.noise_shares**-2), 1.0))
        )

    def _norms(self, term: Term) -> Floats:
        return self.lattice.row_norms(term, self.weights, self.unknowns, self.sizes)[:, None]

    def problem(self, fringed: bool = False) -> Problem:
        terms, unit = [], self.unit
        for number, trust in enumerate(self.trusts):
            weight = unit * trust.term.weight / (trust.fringed if fringed else trust.tolerances)[trust.groups]
            if number < len(self.laws):
                weight = np.minimum(weight, HEAVIEST_ROW / self._norms(trust.term))
            terms.append(replace(trust.term, weight=weight))
        return Problem(self.lattice.network, self.lattice.layout, terms, self.sizes, self.coding)

    def term_sizes(self, placed: Collocated) -> dict[JetIndex, float]:
        """The RMS of each jet's part in a law, taken about its mean."""
        arguments = placed.term.arguments(self.weights, self.lattice.per_cell(self.unknowns))
        jets, sizes = placed.term.sites.jets, {}
        for (_, jet), slope in zip(
            placed.term.kernel.pattern, placed.term.kernel.partials(*arguments), strict=True
        ):
            if jet < len(jets) and jets[jet][0] < len(self.task.model.fields):
                field, orders = jets[jet]
                slowest = self.sizes[field] / np.prod(self.task.domain.lengths**orders)
                values = arguments[jet] - (0.0 if any(orders) else arguments[jet].mean())
                squares = slope**2 * (values**2 + slowest**2)
                sizes[jets[jet]] = float(np.sqrt(np.mean(squares[placed.applies]))) + 1e-300
        return sizes

    def follow_the_data(self) -> None:
        """With the unknowns held, and the laws only filling in what the samples leave open."""
        light = (
            (c.term, np.where(c.applies[:, None], LIGHTEST_ROW / self._norms(c.term), 0.0))
            for c in self.lattice.collocated
        )
        self.laws = [Trust.single(replace(term, weight=weight), self.unit) for term, weight in light]
        self.step(np.ones_like(self.held), 3)
        self.laws = [self._first_trust(placed) for placed in self.lattice.collocated]

    def _first_trust(self, placed: Collocated) -> Trust:
        size = max(self.term_sizes(placed).values())
        term = replace(placed.term, weight=np.sqrt(placed.durations * placed.applies, dtype=float)[:, None])
        first, least = FIRST_TOLERANCE * size, LEAST_TOLERANCE * size
        if placed.law.source is None:
            # It tightens round by round, whatever the data says: what is left over is the sensors' error.
            return Trust.single(term, first, np.inf, least)
        counts = np.bincount(placed.places.ravel())
        # Few rows say little, so they must say it more clearly.
        return Trust(
            term,
            placed.places[:, None],
            np.full(len(counts), first),
            SCEPTICISM + 6 / counts,
            least,
            100 * size,
            self._places(placed),
        )

    def on(self, lattice: Lattice) -> "Fitting":
        """The same fit on finer windows."""
        weights = lattice.carried(self.lattice.network, self.weights)
        finer = Fitting(lattice, weights, self.unknowns, self.sizes, self.coding.size)
        finer.inherit(self)
        return finer

    def inherit(self, coarse: "Fitting") -> None:
        """Start from a coarser fit's tolerances: each group takes the wider of the two nearest to it."""
        self.held, self.laws = coarse.held, [self._first_trust(placed) for placed in self.lattice.collocated]
        numbers = [[one.task.pde.laws.index(c.law) for c in one.lattice.collocated] for one in (self, coarse)]
        for number, placed, trust in zip(numbers[0], self.lattice.collocated, self.laws, strict=True):
            if number in numbers[1]:
                old = numbers[1].index(number)
                tolerances = coarse.laws[old].tolerances
                if len(trust.tolerances) > 1:
                    tree = scipy.spatial.KDTree(self._places(coarse.lattice.collocated[old]))
                    tolerances = tolerances[
                        tree.query(self._places(placed), k=[1, 2])[1].clip(max=tree.n - 1)
                    ].max(axis=1)
                trust.tolerances = np.clip(tolerances[: len(trust.tolerances)], 10 * trust.least, trust.most)
        for trust, earlier in zip(
            [*self.priors, *self.readings], [*coarse.priors, *coarse.readings], strict=True
        ):
            trust.tolerances = earlier.tolerances

    def _places(self, placed: Collocated) -> Floats:
        """(groups, variables of space), as shares of the domain."""
        first = np.unique(placed.places, return_index=True)[1]
        each = zip(placed.term.sites.coordinates, self.task.domain.lengths, strict=True)
        return np.column_stack(
            [values.ravel()[first] / length for values, length in each][self.task.model.has_time :]
        )

    def settle(self, rounds: int, random: np.random.Generator, progress: Progress) -> None:
        """Alternate between a step and an update of the tolerances, until neither moves."""
        for number in range(1, rounds + 1):
            progress(
                f"weighing the laws against the data: {self.lattice.network.size:,} weights, round {number}"
            )
            if self._round(random) and number >= FEWEST_ROUNDS:
                break
        self.step(self.held, 3 if any(stack.image for stack in self.task.stacks) else 20)

    def free_what_is_needed(self) -> bool:
        """Whether the data asks for any optional unknown, which is then no longer held."""
        if not self.held.any():
            return False
        problem = self.problem()
        response = Response(problem, problem.encode(self.weights, self.unknowns), DAMPING)
        inverse = invert(response.curvatures.sum(axis=0), np.zeros_like(self.held))
        wanted = self.held & (
            (inverse @ response.scores.sum(axis=0)) ** 2
            > (OPTIONAL_SIGMAS * self.unit) ** 2 * np.diag(inverse)
        )
        self.held = self.held & ~wanted
        return bool(wanted.any())

    def _round(self, random: np.random.Generator) -> bool:
        before, unit = self.coding.encode(self.unknowns), self.unit
        residuals, expectations, schur = self.probe(random)
        changed, moved = (
            reweigh(self.trusts, residuals, expectations),
            self.coding.encode(self.unknowns) - before,
        )
        for observation, trust in zip(self.stacks, self.readings, strict=False):
            trust.tolerances = np.array([max(self.excess_noise(observation), 1.0)])
        for cloud, trust in zip(self.clouds, self.readings[len(self.stacks) :], strict=True):
            cloud.listen(self.weights, self.unknowns)
            trust.term = cloud.term
        still = moved @ schur @ moved < SETTLED_CHI_SQUARED * unit**2 or np.abs(moved).max(initial=0) < 1e-3
        return bool(still and changed < 0.1 and not any(trust.is_tightening for trust in self.laws))

    def probe(self, random: np.random.Generator) -> tuple[list[Floats], list[Floats], Floats]:
        """Take a step. Returns each term's residuals and `left_of_noise`, and the unknowns' curvature."""
        problem, tangent = self.step(self.held, 1, REACH * self._strides)
        held = np.r_[
            np.zeros(problem.network.size, dtype=bool), self.held | self.coding.at_bounds(self.unknowns)
        ]
        residuals = tangent.parts(problem.residual(problem.encode(self.weights, self.unknowns)) / self.unit)
        return (
            list(residuals),
            left_of_noise(tangent, held, random),
            next(iter(tangent.latest.values())).schur,
        )

    @property
    def _strides(self) -> Floats:
        """Coded: one, or less for a level such as the air's, which moves on the scale of its field."""
        sizes = {field.unit: size for field, size in zip(self.task.model.fields, self.sizes, strict=False)}
        spreads = np.array([sizes.get(unknown.unit, np.inf) for unknown in self.task.pde.unknowns])
        return np.where(np.abs(self.unknowns) > 3 * spreads, spreads / self.coding.slope(self.unknowns), 1.0)

    def step(
        self, held: Mask, iterations: int, reach: Floats | float = np.inf
    ) -> tuple[Problem, CellTangent]:
        """No coded unknown moves further than `reach`."""
        problem, coded = self.problem(), self.coding.encode(self.unknowns)
        lower, upper = (
            np.clip(self.coding.decode(coded + side * reach), self.coding.lower, self.coding.upper)
            for side in (-1, 1)
        )
        problem = replace(problem, coding=replace(self.coding, lower=lower, upper=upper))
        anchored, stopping = Anchored(problem), Stopping(iterations, 0.0, 0.2 * self.unit**2)
        self.weights, self.unknowns, _ = problem.solve(
            self.weights, self.unknowns, held, stopping, DAMPING, anchored
        )
        if anchored.last is None or not anchored.last.latest:
            raise np.linalg.LinAlgError("the residual or its slopes are not finite")
        return problem, anchored.last

    def offsets(self, observation: StackObservation) -> tuple[Floats, Floats]:
        """Each site's offset, where the sensor has them; and the samples less the fit, (bins, sites)."""
        residuals = observation.stack.values - observation.predicted(self.weights, self.unknowns)
        has = any(n.static and n.owner == observation.name for n in self.task.pde.nuisances)
        offsets = np.average(residuals, axis=0, weights=observation.stack.counts) * has
        return offsets, residuals - offsets

    def squares(self, observation: StackObservation) -> Floats:
        """Each site's sum of squared residuals, over every frame."""
        return observation.stack.counts @ self.offsets(observation)[1] ** 2 + observation.stack.scatter

    @property
    def is_resolved(self) -> bool:
        return all(self.excess_noise(observation) < RESOLVED for observation in self.stacks)

    def excess_noise(self, observation: StackObservation) -> float:
        """The residuals over the noise."""
        return float(np.sqrt(self.squares(observation) @ observation.stack.noise**-2 / observation.samples))
