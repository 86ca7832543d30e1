"""Write the log of a simulated rod with a heater at one end, for the model `heat-rod-driven`.

The temperature is a series of cosines, each of which relaxes exactly, so it shares nothing with `fit`.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

LENGTH = 0.1  # m
ALPHA = 3.4e-5  # m**2/s, of brass
LOSS = 0.004  # 1/s
AIR = 295.0  # K, and the rod's temperature at the start
GAIN = 115.0  # K/(m W): brass, 10 mm across
PROBES = (0.01, 0.025, 0.04, 0.06, 0.08, 0.1)  # m from the heater
MOST_POWER = 5.0  # W
DURATION = 3000.0  # s
NOISE = 0.05  # K RMS
STEP = 5.0  # s
TERMS = 4000


def temperatures(powers: Floats, step: float, places: Floats) -> Floats:
    """(powers + 1, places), in K: at the start, and after each power has been held for one step."""
    waves = np.arange(TERMS) * np.pi / LENGTH
    rates = ALPHA * waves**2 + LOSS
    per_watt = np.where(waves > 0, 2, 1) * ALPHA * GAIN / LENGTH / rates
    terms = [np.zeros(TERMS)]
    for power in powers:
        terms.append(terms[-1] - (power * per_watt - terms[-1]) * np.expm1(-rates * step))
    return AIR + np.array(terms) @ np.cos(np.outer(waves, places))


def heating(times: Floats) -> Floats:
    """In W: it rises to full power, stays until the rod has nearly settled, and then swings ever faster."""
    return MOST_POWER * np.tanh(times / 100) ** 2 * np.cos(4 * np.pi * (times / DURATION) ** 4) ** 2


def save(file: Path, seed: int = 0) -> None:
    times = np.arange(0, DURATION, STEP)
    truth = temperatures(heating(times[:-1] + STEP / 2), STEP, np.array(PROBES))
    readings = truth + np.random.default_rng(seed).normal(0.0, NOISE, truth.shape)
    title = (
        f"# Simulated rod with alpha = {ALPHA} m**2/s | loss = {LOSS} 1/s | air = {AIR} K"
        f" | gain = {GAIN} K/(m W) | noise = {NOISE} K"
    )
    columns = np.broadcast_arrays(times[:, None], PROBES, heating(times)[:, None], readings)
    file.parent.mkdir(parents=True, exist_ok=True)
    header = f"{title}\nt (s),x (m),power (W),T (K)"
    table = np.column_stack([column.ravel() for column in columns])
    np.savetxt(file, table, fmt="%g,%g,%.5f,%.3f", header=header, comments="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, help="the CSV file to write")
    save(parser.parse_args().file)


if __name__ == "__main__":
    main()
