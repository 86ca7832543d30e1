"""A solved field with all that predictions need, and nothing of the solver."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy.spatial

from edgepinn.arrays import NORMAL_95, Floats
from edgepinn.errors import DataError
from edgepinn.fitting.drive import Drive
from edgepinn.fitting.network import Network
from edgepinn.fitting.pde.geometry import Domain, Points
from edgepinn.fitting.pde.system import Formula, Pde
from edgepinn.fitting.problem import JetIndex
from edgepinn.fitting.surface import Surface
from edgepinn.model.definition import Bounded, Quantity


@dataclass(frozen=True, eq=False)
class Patch:
    """A network over one stretch of the first variable."""

    network: Network
    weights: Floats


@dataclass(frozen=True, eq=False)
class Offsets:
    """What each probe or pixel adds."""

    positions: Floats
    values: Floats

    def at(self, points: Floats) -> Floats:
        """The nearest site's, out to half the distance to its neighbour; zero where there is no site."""
        tree = scipy.spatial.KDTree(self.positions)
        distance, site = tree.query(points, p=np.inf)
        return np.where(
            distance <= tree.query(self.positions, k=2, p=np.inf)[0][site, 1] / 2, self.values[site], 0.0
        )


@dataclass(frozen=True, eq=False)
class FieldSolution:
    pde: Pde
    domain: Domain
    drive: Drive
    patches: tuple[Patch, ...]
    unknowns: Floats
    noise: Mapping[str, float] = field(default_factory=dict)
    """The RMS residual of each sensor that was read."""
    offsets: Mapping[str, Offsets] = field(default_factory=dict)
    draws: Floats | None = None
    """(draws, weights): departures that the data allows. A fit to data has one patch."""
    picture: Floats | None = None
    """(rows, columns) over the domain: zero where the user's mask left a pixel out."""

    @cached_property
    def _starts(self) -> Floats:
        return np.array([patch.network.axes[0].left[0] for patch in self.patches[1:]])

    def jet(self, jet: JetIndex, at: Points) -> Floats:
        values, owner = np.empty(len(at[0])), np.searchsorted(self._starts, at[0], side="right")
        order = np.argsort(owner, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(owner[order])) + 1) if len(order) else ():
            patch = self.patches[owner[rows[0]]]
            values[rows] = patch.network.evaluate(patch.weights, *jet, [variable[rows] for variable in at])
        return values

    def arguments(self, jets: Sequence[Floats], at: Points) -> list:
        given = [*at, *self.domain.bounds.T.ravel(), *[0.0] * len(at), *self.drive.given(at[0])[2:]]
        return [*jets, *self.unknowns, *given]

    def value(self, formula: Formula, at: Points) -> Floats:
        jets = [self.jet(jet, at) for jet in formula.jets]
        return formula.kernel.values(*self.arguments(jets, at))[0] + np.zeros(len(at[0]))

    def inside(self, at: Points) -> np.ndarray:
        inside = self.domain.inside(at)
        if self.picture is not None:
            shares = [(at[i] - self.domain.bounds[i, 0]) / self.domain.lengths[i] for i in (2, 1)]
            pixel = [
                (s * n).astype(int).clip(0, n - 1) for s, n in zip(shares, self.picture.shape, strict=True)
            ]
            inside &= self.picture[tuple(pixel)] > 0
        return inside

    def columns(self, at: Points, as_measured: bool = False, bands: bool = True) -> dict[str, Floats]:
        """By name: each field or reading, then NAME_low and NAME_high for a fit to data. NaN is in a hole."""
        model = self.pde.model
        self._check_range(at)
        formulas = {f.name: self.pde.formula(f.symbol) for f in model.fields}
        if as_measured:
            formulas |= {
                s.name: self.pde.reading(s.name) for s in model.sensors if s.declared or s.name in self.noise
            }
        outside = np.where(self.inside(at), 0.0, np.nan)
        columns: dict[str, Floats] = {}
        limits: dict[str, Floats] = {}
        for name, formula in formulas.items():
            columns[name] = self.value(formula, at) + outside
            if as_measured and name in self.offsets:
                columns[name] += self.offsets[name].at(np.array(at[1:]).T)
            if bands and self.draws is not None:
                # The samples tell a field and its offsets apart less well than they tell their sum.
                formula = (
                    self.pde.reading(name, offsets=True) if as_measured and name in self.offsets else formula
                )
                margin = NORMAL_95 * np.sqrt(
                    self._variance(formula, at) + as_measured * self.noise.get(name, 0.0) ** 2
                )
                limits |= {f"{name}_low": columns[name] - margin, f"{name}_high": columns[name] + margin}
        return columns | limits

    def _variance(self, formula: Formula, at: Points) -> Floats:
        assert self.draws is not None
        variance, network = np.empty(len(at[0])), self.patches[0].network
        for rows in np.array_split(np.arange(len(variance)), 1 + len(variance) // 50_000):
            here = [variable[rows] for variable in at]
            partials = formula.kernel.partials(
                *self.arguments([self.jet(jet, here) for jet in formula.jets], here)
            )
            each = zip(formula.kernel.pattern, partials, strict=True)
            moves = [
                p * network.evaluate(self.draws, *formula.jets[j], here)
                for (_, j), p in each
                if j < len(formula.jets)
            ]
            variance[rows] = np.mean(np.sum(moves, axis=0) ** 2, axis=0)
        return variance

    def _check_range(self, at: Points) -> None:
        for variable, values, (low, high) in zip(
            self.pde.model.variables, at, self.domain.bounds, strict=True
        ):
            if len(beyond := values[np.abs(values - (low + high) / 2) > (0.5 + 1e-6) * (high - low)]):
                raise DataError(
                    f"a point has {variable.name} = {beyond[0]:g}, but the field is known from {low:g} to {high:g} "
                    f"{variable.unit} only; check its unit, or fit again with a wider --range {variable.name}=FROM:TO"
                )

    def surface(self) -> Surface:
        model, count = self.pde.model, len(self.domain.bounds)
        each = zip(model.variables, self.domain.bounds.tolist(), strict=True)
        return Surface(
            model.name,
            tuple(Bounded(variable.name, variable.unit, *bounds) for variable, bounds in each),
            tuple(Quantity(f.name, f.unit) for f in model.fields),
            lambda points: np.column_stack(
                [self.jet((f, (0,) * count), points.T) for f in range(len(model.fields))]
            ),
            lambda points: self.inside(points.T),
            {},
        )
