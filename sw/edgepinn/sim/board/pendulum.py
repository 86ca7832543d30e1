"""A damped pendulum that carries the IMU."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from edgepinn.sim.imu import GRAVITY

_LONGEST_STEP = 0.1  # rad of a small swing's phase, at which Runge-Kutta's period is off by 1e-6


@dataclass(frozen=True)
class Pendulum:
    length: float = 0.457  # m
    viscous: float = 0.02  # 1/s
    quadratic: float = 0.004  # 1/rad
    release: float = 0.8  # rad, from rest
    mounting: tuple[float, float, float, float] = (0.7, 0.1, -0.5, 0.5)
    """How the IMU is turned against the pendulum, as a unit quaternion."""

    def states(self, interval: float) -> Iterator[tuple[float, float]]:
        """The angle and its rate at the release, and after each interval. The board has no SciPy to ask."""
        steps = math.ceil(interval * math.sqrt(GRAVITY / self.length) / _LONGEST_STEP)
        step = interval / steps
        state = complex(self.release, 0.0)  # serves as a vector of two
        while True:
            yield state.real, state.imag
            for _ in range(steps):
                first = self._slope(state)
                second = self._slope(state + step / 2 * first)
                third = self._slope(state + step / 2 * second)
                fourth = self._slope(state + step * third)
                state += step / 6 * (first + 2 * second + 2 * third + fourth)

    def _slope(self, state: complex) -> complex:
        angle, rate = state.real, state.imag
        friction = (self.viscous + self.quadratic * abs(rate)) * rate
        return complex(rate, -friction - GRAVITY / self.length * math.sin(angle))
