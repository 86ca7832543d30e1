"""Simulated logs in a logger's own units, from SciPy's solutions. Nothing here uses edgepinn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas
from scipy.integrate import solve_ivp


@dataclass(frozen=True)
class Column:
    """A cell holds (the SI value - zero) / unit. The noise is in the column's unit."""

    header: str
    unit: float = 1.0
    noise: float = 0.0
    decimals: int = 3
    zero: float = 0.0

    def cells(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        cells = rng.normal((values - self.zero) / self.unit, self.noise).round(self.decimals)
        return cells if self.decimals else cells.astype(int)


@dataclass(frozen=True, kw_only=True)
class Experiment:
    name: str
    truth: dict[str, float]
    times: np.ndarray
    columns: dict[str, Column]
    inputs: dict[str, Callable[[np.ndarray], np.ndarray]] = field(default_factory=dict)
    flags: Sequence[str] = ()  # of --column, where the headers do not name the model's quantities
    european: bool = False  # semicolons and decimal commas

    @property
    def model(self) -> Path:
        return Path(__file__).parents[1] / "examples" / "models" / f"{self.name}.nt"

    def signals(self) -> dict[str, np.ndarray]:
        raise NotImplementedError

    def write_log(self, path: Path, seed: int = 0) -> Path:
        rng = np.random.default_rng(seed)
        signals = {"t": self.times} | {name: at(self.times) for name, at in self.inputs.items()}
        signals |= self.signals()
        cells = {column.header: column.cells(signals[name], rng) for name, column in self.columns.items()}
        separator, decimal = ";," if self.european else ",."
        table = pandas.DataFrame(cells).to_csv(sep=separator, decimal=decimal, index=False)
        path.write_text("# Simulated\n" + table, encoding="utf-8")
        return path


@dataclass(frozen=True, kw_only=True)
class Motion(Experiment):
    """`rates` takes the time, the states and the inputs, which are held between samples."""

    initial: dict[str, float]
    rates: Callable[..., Sequence[float]]

    def advance(self, state: Sequence[float], inputs: Sequence[float], times: np.ndarray) -> np.ndarray:
        def rates(t: float, state: np.ndarray) -> Sequence[float]:
            return self.rates(t, *state, *inputs)

        return solve_ivp(rates, times[[0, -1]], state, "LSODA", times, rtol=1e-10, atol=1e-13).y

    def signals(self) -> dict[str, np.ndarray]:
        inputs = np.reshape([at(self.times) for at in self.inputs.values()], (-1, len(self.times)))
        changes = np.flatnonzero(np.diff(inputs[:, :-1]).any(axis=0)) + 1
        states = np.empty((len(self.initial), len(self.times)))
        states[:, 0] = list(self.initial.values())
        for first, last in zip([0, *changes], [*changes, len(self.times) - 1], strict=True):
            span = slice(first, last + 1)
            states[:, span] = self.advance(states[:, first], inputs[:, first], self.times[span])
        return dict(zip(self.initial, states, strict=True))


@dataclass(frozen=True, kw_only=True)
class Probes(Experiment):
    """`solution` gives the field at each time (rows) and place (columns)."""

    sensor: str
    places: dict[str, float]
    solution: Callable[[np.ndarray, np.ndarray], np.ndarray]

    def signals(self) -> dict[str, np.ndarray]:
        values = self.solution(self.times, np.array(list(self.places.values())))
        return dict(zip(self.places, values.T, strict=True))


def steps(levels: Sequence[float], seconds: float) -> Callable[[np.ndarray], np.ndarray]:
    """Each level in turn, for so many seconds."""
    return lambda t: np.take(levels, (t / seconds + 1e-9).astype(int), mode="wrap")
