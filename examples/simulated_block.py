"""Write the video of a simulated heated block, as an MLX90640 that sees all of one face would record it.

The block itself is `edgepinn.sim.block`, whose solver shares nothing with `fit`.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from edgepinn.sim.block import HeatedBlock

Floats = NDArray[np.float64]
Frames = NDArray[np.float32]
Heater = Literal["edge", "inside"]

COLUMNS, ROWS = 32, 24
PITCH = 2.5e-3  # m
DURATION = 898.0  # s
ALPHA = 1.5e-5  # m**2/s, of steel
AIR = 295.0  # K, and the block's temperature at the start
EDGE_FLUX = 0.015  # K m/s: the heater's flux over the heat capacity of a volume
EDGE_SPAN = (14e-3, 39e-3)  # m, in y, on the edge x = 0
PATCH_POWER = 4.0  # K/s
PATCH_X, PATCH_Y = (48e-3, 60.5e-3), (16e-3, 26e-3)  # m
SWITCH_ON = 400.0  # s, for the patch
NOISE = 2.0  # K RMS
FLICKER = 0.3  # K RMS, of each subpage of each frame
SPIKE_SHARE = 2e-5  # of the samples
RUINED_SHARE = 3e-4  # of the frames
_KNOTS = 300


@dataclass(frozen=True)
class Block:
    times: Floats
    """(frames,), in s."""
    truth: Frames
    """(frames, rows, columns), in K: the mean over each pixel. Columns run along x, and rows along y."""
    measured: Frames


def simulate(
    heater: Heater = "edge",
    frames: int = 18_798,
    seed: int = 0,
    alpha: float = ALPHA,
    noise: float = NOISE,
    faults: bool = True,
    cells: int = 12,
) -> Block:
    """`faults` are flicker, spikes and ruined frames. The solver has `cells` cells along a pixel's side."""
    if heater not in ("edge", "inside"):
        raise ValueError(f"heater is {heater!r}; give 'edge' or 'inside'")
    times = np.linspace(0.0, DURATION, frames)
    truth = _solve(heater, times, alpha, cells)
    random = np.random.default_rng(seed)
    measured = random.standard_normal(truth.shape, np.float32)
    measured *= noise
    measured += truth
    if faults:
        _spoil(measured, random)
    return Block(times, truth, measured)


def save(block: Block, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("wb") as stream:
        np.savez(stream, t=block.times, T=block.measured, unit="K", pitch=PITCH, simulated=True)


def _solve(heater: Heater, times: Floats, alpha: float, cells: int) -> Frames:
    width = PITCH / cells
    if heater == "edge":
        start, power, x_span, y_span = 0.0, EDGE_FLUX / width, (0.0, width), EDGE_SPAN
    else:
        start, power, x_span, y_span = SWITCH_ON, PATCH_POWER, PATCH_X, PATCH_Y
    block = HeatedBlock(COLUMNS * cells, ROWS * cells, width, alpha, power, x_span, y_span)
    # The knots crowd where the heater has just come on.
    knots = (DURATION - start) * np.linspace(0, 1, _KNOTS) ** 3
    spline = CubicSpline(knots, AIR + block.rises(knots, cells))
    ages = np.maximum(times - start, 0)
    truth = np.empty((len(times), ROWS, COLUMNS), np.float32)
    for first in range(0, len(times), 1024):
        truth[first : first + 1024] = spline(ages[first : first + 1024])
    return truth


def _spoil(frames: Frames, random: np.random.Generator) -> None:
    subpage = np.add.outer(np.arange(ROWS), np.arange(COLUMNS)) % 2
    frames += random.normal(0, FLICKER, (len(frames), 2)).astype(np.float32)[:, subpage]
    spikes = random.integers(frames.size, size=round(SPIKE_SHARE * frames.size))
    frames.flat[spikes] += random.uniform(100, 900, len(spikes))
    for frame in random.integers(len(frames), size=round(RUINED_SHARE * len(frames))):
        frames[frame] += random.uniform(100, 900, (ROWS, COLUMNS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, help="the .npz file to write")
    parser.add_argument("--heater", choices=("edge", "inside"), default="edge")
    parser.add_argument("--frames", type=int, default=18_798)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    save(simulate(given.heater, given.frames, given.seed), given.file)


if __name__ == "__main__":
    main()
