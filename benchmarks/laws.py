"""Simulated records of laws that are known, by SciPy: the truth that learned laws are held to."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp

import edgepinn
from benchmarks.results import ROOT
from edgepinn.arrays import Floats
from edgepinn.model import parse_model
from edgepinn.model.definition import Model

NOISE = 0.005
"""As a share of the signal's standard deviation."""
Law = Callable[..., Floats]


@dataclass(frozen=True)
class Case:
    model: str | Model
    laws: dict[str, Law]
    simulate: Callable[..., dict[str, Floats]]
    """From the laws to a log, whose first column is the time."""
    columns: tuple[str, ...] = ()

    def log(self, seed: int) -> dict[str, Floats]:
        (time, times), *readings = _simulated(self.simulate, *self.laws.values()).items()
        noise, random = NOISE * np.std([values for _, values in readings]), np.random.default_rng(seed)
        return {time: times} | {
            name: values + random.normal(0, noise, len(times)) for name, values in readings
        }

    def fit(self, seed: int, **options: Any) -> edgepinn.Run:
        return edgepinn.fit(self.model, self.log(seed), columns=self.columns, **options)

    def judge(self, run: edgepinn.Run, name: str) -> tuple[float, float]:
        """The RMS error over the covered range as a share of the law's RMS, and how much of it the band holds."""
        at = np.array(run.report["laws"][name]["curves"][0]["at"])
        truth, (low, high) = self.laws[name](at), run.laws[name].band(at)
        error = np.linalg.norm(run.laws[name](at) - truth) / np.linalg.norm(truth)
        return float(error), float(np.mean((low <= truth) & (truth <= high)))


@cache
def _simulated(simulate: Callable[..., dict[str, Floats]], *laws: Law) -> dict[str, Floats]:
    return simulate(*laws)


def _solved(rates: Callable[[Floats], Any], start: Any, times: Floats) -> Floats:
    return solve_ivp(lambda _, y: rates(y), times[[0, -1]], start, "LSODA", times, rtol=1e-9, atol=1e-11).y


def _pendulum(friction: Law, seconds: float = 30.0) -> dict[str, Floats]:
    times = np.arange(0, seconds, 0.02)
    angles = _solved(lambda y: [y[1], -friction(y[1]) - 9.81 / 0.5 * np.sin(y[0])], [1.2, 0.0], times)[0]
    return {"t (s)": times, "phi (rad)": angles}


def _spring(restoring: Law, friction: Law) -> dict[str, Floats]:
    times = np.arange(0, 20, 0.02)
    return {
        "t (s)": times,
        "x (m)": 0.4 + _solved(lambda y: [y[1], -friction(y[1]) - restoring(y[0])], [0.1, 0], times)[0],
    }


def _cooling(loss: Law) -> dict[str, Floats]:
    times = np.arange(0, 500.0)
    return {"t (s)": times, "T (K)": _solved(lambda y: -loss(y), [600.0], times)[0]}


def _clipper(diode: Law) -> dict[str, Floats]:
    """A sine of 2 V charges 470 nF through 1 kOhm, and a diode lies across the capacitor."""
    times = np.arange(0, 0.01, 1e-5)

    def rates(y: Floats) -> list[float]:
        return [((2 * np.sin(2000 * y[1]) - y[0]) / 1e3 - diode(y[0])) / 470e-9, 1.0]

    return {"t (s)": times, "v (V)": _solved(rates, [0.0, 0.0], times)[0]}


def _rod(conductivity: Law) -> dict[str, Floats]:
    """By finite volumes, 0.5 mm long. One end rises smoothly by 400 K, and the other is insulated."""
    times, step = np.arange(0, 200, 0.5), 0.5e-3

    def rates(state: Floats) -> Floats:
        nodes = np.r_[300 + 400 * np.tanh(state[0] / 40) ** 2, state[1:], state[-2]]
        flux = conductivity((nodes[1:] + nodes[:-1]) / 2) * np.diff(nodes) / step
        return np.r_[1.0, np.diff(flux) / step / 3.2e6]

    temperatures = _solved(rates, np.r_[0.0, np.full(80, 300.0)], times)
    return {"t (s)": times} | {f"p{mm} (K)": temperatures[2 * mm] for mm in PROBES}


def heat_loss(temperature: Floats) -> Floats:
    """By free convection and radiation, to a room at 293 K."""
    return 0.0015 * (temperature - 293) ** 1.25 + 2e-11 * (temperature**4 - 293.0**4)


def stribeck(rate: Floats) -> Floats:
    return 0.08 * rate + (0.1 + 0.1 * np.exp(-((rate / 0.8) ** 2))) * np.tanh(rate / 0.01)


PROBES = (1, 6, 12, 18, 25, 32, 40)
"""Along the rod, in mm."""
COOLING = "loss : learned(T: temperature) -> K/s; body : dynamics(t: time) -> (T: temperature) = { d(T, t) ~ -loss(T) }"
CLIPPER = """C : unknown capacitance > 0; diode : learned(v: voltage) -> current;
clipper : dynamics(t: time) -> (v: voltage) = { C * d(v, t) ~ (2 V * sin(2000 rad/s * t) - v) / (1 kOhm) - diode(v) }"""
CASES = {
    "quadratic drag": Case(
        "pendulum-learned", {"friction": lambda v: 0.05 * v + 0.04 * v * abs(v)}, _pendulum
    ),
    "power-law drag": Case("pendulum-learned", {"friction": lambda v: 0.12 * v * abs(v) ** 0.5}, _pendulum),
    "Stribeck friction": Case("pendulum-learned", {"friction": stribeck}, partial(_pendulum, seconds=34.0)),
    "cubic spring": Case(
        "spring-learned",
        {"restoring": lambda x: 40 * x + 3000 * x**3, "friction": lambda v: 0.2 * np.arctan(3 * v)},
        _spring,
    ),
    "end stop": Case(
        "spring-learned",
        {"restoring": lambda x: 40 * x + 100 * np.maximum(x - 0.05, 0), "friction": lambda v: 0.1 * v},
        _spring,
    ),
    "cooling": Case(parse_model(COOLING), {"loss": heat_loss}, _cooling),
    "diode": Case(parse_model(CLIPPER), {"diode": lambda v: 1e-9 * np.expm1(v / 0.045)}, _clipper),
    "k(T) of a rod": Case(
        str(ROOT / "examples" / "models" / "learned-conductivity.nt"),
        {"k": lambda temperature: 60 * (300 / temperature) ** 0.8},
        _rod,
        tuple(f"T@{mm}mm=p{mm}" for mm in PROBES),
    ),
}
