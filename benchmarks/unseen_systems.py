"""The true systems behind examples/models/, in SI, and how each one's logger saves it."""

import numpy as np
from scipy import constants as si
from scipy.interpolate import RectBivariateSpline
from scipy.linalg import expm
from scipy.optimize import brentq

from benchmarks.unseen_logs import Column, Experiment, Motion, Probes, steps

RPM = 2 * np.pi / 60
GRAVITY = 32.174 * si.foot
FAHRENHEIT = {"unit": si.degree_Fahrenheit, "zero": 459.67 * si.degree_Fahrenheit}


def rc_network(C1: float = 2.2e-6, C2: float = 47e-6) -> Motion:
    return Motion(
        name="rc-network",
        truth={"C1": C1, "C2": C2},
        initial={"v1": 0, "v2": 0},
        rates=lambda t, v1, v2, u: [((u - v1) / 1e3 - (v1 - v2) / 47e3) / C1, (v1 - v2) / 47e3 / C2],
        inputs={"supply": steps([0, 5, 5, 5, 1, 3.3, 0, 0], 0.75)},
        times=np.arange(6000) * 1e-3,
        columns={
            "t": Column("Time (ms)", 1e-3, decimals=0),
            "supply": Column("Supply (V)"),
            "v1": Column("V1 (mV)", 1e-3, 10, 0),
            "v2": Column("V2 (mV)", 1e-3, 10, 0),
        },
    )


def dc_motor(
    R: float = 2.4, L: float = 3.1e-3, k: float = 0.021, J: float = 9.5e-6, b: float = 4e-6
) -> Motion:
    return Motion(
        name="dc-motor",
        truth={"R": R, "L": L, "k": k, "J": J, "b": b},
        initial={"i": 0, "w": 0},
        rates=lambda t, i, w, u: [(u - R * i - k * w) / L, (k * i - b * w) / J],
        inputs={"u": steps([0, 12, 6, 9, 0, -6, 3, 12], 0.125)},
        times=np.arange(2000) * 5e-4,
        columns={
            "t": Column("Zeit [ms]", 1e-3, decimals=1),
            "u": Column("Spannung [V]"),
            "i": Column("Strom [mA]", 1e-3, 20, 0),
            "w": Column("Drehzahl [rpm]", RPM, 15, 0),
        },
        flags=["t=Zeit", "u=Spannung"],
        european=True,
    )


def van_der_pol(omega: float = 8200.0, mu: float = 3.0, v0: float = 0.35) -> Motion:
    return Motion(
        name="van-der-pol",
        truth={"omega": omega, "mu": mu, "v0": v0},
        initial={"v": 0.05, "v_dot": 0},
        rates=lambda t, v, rate: [rate, mu * omega * (1 - (v / v0) ** 2) * rate - omega**2 * v],
        times=np.arange(1000) * 1e-5,
        columns={"t": Column("Time (µs)", 1e-6, decimals=0), "v": Column("CH1 (mV)", 1e-3, 15, 1)},
    )


def lotka_volterra() -> Motion:
    birth, predation, death, growth = np.array([0.55, 2.8e-5, 0.84, 2.6e-5]) / si.Julian_year
    return Motion(
        name="lotka-volterra",
        truth={"birth": birth, "predation": predation, "death": death, "growth": growth},
        initial={"hares": 30_000, "lynx": 4_000},
        rates=lambda t, hares, lynx: [(birth - predation * lynx) * hares, (growth * hares - death) * lynx],
        times=np.arange(1900, 1931, 0.5) * si.Julian_year,
        columns={
            "t": Column("Year", si.Julian_year, decimals=1),
            "hares": Column("Hares", 1, 2000, 0),
            "lynx": Column("Lynx", 1, 1000, 0),
        },
    )


def epidemic(contact: float = 0.42 / si.day, recovery: float = 0.14 / si.day) -> Motion:
    return Motion(
        name="epidemic",
        truth={"contact": contact, "recovery": recovery},
        initial={"susceptible": 47_960, "infected": 40},
        rates=lambda t, s, i: [-contact * s * i / 48_000, (contact * s / 48_000 - recovery) * i],
        times=np.arange(70) * si.day,
        columns={"t": Column("Day", si.day, decimals=0), "infected": Column("Infected", 1, 150, 0)},
    )


def enzyme(v_max: float = 0.085 / si.minute, k_m: float = 0.6) -> Motion:
    return Motion(
        name="enzyme",
        truth={"v_max": v_max, "k_m": k_m},
        initial={"substrate": 2.5},
        rates=lambda t, s: [-v_max * s / (k_m + s)],
        times=np.arange(0, 61, 2) * si.minute,
        columns={"t": Column("time_min", si.minute, decimals=0), "substrate": Column("S (mM)", 1, 0.02)},
    )


def duffing(c: float = 0.9, k: float = 420.0, k3: float = 2.5e7, push: float = 1.8) -> Motion:
    mass, shaker = 3 * si.ounce, 900 * RPM
    return Motion(
        name="duffing",
        truth={"c": c, "k": k, "k3": k3, "push": push},
        initial={"x": 0, "x_dot": 0},
        rates=lambda t, x, v: [v, (push * np.cos(shaker * t) - c * v - k * x - k3 * x**3) / mass],
        times=np.arange(1500) * 1e-3,
        columns={"t": Column("Time (s)"), "x": Column("Displacement (in)", si.inch, 0.004, 4)},
    )


def draining_tank(orifice: float = 0.12 * si.inch**2) -> Motion:
    area = np.pi / 4 * (22.5 * si.inch) ** 2
    return Motion(
        name="draining-tank",
        truth={"orifice": orifice},
        initial={"level": 31 * si.inch},
        rates=lambda t, level: [-orifice / area * np.sqrt(2 * GRAVITY * max(level, 0))],
        times=np.arange(0, 25, 0.25) * si.minute,
        columns={"t": Column("Minutes", si.minute), "level": Column("Level (inches)", si.inch, 0.1, 1)},
    )


def house(air: float = 2.1e6, wall: float = 3.4e7, inner: float = 1400.0, outer: float = 260.0) -> Motion:
    def outdoor(t: np.ndarray) -> np.ndarray:
        return 274 + 5 * np.sin(2 * np.pi * t / si.day) + 4 * np.sin(t / si.day)

    return Motion(
        name="house",
        truth={"air_capacity": air, "wall_capacity": wall, "inner": inner, "outer": outer},
        initial={"indoor": 291, "wall": 289},
        rates=lambda t, indoor, walls, outside, furnace: [
            (furnace - inner * (indoor - walls)) / air,
            (inner * (indoor - walls) - outer * (walls - outside)) / wall,
        ],
        inputs={
            "outdoor": outdoor,
            "furnace": steps(np.array([0, 1, 0, 0, 1, 1, 0]) * 11_723, 1.5 * si.hour),
        },
        times=np.arange(0, 7 * si.day, 10 * si.minute),
        columns={
            "t": Column("Elapsed (h)", si.hour, decimals=4),
            "outdoor": Column("Outdoor (°F)", decimals=2, **FAHRENHEIT),
            "furnace": Column("Furnace (BTU/h)", si.Btu / si.hour, decimals=0),
            "indoor": Column("Indoor (°F)", noise=0.2, decimals=1, **FAHRENHEIT),
        },
    )


def projectile(terminal: float = 74 * si.mph) -> Motion:
    def rates(t: float, x: float, x_dot: float, y: float, y_dot: float) -> list[float]:
        drag = GRAVITY / terminal**2 * np.hypot(x_dot, y_dot)
        return [x_dot, -drag * x_dot, y_dot, -drag * y_dot - GRAVITY]

    return Motion(
        name="projectile",
        truth={"terminal": terminal},
        initial={"x": 0, "x_dot": 85 * si.mph, "y": 3 * si.foot, "y_dot": 55 * si.mph},
        rates=rates,
        times=np.arange(125) / 30,
        columns={
            "t": Column("t (s)"),
            "x": Column("x (ft)", si.foot, 0.5),
            "y": Column("y (ft)", si.foot, 0.5),
        },
    )


def beam(modulus: float = 29e6 * si.psi, lag: float = 1e-3, tip: float = 0.5 * si.inch) -> Probes:
    """A sum of the cantilever's modes, each a damped oscillator."""
    span, stiffness = 12 * si.inch, modulus * (0.04 * si.inch) ** 2 / (12 * 0.284 * si.pound / si.inch**3)

    def solution(t: np.ndarray, x: np.ndarray) -> np.ndarray:
        total = np.zeros((len(t), len(x)))
        for n in range(8):
            root = brentq(lambda r: np.cos(r) + 1 / np.cosh(r), n * np.pi + 1, (n + 1) * np.pi)
            along = root * np.append(x / span, 1)
            ratio = (np.cosh(root) + np.cos(root)) / (np.sinh(root) + np.sin(root))
            shape = np.cosh(along) - np.cos(along) - ratio * (np.sinh(along) - np.sin(along))
            square = stiffness * (root / span) ** 4
            course = expm(t[:, None, None] * [[0, 1], [-square, -lag * square]])[:, 0, 0]
            total += 12 * tip / root**4 * np.outer(course, shape[:-1] / shape[-1])
        return total

    return Probes(
        name="beam",
        sensor="w",
        truth={"modulus": modulus, "lag": lag, "tip": tip},
        solution=solution,
        places={f"{inches}inch": inches * si.inch for inches in (3, 6, 9, 12)},
        times=np.arange(400) * 1e-3,
        columns={"t": Column("Time (ms)", 1e-3, decimals=0)}
        | {f"{inches}inch": Column(f"Laser {inches} (in)", si.inch, 0.003, 4) for inches in (3, 6, 9, 12)},
        flags=[f"w@{inches}inch=Laser {inches}" for inches in (3, 6, 9, 12)],
    )


def river(
    flow: float = 0.6 * si.mph, dispersion: float = 250 * si.foot**2, fading: float = 2 / si.day
) -> Probes:
    """Central differences on 600 cells, stepped by their matrix exponential with the inflow as a ramp."""
    length, cells, step = 3 * si.mile, 600, 30.0

    def upstream(t: np.ndarray) -> np.ndarray:
        return 80e-6 * np.exp(-(((t / si.hour - 1.5) / 0.4) ** 2))

    def solution(t: np.ndarray, x: np.ndarray) -> np.ndarray:
        spread, drift = dispersion * (cells / length) ** 2, flow * cells / (2 * length)
        size = cells + 2  # the inflow's slope, the inflow, and the cells
        matrix = (spread + drift) * np.eye(size, k=-1) + (spread - drift) * np.eye(size, k=1)
        matrix -= (2 * spread + fading) * np.eye(size)
        matrix[-1, -2], matrix[:2], matrix[1, 0] = 2 * spread, 0, 1
        advance, times = expm(step * matrix), np.arange(0, 10 * si.hour + step, step)
        states = np.zeros((len(times), size))
        for n, slope in enumerate(np.diff(upstream(times)) / step):
            states[n, 0] = slope
            states[n + 1] = advance @ states[n]
        return RectBivariateSpline(times, np.linspace(0, length, cells + 1), states[:, 1:])(t, x)

    miles = (0.5, 1, 1.75, 2.5)
    return Probes(
        name="river",
        sensor="dye",
        truth={"flow": flow, "dispersion": dispersion, "fading": fading},
        solution=solution,
        places={f"{mile}mile": mile * si.mile for mile in miles},
        inputs={"upstream": upstream},
        times=np.arange(0, 9 * si.hour, 2 * si.minute),
        columns={
            "t": Column("Time (min)", si.minute, decimals=0),
            "upstream": Column("Upstream (µg/L)", 1e-6),
        }
        | {f"{mile}mile": Column(f"Mile {mile} (µg/L)", 1e-6, 0.5, 2) for mile in miles},
        flags=[f"dye@{mile}mile=Mile {mile}" for mile in miles],
    )


ODES = (
    rc_network,
    dc_motor,
    van_der_pol,
    lotka_volterra,
    epidemic,
    enzyme,
    duffing,
    draining_tank,
    house,
    projectile,
)
SYSTEMS: dict[str, Experiment] = {system.name: system for system in (make() for make in (*ODES, beam, river))}
