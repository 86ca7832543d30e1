"""Simulated linear systems, each with its exact solution at points that no fit sees."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

import edgepinn
from edgepinn.arrays import Floats
from edgepinn.model import configure
from edgepinn.model.definition import Model

OMEGA, VISCOUS = 8.4, 0.3
DIFFUSIVITY = 0.1
ROD = """
k : unknown diffusivity > 0;
L : constant = 1 m;
peak : constant = 1 mol/m**3;
rod : dynamics(t: time in [0, 1 s], x: distance in [0, L]) -> (u: mol/m**3) =
{
    d(u, t) ~ k * d(u, x, 2)%s
}
"""
CONDITIONS = """,
    at t = 0: u ~ peak * (sin(pi * x / L) + sin(3 * pi * x / L) / 2),
    at x = 0: u ~ 0,
    at x = L: u ~ 0"""


@dataclass(frozen=True)
class Case:
    model: Model
    samples: dict[str, Floats]
    field: str
    points: dict[str, Floats]
    truth: Floats
    parameters: dict[str, float]


def disturbed_path(
    rates: Floats, start: Floats, density: Floats, step: float, count: int, seed: int
) -> Floats:
    """(count, states) of d(state) = rates @ state dt + white noise, stepped exactly (Van Loan, 1978)."""
    size, random = len(start), np.random.default_rng(seed)
    both = scipy.linalg.expm(np.block([[-rates, np.diag(density)], [0 * rates, rates.T]]) * step)
    transition = both[size:, size:].T
    kicks = random.multivariate_normal(np.zeros(size), transition @ both[:size, size:], count, method="eigh")
    path = [start]
    for kick in kicks[1:]:
        path.append(transition @ path[-1] + kick)
    return np.array(path)


def spring(seed: int, disturbance: float = 0.0) -> Case:
    """Let go from 50 mm, and read for 10 s at 25 Hz with 2 mm of noise. The points go on for 2 s more."""
    t, rates = np.arange(600) / 50, np.array([[0, 1], [-(OMEGA**2), -VISCOUS]])
    x = disturbed_path(rates, np.array([0.05, 0]), np.array([0, disturbance**2]), t[1], len(t), seed)[:, 0]
    read = x[:500:2] + 0.4 + np.random.default_rng([seed, 1]).normal(0, 2e-3, 250)
    model = configure(edgepinn.load_model("spring"), {"quadratic": 0}, ranges={"omega": "1:50"})
    values = {"omega": OMEGA, "viscous": VISCOUS, "zero": 0.4}
    return Case(model, {"t (s)": t[:500:2], "x (m)": read}, "x", {"t": t[1::2]}, x[1::2], values)


def diffusion(seed: int, conditions: bool = True, forcing: float = 0.0) -> Case:
    """Two modes that die away, read at 200 random points with noise of 0.02. No model has the `forcing`."""
    random = np.random.default_rng(seed)
    t, x = random.random((2, 700))
    u = sum(
        a * np.sin(n * np.pi * x) * np.exp(-DIFFUSIVITY * (n * np.pi) ** 2 * t) for n, a in ((1, 1), (3, 0.5))
    )
    rate = DIFFUSIVITY * (2 * np.pi) ** 2
    u -= forcing * np.sin(2 * np.pi * x) * np.expm1(-rate * t) / rate
    samples = {"t": t[:200], "x": x[:200], "u": u[:200] + random.normal(0, 0.02, 200)}
    model = edgepinn.parse_model(ROD % (CONDITIONS * conditions))
    return Case(model, samples, "u", {"t": t[200:], "x": x[200:]}, u[200:], {"k": DIFFUSIVITY})
