"""Integration of the equation from a state: across gaps, beyond the record, and under new inputs."""

import itertools
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.integrate import ODEintWarning, odeint

from edgepinn.arrays import Floats
from edgepinn.fitting.drive import Drive
from edgepinn.fitting.ode import Ode

MOST_STEPS = 2_000_000
# Evaluations of the rates: at the start, and then for each `Flow.stride` covered. A usual stride takes 200.
FIRST_EFFORT = 50_000
EFFORT_IN_STRIDE = 3_000


@dataclass(frozen=True)
class Flow:
    """One record's equation with its values. A last axis on `unknowns` makes it an ensemble."""

    ode: Ode
    unknowns: Floats
    drive: Drive
    widths: tuple[float, ...]
    sizes: Floats
    """Of each state: it sets the absolute tolerance."""
    stride: float = 0.0
    """The time in which the motion changes. If given, a solution that runs away from it is abandoned."""

    def given(self, times: Floats | float) -> list:
        return [*self.drive.given(times), *self.widths]

    def through(self, time: float, state: Floats, times: Floats, tolerance: float = 1e-11) -> Floats:
        """The state at any times, before or after `time`: (states, times)."""
        path = np.empty((len(state), len(times)))
        for side in (times < time, times >= time):
            if side.any():
                path[:, side] = self.integrate(time, state, times[side], tolerance)
        return path

    def integrate(
        self,
        time: float,
        state: Floats,
        times: Floats,
        tolerance: float = 1e-11,
        forcing: Callable[[float], Floats] | None = None,
    ) -> Floats:
        """The state, shaped (states[, members]), at `times`, which all lie on one side of `time`.

        The result has a last axis for the times, and is NaN from where the solution cannot be continued.
        `forcing` is added to the rates.
        """
        count, unknowns = len(state), list(self.unknowns)
        effort, stride = itertools.count(-FIRST_EFFORT), min(self.stride, self.drive.spacing)
        spent = False

        def single(y: Floats, t: float) -> list:
            nonlocal spent
            spent = spent or (stride > 0 and next(effort) * stride > EFFORT_IN_STRIDE * abs(t - time))
            if spent:
                return [np.nan] * count
            return self.ode.rates(y, unknowns, self.given(t))

        def several(y: Floats, t: float) -> Floats:
            rates = np.zeros(state.shape) if forcing is None else forcing(t)
            for i, rate in enumerate(single(y.reshape(-1, count).T, t)):
                rates[i] += rate
            return rates.T.ravel()

        # LSODA refuses a first stop that only rounding sets apart from the start.
        away = np.abs(times - time)
        distances, back = np.unique(away * (away > 8 * np.spacing(abs(time))), return_inverse=True)
        stops = time + np.r_[0, distances] * (1 if np.all(times >= time) else -1)
        # Members are independent, so an ensemble's Jacobian is banded.
        band = None if state.ndim == 1 else count - 1
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore", ODEintWarning)
            path, report = odeint(
                single if state.ndim == 1 else several,
                state.T.ravel(),
                stops,
                ml=band,
                mu=band,
                rtol=tolerance,
                atol=np.resize(tolerance * self.sizes, state.size),
                hmax=self.drive.spacing if np.isfinite(self.drive.spacing) else 0.0,
                mxstep=MOST_STEPS,
                full_output=True,
            )
        path = path[1:]
        if len(path) and report["message"] != "Integration successful.":
            short = np.abs(report["tcur"] - time) < distances * (1 - 1e-12)
            path[np.argmax(short) if short.any() else len(path) :] = np.nan
        return path[back.ravel()].reshape(len(back.ravel()), *state.shape[::-1]).T
