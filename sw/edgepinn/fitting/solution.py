"""A fitted network with all that predictions need, and nothing of the solver."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.fitting import window
from edgepinn.fitting.axis import Axis
from edgepinn.fitting.drive import Drive
from edgepinn.fitting.flow import Flow
from edgepinn.fitting.kernel import Kernel
from edgepinn.fitting.network import Network
from edgepinn.fitting.ode import Ode
from edgepinn.fitting.outlook import FittedOutlook, Outlook
from edgepinn.fitting.plant import Plant
from edgepinn.fitting.uncertainty import Draws
from edgepinn.fitting.unknowns import Unknowns
from edgepinn.model.configuration import Range
from edgepinn.model.definition import Quantity
from edgepinn.model.varying import vary

MOST_VISITED = 20_000


@dataclass(frozen=True, eq=False)
class Solution:
    ode: Ode
    axis: Axis
    weights: Floats
    unknowns: Floats
    widths: tuple[float, ...]
    drives: tuple[Drive, ...]
    state_sizes: Floats
    noise: Mapping[str, float]
    """The RMS residual of each sensor that was read."""
    worst_noise: Mapping[str, float]
    """The same, over the worst fifth of the samples: what to allow for where none were seen."""
    disturbance: Floats
    """The spectral density of each equation's error, as a standard deviation times root time."""
    outlook: Outlook | FittedOutlook
    make_draws: Callable[[], Draws]

    @cached_property
    def draws(self) -> Draws:
        return self.make_draws()

    @cached_property
    def network(self) -> Network:
        return Network([self.axis], [[order] for order in self.ode.orders])

    def places(self, record: int) -> np.ndarray:
        return Unknowns(self.ode.model.unknowns, len(self.drives)).places[record]

    def flow(self, record: int) -> Flow:
        unknowns = self.unknowns[self.places(record)]
        stride = 2 * float(np.median(self.axis.half))
        return Flow(self.ode, unknowns, self.drives[record], self.widths, self.state_sizes, stride)

    def states(self, weights: Floats, times: Floats, record: int) -> Floats:
        """Within the record, from any stack of weights: (states, ..., times)."""
        jets = self.ode.jets[: len(self.ode.states)]
        return np.array([self.network.evaluate(weights, *jet, [times], record) for jet in jets])

    def visited(self) -> tuple[Floats, Floats]:
        """States and inputs along all records, as rows; the time comes last among the states."""
        states, inputs = [], []
        for record, drive in enumerate(self.drives):
            times = self.axis.place(window.lobatto(17))[self.axis.windows_of(record)].ravel()
            times = times[:: 1 + len(times) * len(self.drives) // MOST_VISITED]
            states.append(np.vstack([self.states(self.weights, times, record), times]))
            inputs.append(np.reshape(drive.given(times)[2:], (-1, len(times))))
        return np.hstack(states).T, np.hstack(inputs).T

    def plant(
        self, record: int = -1, names: Sequence[str] = (), ranges: Mapping[str, Range] | None = None
    ) -> Plant:
        """With the unknowns of one record, by default the last. The parameters in `names` become inputs."""
        record %= len(self.drives)
        flow, count = self.flow(record), len(self.ode.states)
        values = {u.name: value for u, value in zip(self.ode.model.unknowns, flow.unknowns, strict=True)}
        varied = vary(self.ode.model, values, names, ranges or {})
        ode = Ode(varied.model) if names else self.ode
        unknowns = np.array([values[unknown.name] for unknown in ode.model.unknowns])
        size = count + ode.uses_time

        def arguments(state: Floats, inputs: Floats) -> tuple[Floats, Floats, list]:
            state = np.moveaxis(state, -1, 0)
            time = state[count] if ode.uses_time else 0.0
            return (
                state[:count],
                unknowns,
                [time, flow.drive.start, *np.moveaxis(inputs, -1, 0), *self.widths],
            )

        def rate(state: Floats, inputs: Floats) -> Floats:
            rates = [*ode.rates(*arguments(state, inputs)), 1.0][:size]
            return np.stack(np.broadcast_arrays(state[..., 0], *rates)[1:], axis=-1)

        def jacobian(state: Floats, inputs: Floats) -> Floats:
            slopes = np.zeros((*state.shape[:-1], size, size))
            slopes[..., :count, :count] = ode.jacobian(*arguments(state, inputs))
            if ode.uses_time:
                nudge = np.eye(size)[-1] * 1e-5 * self.axis.half.max()
                slopes[..., -1] = (rate(state + nudge, inputs) - rate(state - nudge, inputs)) / (
                    2 * nudge[-1]
                )
            return slopes

        states, inputs = self.visited()
        inputs = np.hstack([inputs, np.tile(list(varied.fitted.values()), (len(inputs), 1))])
        named = tuple(Quantity(q.name, q.unit) for q in (*ode.states, ode.variable)[:size])
        zeros = self._zeros(flow, states[:, :count].T, self.axis.extent(record)[1])
        equation, visited = (named, ode.model.inputs, rate, jacobian), (states[:, :size], inputs)
        return Plant(ode.model.name, *equation, *visited, zeros, varied.ranges, varied.fitted)

    def _zeros(self, flow: Flow, states: Floats, time: float) -> dict[str, float]:
        """At the end of the record, where a drifting zero is latest."""
        zeros = {}
        for name, kernel in zip(self.noise, self.sensor_kernels(list(self.noise)), strict=True):
            read = self.ode.read(kernel, states, flow.unknowns, flow.given(time))[0]
            for state, values in zip(self.ode.states, states, strict=True):
                offset = read - values
                if np.ptp(offset) <= 1e-9 * np.ptp(values) and (
                    state.name not in zeros or name == state.name
                ):
                    zeros[state.name] = float(np.mean(offset))
        return zeros

    def sensor_kernels(self, names: Sequence[str]) -> list[Kernel]:
        reads = {sensor.name: sensor.reads for sensor in self.ode.model.sensors}
        return [self.ode.kernel([reads[name]]) for name in names]
