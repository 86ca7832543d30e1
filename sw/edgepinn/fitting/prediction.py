"""Fields, rates and readings at any times, with 95% bands.

Within a record they come from the network. Beyond it, and under new inputs, the fitted equation is
integrated. A band is 1.96 times the RMS departure of an ensemble, whose members have their own unknowns,
initial state and disturbance; so it stays right when a forecast's phase is lost.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edgepinn.arrays import NORMAL_95, Floats
from edgepinn.errors import FitError
from edgepinn.fitting.drive import Drive
from edgepinn.fitting.flow import Flow
from edgepinn.fitting.grid import MOST_WINDOWS
from edgepinn.fitting.kernel import Kernel
from edgepinn.fitting.laws.expansion import Expanded
from edgepinn.fitting.laws.rivalry import rival_forcing
from edgepinn.fitting.outlook import STAGES
from edgepinn.fitting.response import root_of
from edgepinn.fitting.solution import Solution

ENSEMBLE_TOLERANCE = 1e-6
# Bands are smooth, so beyond this many points they are interpolated.
BAND_POINTS_IN_WINDOW = 16
BAND_POINTS_AT_ONCE = 20_000

Integrate = Callable[[Flow, float, Floats, Floats], Floats]


@dataclass(frozen=True)
class Launch:
    """A simulation's start, in place of the fitted record."""

    time: float
    state: Floats
    members: Floats
    """(states, draws)."""
    drive: Drive


class Predictor:
    """One record's solution, or a simulation from a launch."""

    def __init__(self, solution: Solution, record: int = 0, launch: Launch | None = None) -> None:
        self.solution, self.record = solution, record
        self._launched = (None, None) if launch is None else (launch.state, launch.members)
        self.flow = solution.flow(record)
        if launch is None:
            self.extent = solution.axis.extent(record)
        else:
            self.extent = launch.time, launch.time
            self.flow = replace(self.flow, drive=launch.drive)

    def columns(self, times: Floats, as_measured: bool = False, bands: bool = True) -> dict[str, Floats]:
        """By name: each field or reading, the rates, then NAME_low and NAME_high."""
        solution, ode = self.solution, self.solution.ode
        banded = {field.name: field.symbol for field in ode.model.fields}
        if as_measured:
            banded |= {s.name: s.reads for s in ode.model.sensors if s.declared or s.name in solution.noise}
        expressions = banded | {state.name: state.symbol for state in ode.states if state.name not in banded}
        kernel = ode.kernel(list(expressions.values()))
        if not len(times):
            return {name: np.empty(0) for name in expressions}
        self._check_reach(times)
        distinct, back = np.unique(times, return_inverse=True)
        at = self._band_times(distinct) if bands else distinct[:0]
        values = self._central(kernel, np.r_[distinct, at])
        columns = dict(zip(expressions, values[:, back], strict=True))
        if bands:
            squares = self._ensemble_squares(kernel, at, values[:, len(distinct) :])
            inside = (times >= self.extent[0]) & (times <= self.extent[1])
            for name, square in zip(banded, squares, strict=False):
                noise = np.where(inside, solution.noise.get(name, 0.0), solution.worst_noise.get(name, 0.0))
                margin = NORMAL_95 * np.sqrt(np.interp(times, at, square) + as_measured * noise**2)
                columns[f"{name}_low"], columns[f"{name}_high"] = (
                    columns[name] - margin,
                    columns[name] + margin,
                )
        return columns

    @cached_property
    def _stages(self) -> tuple[Floats, Floats]:
        """When each stage beyond the record begins, and its unknowns: (unknowns, stages)."""
        (start, end), places = self.extent, self.solution.places(self.record)
        values = self.flow.unknowns[:, None]
        if self._launched[0] is None:
            values = np.atleast_3d(self.solution.outlook.recent)[self.record, places]
        return end + (end - start) * STAGES[: values.shape[1]], values

    def _unknowns(self, times: Floats) -> Floats:
        """(unknowns, times); or one column, if no time is beyond the record."""
        if not (times > self.extent[1]).any():
            return self.flow.unknowns[:, None]
        edges, values = self._stages
        return np.column_stack([self.flow.unknowns, values])[:, np.searchsorted(edges, times)]

    def _check_reach(self, times: Floats) -> None:
        (start, end), variable = self.extent, self.solution.ode.variable
        reach = max(start - times.min(), times.max() - end)
        if reach > MOST_WINDOWS * 2 * self.solution.axis.half.max():
            raise FitError(
                f"a point lies {reach:g} {variable.unit} from the record, which runs from {start:g} to {end:g}: "
                f"beyond the limit of {MOST_WINDOWS:,} windows; check the unit and the origin of {variable.name}"
            )

    def _band_times(self, times: Floats) -> Floats:
        axis = self.solution.axis
        width = 2 * np.median(axis.half[axis.windows_of(self.record)])
        enough = int(BAND_POINTS_IN_WINDOW * (np.ptp(times) / width + 10))
        return times if len(times) <= enough else np.linspace(times[0], times[-1], enough)

    def _states(
        self, weights: Floats, launched: Floats | None, times: Floats, integrate: Integrate
    ) -> Floats:
        """(states, [members,] times)."""
        start, end = self.extent
        if launched is None:
            edges, back = np.unique(np.clip(times, start, end), return_inverse=True)
            states = self.solution.states(weights, edges, self.record)[..., back]
        else:
            states = np.repeat(launched[..., None], len(times), axis=-1)
        if (before := times < start).any():
            states[..., before] = integrate(
                self.flow, start, states[..., before.argmax()].copy(), times[before]
            )
        if (after := times > end).any():
            states[..., after] = self._onward(states[..., after.argmax()].copy(), times[after], integrate)
        return states

    def _onward(self, state: Floats, times: Floats, integrate: Integrate) -> Floats:
        """From the end of the record, stage by stage."""
        (edges, values), states = self._stages, np.full((*state.shape, len(times)), np.nan)
        for edge, stop, unknowns in zip(edges, [*edges[1:], np.inf], values.T, strict=True):
            if edge >= times.max() or not np.isfinite(state).all():
                break
            own, flow = (edge < times) & (times <= stop), replace(self.flow, unknowns=unknowns)
            path = integrate(flow, edge, state, np.r_[times[own], min(stop, times.max())])
            states[..., own], state = path[..., :-1], path[..., -1]
        return states

    def _central(self, kernel: Kernel, times: Floats) -> Floats:
        ode, flow = self.solution.ode, self.flow
        states = self._states(self.solution.weights, self._launched[0], times, Flow.integrate)
        with np.errstate(all="ignore"):
            values = np.array(
                np.broadcast_arrays(
                    times, *ode.read(kernel, states, self._unknowns(times), flow.given(times))
                )[1:]
            )
        if len(lost := times[~np.isfinite(values).all(axis=0)]):
            raise FitError(
                f"the solution blows up before {ode.variable.name} = {lost[0]:g}; ask for nearer points"
            )
        return values

    def _ensemble_squares(self, kernel: Kernel, times: Floats, centre: Floats) -> Floats:
        """(columns, times): the members' mean square departure from `centre`."""
        solution, random = self.solution, np.random.default_rng(0)
        draws, places = solution.draws, solution.places(self.record)
        departures = draws.unknowns[:, places].T
        straying = root_of(solution.outlook.straying[np.ix_(places, places)]) @ random.normal(
            size=departures.shape
        )
        model, disturbed = solution.ode.model, solution.disturbance.any()
        # Where the equation is disturbed, a law's weights stray by more than other neurons would add.
        doubts = model.doubts if isinstance(model, Expanded) and not disturbed else None
        if doubts:
            shares = random.normal(size=(len(doubts.physical), departures.shape[1]))
            straying += doubts.of_unknowns(len(solution.unknowns))[:, places].T @ shares

        def integrate(flow: Flow, edge: float, state: Floats, far: Floats) -> Floats:
            forcing = _disturbance(solution, np.r_[edge, far], state.shape[1], random) if disturbed else None
            if doubts:
                forcing = rival_forcing(doubts, draws.reduction * shares, flow, edge, state.mean(axis=1), far)
            members = replace(flow, unknowns=flow.unknowns[:, None] + departures + draws.reduction * straying)
            return members.integrate(edge, state, far, ENSEMBLE_TOLERANCE, forcing)

        weights, squares = solution.weights + draws.weights, np.empty(centre.shape)
        within = (times >= self.extent[0]) & (times <= self.extent[1])
        pieces = np.array_split(np.flatnonzero(within), 1 + within.sum() // BAND_POINTS_AT_ONCE)
        for rows in (*pieces, np.flatnonzero(~within)):
            states = self._states(weights, self._launched[1], times[rows], integrate)
            unknowns = self._unknowns(times[rows])[:, None] + departures[..., None]
            with np.errstate(all="ignore"):
                read = solution.ode.read(kernel, states, unknowns, self.flow.given(times[rows]))
                for column, values in enumerate(np.broadcast_arrays(states[0], *read)[1:]):
                    squares[column, rows] = np.mean((values - centre[column, rows]) ** 2, axis=0)
        # A member that blows up leaves the band unbounded.
        return np.where(np.isnan(squares), np.inf, squares) / draws.reduction**2


def _disturbance(
    solution: Solution, times: Floats, members: int, random: np.random.Generator
) -> Callable[[float], Floats]:
    """Noise on each equation, white up to the signal's own frequencies."""
    ode, spacing = solution.ode, float(np.median(solution.axis.half))
    first, count = times.min(), int(np.ptp(times) / spacing) + 3
    level = np.r_[np.zeros(len(ode.states)), solution.disturbance][ode.rate_places] / np.sqrt(spacing)
    level *= solution.draws.reduction
    knots = random.standard_normal((count, len(level), members), dtype=np.float32)

    def forcing(time: float) -> Floats:
        knot, share = divmod(min(max((time - first) / spacing, 0), count - 2), 1)
        share = share * share * (3 - 2 * share)
        return level[:, None] * (knots[int(knot)] * (1 - share) + knots[int(knot) + 1] * share)

    return forcing
