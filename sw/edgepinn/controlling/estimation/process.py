"""How the estimated quantities move between samples. They are, in order:

    the states     next = x + (1 + share) * (predictor(x, u, dt) - x + d predictor / du * (excess + load))
    a share        for each equation: by how much its rate is off, which is -5% for a pendulum 5% too long
    an excess      for each input: of its value if that is known, and otherwise of half its range
    a load         for each command of a controller: what acts beside it, as a share of half its range
    a zero         for each sensor whose zero wanders

All but the states are slow Gauss-Markov processes. The slopes are central differences over a good part of
each range, since a rounded network is a staircase up close, and all their rows go in one exchange.

A predictor is trained for its error over a step, so its rate is poor over a very short one. Short steps are
therefore corrected by what they miss along a `Leg`: one long step from a recent state, taken a piece at a time.

Rounding errs by a share of the whole range, which in a small motion looks like a fault. So between samples each
row is dithered: its change is the mean over points around it, whose roundings differ.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.controlling.estimation.sensing import Channels, Sensing
from edgepinn.runtime.deployment import Deployment, Evaluation

STENCIL = 0.05
"""Of half a range, to either side."""
DITHER, DITHER_PAIRS = 0.03, 8
"""Of half a range, at most: several steps of a table, but hardly any curvature. A pair lies to either side."""
IRREGULAR = 1 / 3
"""Of a watched equation's error: what acts as noise between samples. Its share takes up the rest, which is smooth."""
# Standard deviations: of what is plausible at all, and of the change in one period.
SHARE = 0.05, 0.01
UNKNOWN_INPUT = 1.0, 1.0
LOAD = 0.2, 0.02
ZERO = 0.02, 0.5
"""Of half the sensor's range, and of its noise."""
LEAST_GAIN = 0.1
"""An actuator that seems to do nothing must not be driven the other way."""
_Changes = Callable[[Floats, Floats], Floats]


class Leg(NamedTuple):
    """For each belief of a batch."""

    start: Floats
    """The states and the inputs."""
    end: Floats
    """Where the predictor takes those states in `elapsed` seconds."""
    elapsed: float


class Process:
    def __init__(
        self,
        deployment: Deployment,
        sensing: Sensing,
        channels: Channels,
        unknown: Mask,
        evaluate: Evaluation,
        dithered: bool,
        commanded: bool,
    ) -> None:
        self.deployment, self._evaluate, self.unknown = deployment, evaluate, unknown
        self._commanded = commanded
        ports = (*deployment.states, *deployment.controls)
        lower, upper = np.array([(port.lower, port.upper) for port in ports]).T
        self.centre, self.half = (lower + upper) / 2, (upper - lower) / 2
        count, equations = len(deployment.states), len(sensing.equations)
        self.states, self.shares = slice(count), slice(count, count + equations)
        self.excesses = slice(self.shares.stop, self.shares.stop + len(unknown))
        self.loads = slice(self.excesses.stop, self.excesses.stop + len(unknown) * commanded)
        self.longest_step = deployment.inputs[-1].upper
        self._governed = np.array([[k in states for states in sensing.equations] for k in range(count)])
        self._held = [port.fitted for port in deployment.parameters]
        free = np.where(deployment.periodic[: len(ports)], np.inf, 0.0)
        self._least, self._most, reach = lower - free, upper + free, np.diag(STENCIL * self.half)
        self._stencil = np.vstack([np.zeros((3, len(ports))), reach, -reach])
        """The first three rows are for the point, and for the leg's end and start."""
        shifts = np.random.default_rng(0).uniform(-1, 1, (DITHER_PAIRS, len(ports)))
        self._dither, self._dithered = np.vstack([shifts, -shifts]), dithered and bool(equations)

        spans = np.abs(channels.matrix) @ self.half[:count]
        zeros = np.column_stack([spans, channels.noise])[channels.wanders] * ZERO
        slow = [*[SHARE] * equations, *(UNKNOWN_INPUT if u else SHARE for u in unknown)]
        slow += [*[LOAD] * (len(unknown) * commanded), *zeros]
        plausible, change = np.reshape(slow, (-1, 2)).T
        self.spread: Floats = np.r_[self.half[:count], plausible]
        """With nothing measured."""
        self._fading = np.r_[np.zeros(count), (change / plausible) ** 2 / (2 * sensing.period)]
        self._unseen = np.r_[np.square(sensing.disturbance), change**2 / sensing.period]
        """The noises' densities over a forecast, where no reading corrects a share."""
        self._density = self._unseen * np.where(
            np.arange(len(self.spread)) < count * bool(equations), IRREGULAR**2, 1
        )
        faults = np.r_[
            np.zeros(count), np.ones(equations), ~unknown, np.zeros(len(self.spread) - self.excesses.stop)
        ]
        self.faults = np.flatnonzero(faults).tolist()
        """What stays at zero while the physics holds."""
        self.allowed: Floats = np.array([np.ones(len(faults)), 1 - faults])
        """Which noises each of the two covariances admits: all, and all but the faults."""

    def advance(
        self,
        mean: Floats,
        covariances: Floats,
        controls: Floats,
        span: float,
        leg: Leg | None = None,
        unseen: bool = False,
    ) -> tuple[Floats, Floats, Leg | None]:
        """Of a batch: (beliefs, size), (beliefs, 2, size, size) and (beliefs, controls)."""
        steps = math.ceil(span / self.longest_step - 1e-6)
        predict = self._mean_changes if self._dithered and not unseen else self._changes
        density = self._unseen if unseen else self._density
        for _ in range(steps):
            mean, slopes, leg = self._step(mean, controls, min(span / steps, self.longest_step), leg, predict)
            noise = self.allowed[..., None] * np.diag(density * span / (2 * steps))
            covariances = slopes[:, None] @ (covariances + noise) @ slopes[:, None].swapaxes(-1, -2) + noise
            # Left alone, an unstable motion's would overflow.
            shrink = np.maximum(np.sqrt(np.einsum("bii->bi", covariances[:, 0])) / (2 * self.spread), 1.0)
            covariances = covariances / (shrink[:, :, None] * shrink[:, None, :])[:, None]
        return mean, covariances, leg

    def inputs(self, mean: Floats, controls: Floats) -> Floats:
        """As given, or as estimated."""
        centre, half = self.centre[self.states.stop :], self.half[self.states.stop :]
        return np.where(self.unknown, centre + half * mean[..., self.excesses], controls)

    def commands_for(self, mean: Floats, inputs: Floats) -> Floats:
        """What to command, so that the plant feels these inputs in spite of the excesses and the loads."""
        gains = np.maximum(1 + mean[self.excesses], LEAST_GAIN)
        return (inputs - self.half[self.states.stop :] * mean[self.loads]) / gains

    def _step(
        self, mean: Floats, controls: Floats, dt: float, leg: Leg | None, predict: _Changes
    ) -> tuple[Floats, Floats, Leg]:
        states, count = self.states, self.states.stop
        points = np.concatenate([mean[:, states], np.where(self.unknown, self.centre[count:], controls)], 1)
        if not leg or leg.elapsed + dt > self.longest_step or (leg.start != points)[:, count:].any():
            leg = Leg(points, points[:, states], 0.0)
        change, slopes, leg = self._linearised(points, dt, leg, predict)
        gain = 1 + mean[:, self.shares] @ self._governed.T
        push = slopes[..., count:] * np.where(self.unknown, self.half[count:], controls)[:, None]
        if self._commanded:
            push = np.dstack([push, slopes[..., count:] * self.half[count:]])
        pushing = slice(self.excesses.start, self.loads.stop)
        decay = np.exp(-self._fading * dt)
        moved, jacobian = mean * decay, np.tile(np.diag(decay), (len(mean), 1, 1))
        change += (push @ mean[:, pushing, None])[..., 0]
        moved[:, states] = self.deployment.wrap(mean[:, states] + gain * change)
        jacobian[:, states, states] += gain[..., None] * slopes[..., :count]
        jacobian[:, states, self.shares] = change[..., None] * self._governed
        jacobian[:, states, pushing] = gain[..., None] * push
        return moved, jacobian, leg

    def _linearised(
        self, points: Floats, dt: float, leg: Leg, predict: _Changes
    ) -> tuple[Floats, Floats, Leg]:
        """The states' change, its slopes by the states and the inputs, and the leg taken further."""
        size, count = points.shape[1], self.states.stop
        rows = points[:, None] + self._stencil
        rows[:, 1, :count], rows[:, 2] = leg.end, leg.start
        rows = np.minimum(np.maximum(rows, self._least), self._most)
        times = np.full((len(self._stencil), 1), dt)
        times[2] += leg.elapsed
        changes = predict(rows, times)
        end = leg.start[:, :count] + changes[:, 2]
        above, below = slice(3, 3 + size), slice(3 + size, None)
        # Beyond the range both points lie on its edge.
        apart = np.maximum((rows[:, above] - rows[:, below]).diagonal(0, 1, 2), STENCIL * self.half)
        slopes = (changes[:, above] - changes[:, below]).swapaxes(1, 2) / apart[:, None]
        return changes[:, 0] + (end - leg.end - changes[:, 1]), slopes, Leg(leg.start, end, leg.elapsed + dt)

    def _mean_changes(self, points: Floats, times: Floats) -> Floats:
        """The dither narrows towards the ends of a range, so that it stays inside and centred."""
        reach = np.minimum(DITHER * self.half, np.minimum(points - self._least, self._most - points))
        around = points + reach * self._dither[:, None, None]
        changes = self._changes(np.concatenate(around), times)
        return changes.reshape(*around.shape[:-1], -1).mean(axis=0)

    def _changes(self, points: Floats, times: Floats) -> Floats:
        """From (beliefs, rows, states and inputs) and (rows, 1). An operator's one step is scaled to the time."""
        deployment, size, count = self.deployment, points.shape[-1], self.states.stop
        asked = self.longest_step if deployment.trunk else times
        rows = np.empty((*points.shape[:2], len(deployment.inputs)))
        rows[..., :size], rows[..., size:-1], rows[..., -1:] = points, self._held, asked
        flat = rows.reshape(-1, rows.shape[-1])
        # The predictor adds its change to the state as float32 holds it.
        after, before = self._evaluate(flat)[0].astype(np.float64), flat[:, :count].astype(np.float32)
        return deployment.difference(after, before).reshape(len(points), -1, count) * (times / asked)
