"""How the estimated quantities move between samples. They are, in order:

    the states     next = x + (1 + share) * (predictor(x, u, dt) - x) + d predictor / du * lever * excess
    a share        for each equation: by how much its rate is off, which is -5% for a pendulum 5% too long
    an excess      for each input: of its value if that is known, and otherwise of half its range
    a zero         for each sensor whose zero wanders

All but the states are slow Gauss-Markov processes. The slopes are central differences over a good part of
each range, since a rounded network is a staircase up close, and all their rows go in one exchange.
"""

import math

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.controlling.estimation.sensing import Channels, Sensing
from edgepinn.runtime.deployment import Deployment, Evaluation

STENCIL = 0.05
"""Of half a range, to either side."""
# Standard deviations: of what is plausible at all, and of the change in one period.
SHARE = 0.05, 0.01
UNKNOWN_INPUT = 1.0, 1.0
ZERO = 0.02, 1e-4
"""Of half the sensor's range."""


class Process:
    def __init__(
        self,
        deployment: Deployment,
        sensing: Sensing,
        channels: Channels,
        unknown: Mask,
        evaluate: Evaluation,
    ) -> None:
        self.deployment, self._evaluate, self.unknown = deployment, evaluate, unknown
        ports = (*deployment.states, *deployment.controls)
        self.lower, self.upper = np.array([(port.lower, port.upper) for port in ports]).T
        self.centre, self.half = (self.lower + self.upper) / 2, (self.upper - self.lower) / 2
        count, equations = len(deployment.states), len(sensing.equations)
        self.states, self.shares = slice(count), slice(count, count + equations)
        self.excesses = slice(self.shares.stop, self.shares.stop + len(unknown))
        self.longest_step = deployment.inputs[-1].upper
        self._governed = np.array([[k in states for states in sensing.equations] for k in range(count)])
        self._held = [port.fitted for port in deployment.parameters]
        self._free = np.where(deployment.periodic[: len(ports)], np.inf, 0.0)
        self._reach = STENCIL * self.half

        spans = (np.abs(channels.matrix) @ self.half[:count])[channels.wanders]
        slow = [
            *[SHARE] * equations,
            *(UNKNOWN_INPUT if u else SHARE for u in unknown),
            *np.outer(spans, ZERO),
        ]
        plausible, change = np.array(slow).T
        self.spread: Floats = np.r_[self.half[:count], plausible]
        """With nothing measured."""
        self._fading = np.r_[np.zeros(count), (change / plausible) ** 2 / (2 * sensing.period)]
        self._density = np.r_[np.square(sensing.disturbance), change**2 / sensing.period]
        faults = np.r_[np.zeros(count), np.ones(equations), ~unknown, np.zeros(len(spans))]
        self.faults = np.flatnonzero(faults)
        """What stays at zero while the physics holds."""
        self.allowed: Floats = np.array([np.ones(len(faults)), 1 - faults])
        """Which noises each of the two covariances admits: all, and all but the faults."""

    def advance(
        self, mean: Floats, covariances: Floats, controls: Floats, span: float
    ) -> tuple[Floats, Floats]:
        """Of a batch: (beliefs, size), (beliefs, 2, size, size) and (beliefs, controls)."""
        steps = math.ceil(span / self.longest_step - 1e-6)
        for _ in range(steps):
            mean, slopes = self._step(mean, controls, min(span / steps, self.longest_step))
            noise = self.allowed[..., None] * np.diag(self._density * span / (2 * steps))
            covariances = slopes[:, None] @ (covariances + noise) @ slopes[:, None].swapaxes(-1, -2) + noise
            # Left alone, an unstable motion's would overflow.
            shrink = np.maximum(np.sqrt(np.einsum("bii->bi", covariances[:, 0])) / (2 * self.spread), 1.0)
            covariances = covariances / (shrink[:, :, None] * shrink[:, None, :])[:, None]
        return mean, covariances

    def inputs(self, mean: Floats, controls: Floats) -> Floats:
        """As given, or as estimated."""
        centre, half = self.centre[self.states.stop :], self.half[self.states.stop :]
        return np.where(self.unknown, centre + half * mean[..., self.excesses], controls)

    def _step(self, mean: Floats, controls: Floats, dt: float) -> tuple[Floats, Floats]:
        states, count = self.states, self.states.stop
        held = np.where(self.unknown, self.centre[count:], controls)
        change, slopes = self._linearised(np.hstack([mean[:, states], held]), dt)
        gain = 1 + mean[:, self.shares] @ self._governed.T
        push = slopes[..., count:] * np.where(self.unknown, self.half[count:], controls)[:, None]
        decay = np.exp(-self._fading * dt)
        moved, jacobian = mean * decay, np.tile(np.diag(decay), (len(mean), 1, 1))
        pushed = (push @ mean[:, self.excesses, None])[..., 0]
        moved[:, states] = self.deployment.wrap(mean[:, states] + gain * change + pushed)
        jacobian[:, states, states] += gain[..., None] * slopes[..., :count]
        jacobian[:, states, self.shares] = change[..., None] * self._governed
        jacobian[:, states, self.excesses] = push
        return moved, jacobian

    def _linearised(self, points: Floats, dt: float) -> tuple[Floats, Floats]:
        """The states' change, and its slopes by the states and the inputs. Beyond the range, the edge's."""
        deployment, size, count = self.deployment, points.shape[1], self.states.stop
        asked = self.longest_step if deployment.trunk else dt  # An operator knows one step only.
        rows = np.empty((len(points), 1 + 2 * size, len(deployment.inputs)))
        rows[..., size:] = [*self._held, asked]
        lower, upper, axes = self.lower - self._free, self.upper + self._free, np.arange(size)
        rows[..., :size] = inside = np.minimum(np.maximum(points, lower), upper)[:, None]
        rows[:, 1 + axes, axes] = above = np.minimum(inside[:, 0] + self._reach, upper)
        rows[:, 1 + size + axes, axes] = below = np.maximum(inside[:, 0] - self._reach, lower)
        flat = rows.reshape(-1, rows.shape[-1])
        # The predictor adds its change to the state as float32 holds it.
        changes = deployment.difference(
            self._evaluate(flat)[0].astype(np.float64), flat[:, :count].astype(np.float32)
        ).reshape(len(points), -1, count) * (dt / asked)
        slopes = (changes[:, 1 : 1 + size] - changes[:, 1 + size :]) / (above - below)[..., None]
        return changes[:, 0], slopes.swapaxes(1, 2)
