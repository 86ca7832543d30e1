"""A fit in progress, and the steps that improve it.

The loss is the samples' chi-squared, plus `weight` times the mean square of each equation's residual over
its scale. It is normalised so that moving a field by its own spread for half a period costs about one. At a
weight of one, an error of 1% in the equation then costs as much as an error of 1% in the data, whatever the
units, the noise and the sample rate; at weight w the equation is trusted over about sqrt(w) radians.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.fitting import window
from edgepinn.fitting.axis import Axis
from edgepinn.fitting.flow import Flow
from edgepinn.fitting.grid import Grid
from edgepinn.fitting.problem import Problem, Term
from edgepinn.fitting.samples import Summary
from edgepinn.fitting.sizes import Sizes
from edgepinn.fitting.solver import Stopping
from edgepinn.fitting.task import Task

STRICT = 1e9
"""The weight at which the equation holds exactly, for all purposes."""
DISTRUSTED = 1e-4
"""The weight of a window in which the equation is not to be believed."""
CONDITION_WEIGHT = 1e4
# Beyond this, float64 normal equations would lose the data beside a narrow window's residual.
HEAVIEST_ROW = 3e5
QUIETEST = 1e-8
"""The least noise, as a share of the signal."""


@dataclass(frozen=True, eq=False)
class Trial:
    grid: Grid
    sizes: Sizes
    weights: Floats
    unknowns: Floats
    held: Mask
    """The unknowns that the solver leaves alone."""
    trusted: Mask
    """The windows in which the equation applies."""
    widths: tuple[float, ...]
    noise: Floats
    """Of each channel."""
    summaries: tuple[Summary, ...] = ()
    weight: float = 1.0
    converged: bool = True

    @property
    def task(self) -> Task:
        return self.grid.task

    @cached_property
    def per_window(self) -> Floats:
        return self.grid.per_window(self.unknowns)

    @cached_property
    def jets(self) -> list[Floats]:
        """At the collocation points."""
        return self.grid.collocation.evaluate(self.weights)

    @property
    def states(self) -> Floats:
        """(states, windows, collocation points)."""
        return np.array(self.jets[: len(self.task.ode.states)])

    @property
    def given(self) -> list[Any]:
        return [*self.grid.given_at_collocation, *self.widths]

    def flow(self, record: int) -> Flow:
        task = self.task
        unknowns = self.unknowns[task.unknowns.places[record]]
        return Flow(task.ode, unknowns, task.drives[record], self.widths, self.sizes.states(task))

    def state_at(self, time: float, record: int) -> Floats:
        jets, at = self.task.ode.jets[: len(self.task.ode.states)], [np.array([time])]
        return np.hstack([self.grid.network.evaluate(self.weights, *jet, at, record) for jet in jets])

    @cached_property
    def physics(self) -> Term:
        """Unweighted."""
        return Term(self.task.ode.equations, self.grid.collocation, self.given)

    def reading(self, channel: int) -> Term:
        """Unweighted, at the nodes."""
        kernel = self.task.channels[channel].kernel
        return Term(kernel, self.grid.nodes, [*self.grid.given_at_nodes, *self.widths])

    def size_of(self, term: Term) -> Floats:
        """How much each of a term's expressions changes when the fields move by their sizes."""
        jets = [self.sizes.fields[f] * self.sizes.pace**k for f, (k,) in self.task.ode.jets]
        sizes = np.full(term.kernel.size, 1e-300)
        partials = term.kernel.partials(*term.arguments(self.weights, self.per_window))
        for (row, column), partial in zip(term.kernel.pattern, partials, strict=True):
            if column < len(jets):
                usual = np.abs(np.ravel(partial))
                usual = np.partition(usual, len(usual) // 2)[len(usual) // 2]
                sizes[row] = np.fmax(sizes[row], usual * jets[column])
        return sizes

    @cached_property
    def variance(self) -> float:
        """What one unit of chi-squared costs in the loss."""
        each = zip(self.task.channels, self.noise, strict=True)
        information = sum(len(c.times) * (c.spread / noise) ** 2 for c, noise in each if not c.exact)
        return self.task.duration * self.sizes.pace / np.pi / information if information else QUIETEST**2

    @cached_property
    def equation_sizes(self) -> Floats:
        return self.size_of(self.physics)

    @cached_property
    def defect(self) -> tuple[Floats, Floats]:
        """(equations, windows): the RMS of the equation's residual, and of the highest derivative."""
        residual = self.physics.values(self.weights, self.per_window).transpose(1, 0, 2)
        highest = np.array(self.jets[len(self.task.ode.states) :])
        return np.sqrt((residual**2).mean(axis=2)), np.sqrt((highest**2).mean(axis=2))

    def overall(self, by_window: Floats) -> Floats:
        """The RMS over the time that the equation applies."""
        spans = self.grid.axis.half * self.trusted
        return np.sqrt(by_window**2 @ spans / spans.sum())

    @property
    def highest_sizes(self) -> Floats:
        """The RMS of each highest derivative; for a field that hardly moves, a share of its equation's terms."""
        return np.maximum(self.overall(self.defect[1]), 0.01 * self.equation_sizes)

    @property
    def equation_error(self) -> float:
        return float((self.overall(self.defect[0]) / self.highest_sizes).max())

    def physics_weights(self, weight: float) -> Floats:
        """The weight in force in each window."""
        narrowness = np.maximum(np.pi / 2 / (self.grid.axis.half * self.sizes.pace), 1.0)
        most = HEAVIEST_ROW**2 / narrowness ** (2 * max(self.task.ode.orders) - 1)
        return np.minimum(np.where(self.trusted, weight, min(weight, DISTRUSTED)), most)

    @cached_property
    def problem(self) -> Problem:
        """Its terms are the equations, then each channel."""
        grid, axis = self.grid, self.grid.axis
        quadrature = axis.half[:, None] * window.gauss(axis.points)[1] * self.sizes.pace / np.pi
        rows = np.sqrt(self.physics_weights(self.weight)[:, None] * quadrature)
        terms = [replace(self.physics, weight=rows[:, None] / self.equation_sizes[:, None])]
        for number, (channel, summary) in enumerate(zip(self.task.channels, self.summaries, strict=True)):
            term = self.reading(number)
            weight = (
                CONDITION_WEIGHT / self.size_of(term)[0]
                if channel.exact
                else np.sqrt(self.variance) / self.noise[number]
            )
            terms.append(
                replace(
                    term, weight=weight, mix=summary.mix[:, None].__matmul__, target=summary.target[:, None]
                )
            )
        coding = self.task.unknowns.coding(self.sizes.unknowns)
        return Problem(grid.network, grid.layout, terms, self.sizes.fields, coding)

    @property
    def at_bounds(self) -> Mask:
        return self.problem.coding.at_bounds(self.unknowns)

    @property
    def x(self) -> Floats:
        return self.problem.encode(self.weights, self.unknowns)

    def solve(
        self, weight: float, precision: float = 1e-2, iterations: int = 30, damping: float = 1e-6
    ) -> "Trial":
        """Minimise at one weight, until a step gains less than the share `precision` of the loss."""
        trial = replace(self, weight=weight)
        stopping = Stopping(iterations, precision, precision * self.variance)
        weights, unknowns, found = trial.problem.solve(
            self.weights, self.unknowns, self.held, stopping, damping
        )
        return replace(trial, weights=weights, unknowns=unknowns, converged=found.converged)

    def solve_up_to(self, weight: float) -> "Trial":
        """Raise the weight in stages, since one long leap may leave the data behind."""
        trial = self
        while trial.weight * 1e3 < weight:
            trial = trial.solve(trial.weight * 1e3)
        return trial.solve(weight)

    def rescaled(self) -> "Trial":
        """With the fields' sizes, and the widths of `sign`, taken from the present solution."""
        ode, axis = self.task.ode, self.grid.axis
        share = np.broadcast_to(axis.half[:, None], self.jets[0].shape) / (axis.half.sum() * axis.points)
        fields = [self.jets[place] - (share * self.jets[place]).sum() for place in ode.field_places]
        spreads = np.fmax([np.sqrt((share * field**2).sum()) for field in fields], 1e-2 * self.sizes.fields)
        widths = ode.widths(self.states, self.per_window.T[:, :, None], self.grid.given_at_collocation)
        return replace(self, sizes=replace(self.sizes, fields=spreads), widths=widths)

    @cached_property
    def at_nodes(self) -> list[Floats]:
        """What each channel would read: (windows, nodes)."""
        channels = range(len(self.task.channels))
        return [self.reading(c).values(self.weights, self.per_window)[:, 0] for c in channels]

    @cached_property
    def residuals(self) -> list[Floats]:
        """The model less each sample."""
        each = zip(self.grid.samples, self.at_nodes, self.task.channels, strict=True)
        return [samples.interpolate(values) - channel.values for samples, values, channel in each]

    def keeping(self, kept: Sequence[Mask]) -> "Trial":
        """With these samples in the loss."""
        earlier = self.summaries or [None] * len(kept)
        each = zip(self.grid.samples, self.at_nodes, self.residuals, kept, earlier, strict=True)
        return replace(self, summaries=tuple(s.summarise(v, r, k, e) for s, v, r, k, e in each))

    @property
    def kept(self) -> list[Mask]:
        return [summary.kept for summary in self.summaries]

    def squares(self, channel: int) -> Floats:
        """The sum of the kept samples' squared residuals, in each window."""
        summary = self.summaries[channel]
        misfit = (summary.mix @ self.at_nodes[channel][..., None])[..., 0] - summary.target
        return (misfit**2).sum(axis=1) + summary.rest

    def rms(self, channel: int) -> float:
        """Of the kept samples' residuals, where the equation applies."""
        count = self.summaries[channel].counts[self.trusted].sum()
        return float(np.sqrt(self.squares(channel)[self.trusted].sum() / max(count, 1)))

    @property
    def misfit(self) -> float:
        """The geometric mean over the sensors of the RMS residual, as a share of the spread."""
        shares = [self.rms(i) / c.spread for i, c in enumerate(self.task.channels) if not c.exact]
        mean = np.exp(np.mean(np.log(np.maximum(shares, QUIETEST)))) if shares else 0.0
        return float(mean) if np.isfinite(mean) else np.inf

    def listened(self) -> "Trial":
        """With spikes, clipping and each sensor's noise judged afresh from the residuals."""
        each = zip(self.task.channels, self.grid.samples, self.residuals, strict=True)
        trial = self.keeping([c.inliers(r, samples.spread(self.trusted)) for c, samples, r in each])
        spare = self.task.spare_share
        noise = [
            max(trial.rms(i) / np.sqrt(spare), QUIETEST * c.spread) for i, c in enumerate(self.task.channels)
        ]
        return replace(trial, noise=np.array(noise))

    def coarse(self, tolerance: float) -> Mask:
        """The windows whose finest detail exceeds that share of a field's size."""
        network, sizes = self.grid.network, self.sizes.fields
        marked = np.any([network.tails(self.weights, f) > tolerance * s for f, s in enumerate(sizes)], axis=0)
        return self.grid.splittable(marked)

    def on(self, axis: Axis) -> "Trial":
        """The same solution on other windows."""
        grid, old = Grid(self.task, axis), self.grid
        times = grid.nodes.coordinates[0]
        values, trusted = np.empty((len(self.sizes.fields), *times.shape)), np.empty(len(axis), dtype=bool)
        for record in self.task.records:
            own = axis.windows_of(record)
            for field, value in enumerate(values):
                value[own].flat = old.network.evaluate(self.weights, field, [0], [times[own].ravel()], record)
            trusted[own] = self.trusted[old.axis.locate(times[own].mean(axis=1), record)[0]]
        moved = replace(
            self, grid=grid, weights=grid.network.through(list(values)), trusted=trusted, summaries=()
        )
        return moved.keeping(self.kept)


def first_trial(grid: Grid, sizes: Sizes, fields: Iterable[Any], unknowns: Floats) -> Trial:
    """From each field's values at the nodes, with every sample that is plausible on its face."""
    task, ode = grid.task, grid.task.ode
    weights = grid.network.through([np.broadcast_to(values, grid.nodes.shape) for values in fields])
    typical = sizes.states(task)[:, None, None]
    widths = ode.widths(typical, grid.per_window(unknowns).T[:, :, None], grid.given_at_collocation)
    noise = np.array([channel.spread for channel in task.channels])
    trusted = np.ones(len(grid.axis), dtype=bool)
    trial = Trial(grid, sizes, weights, unknowns, task.unknowns.optional, trusted, widths, noise)
    return trial.keeping([channel.plausible & (channel.clipped == 0) for channel in task.channels])
