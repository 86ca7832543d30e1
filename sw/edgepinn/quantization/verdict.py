"""A network's errors, against their limits and against the aims that leave something in hand."""

from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.quantization.result import Rollout
from edgepinn.quantization.rollouts import (
    AMPLITUDE_LIMIT,
    DRIVEN_LIMIT,
    PATH_LIMIT,
    PERIOD_LIMIT,
    worst_errors,
)

ROLLOUT_AIM = 0.65
SECOND_ROLLOUT_AIM = 0.8
"""Shares of the limits, since a user's own check starts elsewhere. The second serves if the first is missed."""
ROLLOUT_LIMITS = {
    "period": PERIOD_LIMIT,
    "amplitude": AMPLITUDE_LIMIT,
    "path": PATH_LIMIT,
    "driven path": DRIVEN_LIMIT,
}


@dataclass(frozen=True, eq=False)
class Verdict:
    rms: Floats
    """For each output, as a share of half its span; so is `worst`."""
    worst: Floats
    tolerance: float
    aim: float
    """The share of the tolerance that leaves enough in hand to hold on other points."""
    rollouts: tuple[Rollout, ...] = ()

    @classmethod
    def of(
        cls, errors: Floats, tolerance: float, aim: float, rollouts: tuple[Rollout, ...] = ()
    ) -> "Verdict":
        return cls(np.sqrt((errors**2).mean(axis=0)), np.abs(errors).max(axis=0), tolerance, aim, rollouts)

    @property
    def rollout_errors(self) -> dict[str, float]:
        pairs = zip(ROLLOUT_LIMITS, worst_errors(self.rollouts), strict=True)
        return {name: error for name, error in pairs if error is not None}

    @property
    def load(self) -> float:
        """The largest of the errors, each over its limit: at most one if all are met."""
        return self._largest_share(1, 1)

    @property
    def strain(self) -> float:
        """The same over the aims."""
        return self._largest_share(self.aim, ROLLOUT_AIM)

    @property
    def grade(self) -> int:
        """0 within the aims, 1 within the second aims, about half way from them to the limits, 2 within the
        limits, and 3 beyond them."""
        second = self._largest_share((1 + self.aim) / 2, SECOND_ROLLOUT_AIM)
        return (self.strain > 1) + (second > 1) + (self.load > 1)

    @property
    def looser(self) -> list[str]:
        """The tolerance to ask for instead, if nothing but this one is missed."""
        would_do = self.rms.max() > self.tolerance and self._largest_share(np.inf, 1) <= 1
        return [f"ask for a tolerance of {self.rms.max() / self.aim:.1e}"] if would_do else []

    def beats(self, other: "Verdict") -> bool:
        """With less error, and with more in hand."""
        return bool(
            self.rms.max() < other.rms.max() and self.strain < other.strain and self.load < other.load
        )

    def _largest_share(self, of_tolerance: float, of_limits: float) -> float:
        drifts = (error / ROLLOUT_LIMITS[name] / of_limits for name, error in self.rollout_errors.items())
        return max([float(self.rms.max()) / self.tolerance / of_tolerance, *drifts])
