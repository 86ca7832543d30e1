"""The dissertation's ideal pendulum, and the four real pendulum logs."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.integrate import OdeSolution, solve_ivp

import edgepinn
from edgepinn.arrays import Floats, Mask

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
GRID = np.linspace(0, 6, 1500)


@cache
def _ideal_solution() -> OdeSolution:
    def rates(_: float, state: Floats) -> list[float]:
        return [state[1], -0.25 * state[1] - 9.8 / 0.325 * np.sin(state[0])]

    return solve_ivp(rates, (0, 6), [-np.pi / 2, 0], "DOP853", dense_output=True, rtol=1e-13, atol=1e-13).sol


def ideal(times: Floats) -> Floats:
    return _ideal_solution()(times)[0]


def fit_ideal(times: Floats, angles: Floats, **options: object) -> edgepinn.Run:
    return edgepinn.fit("pendulum-ideal", {"t": times, "phi": angles}, ranges={"t": (0, 6)}, **options)


def rmse(run: edgepinn.Run, times: Floats, angles: Floats) -> float:
    predicted = edgepinn.predict(run, {"t": times}, as_measured=True, bands=False)["phi"]
    return float(np.sqrt(np.mean((predicted - angles) ** 2)))


@dataclass(frozen=True)
class Log:
    name: str
    file: str
    columns: tuple[str, ...]
    length: float
    """In metres: stated by its authors, or else estimated from the period."""

    def read(self) -> tuple[Floats, Floats]:
        """By NumPy, so that every contestant gets the very same numbers."""
        spaced = self.file.endswith(".txt")
        table = np.loadtxt(DATA / self.file, delimiter=None if spaced else ",", skiprows=0 if spaced else 1)
        return table[:, 0].copy(), table[:, 1] * (np.pi / 180 if self.columns[1].endswith("deg") else 1.0)


LOGS = (
    Log(
        "ferrucci", "pendulum-encoder-ferrucci/galileo_2024-07-19_15-25-54.csv", ("t=1:s", "phi=2:deg"), 0.458
    ),
    Log("multiarm", "pendulum-encoder-multiarm/single_free_swing.csv", ("t=1:s", "phi=2:rad"), 0.1528),
    Log("tian", "pendulum-video-tian/lab1_data.txt", ("t=1:s", "phi=2:rad"), 0.663),
    Log("lefebvre", "pendulum-video-lefebvre/q2_data.csv", ("t=1:s", "phi=2:rad"), 1.06),
)


def require_data() -> None:
    if not DATA.is_dir():
        raise SystemExit(
            f"This benchmark needs the real measurements in {DATA}; docs/benchmarks.md lists them."
        )


def gaps(times: Floats) -> Mask:
    """5 s out of every 30 s: from 20 to 25 s, and so on."""
    return (times % 30 >= 20) & (times % 30 < 25)


def fit_pendulum(times: Floats, angles: Floats, **options: object) -> edgepinn.Run:
    return edgepinn.fit("pendulum", {"t": times, "phi": angles}, **options)
