"""Errors of fitted fields, and the thermal data sets."""

from collections.abc import Callable, Sequence

import numpy as np

import edgepinn
from benchmarks.pendulums import DATA
from edgepinn.arrays import Floats
from examples.simulated_block import Block

BRASS_RODS = ("brass_7V_60s_2.csv", "brass_7V_10s.csv")
BLOCK_PITCH = 2.5e-3
STRIP_PITCH = 2.6e-3


def grid_of(run: edgepinn.Run) -> list[Floats]:
    """101 by 256 points over the domain."""
    return [
        np.linspace(*ends, count)
        for ends, count in zip(run.report["domain"].values(), (101, 256), strict=True)
    ]


def relative_error(
    run: edgepinn.Run, truth: Callable[..., np.ndarray], grid: Sequence[Floats] | None = None
) -> float:
    """L2, on a grid of two variables, where the truth is finite. Two fields are one complex one."""
    mesh = np.meshgrid(*(grid or grid_of(run)), indexing="ij")
    table = edgepinn.predict(
        run, {v.name: values.ravel() for v, values in zip(run.model.variables, mesh, strict=True)}
    )
    solved = sum(
        table[field.name].to_numpy() * part for field, part in zip(run.model.fields, (1, 1j), strict=False)
    )
    expected = truth(*mesh).ravel()
    known = np.isfinite(expected)
    return float(np.linalg.norm((solved - expected)[known]) / np.linalg.norm(expected[known]))


def pictures(run: edgepinn.Run, times: Floats, pitch: float, as_measured: bool = False) -> Floats:
    """The fit at the centres of 32 by 24 pixels: (frames, rows, columns)."""
    t, y, x = np.meshgrid(times, *((np.arange(count) + 0.5) * pitch for count in (24, 32)), indexing="ij")
    table = edgepinn.predict(
        run, {"t": t.ravel(), "x": x.ravel(), "y": y.ravel()}, as_measured=as_measured, bands=False
    )
    return table["T"].to_numpy().reshape(t.shape)


def fit_block(block: Block, **options: object) -> edgepinn.Run:
    frames = {"t": block.times, "T": block.measured}
    return edgepinn.fit("heat-plate", frames, columns=["t=t:s", "T=T:K"], pitch=BLOCK_PITCH, **options)


def recipe_arrays(times: Floats, measured: Floats, truth: Floats) -> dict[str, Floats]:
    """A block's video, or a crop of it, as peers/dissertation_heat.py takes it."""
    y, x = ((np.arange(count) + 0.5) * BLOCK_PITCH for count in measured.shape[1:])
    return {"t": times, "x": x, "y": y, "measured": measured, "truth": truth}


def block_rmse(run: edgepinn.Run, block: Block, stride: int = 23) -> float:
    """Against the truth, at every pixel of one frame in `stride`, over the time that the fit covers."""
    start, end = run.report["domain"]["t"]
    frames, squares = np.flatnonzero((block.times >= start) & (block.times <= end))[::stride], 0.0
    for some in np.array_split(frames, 1 + len(frames) // 500):
        squares += ((pictures(run, block.times[some], BLOCK_PITCH) - block.truth[some]) ** 2).sum()
    return float(np.sqrt(squares / block.truth[0].size / len(frames)))


def fit_rod(name: str) -> edgepinn.Run:
    """Thermistors 0 to 6, taken at 3, 8, ... 33 mm."""
    probes = [f"T@{3 + 5 * i}mm=thermistor_{i}" for i in range(7)]
    return edgepinn.fit("heat-rod", DATA / "rod-brass-crislu" / name, columns=probes)
