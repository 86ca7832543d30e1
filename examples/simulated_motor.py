"""Write the log of a simulated motor-driven pendulum, for the model `pendulum-motor`."""

import argparse
import math
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import solve_ivp

Floats = NDArray[np.float64]

GRAVITY = 9.81  # m/s**2
MASS = 0.2  # kg
LENGTH = 0.3  # m
VISCOUS = 0.15  # 1/s
MOST_TORQUE = 0.1  # N m: half the motor's, which keeps the swing well short of the top
ZERO = 0.02  # rad, what the sensor reads when the pendulum hangs still
NOISE = 0.003  # rad RMS
RATE = 50  # Hz
HOLD = 20  # samples between changes of the torque
DURATION = 20  # s


def simulate(seed: int = 0) -> tuple[Floats, Floats, Floats]:
    """Return the times in s, the torque that is held from each in N m, and the sensor's readings in rad."""

    def rates(_: float, state: Floats, torque: float) -> tuple[float, float]:
        phi, speed = state
        return speed, torque / (MASS * LENGTH**2) - VISCOUS * speed - GRAVITY / LENGTH * math.sin(phi)

    random = np.random.default_rng(seed)
    times = np.arange(RATE * DURATION + 1, dtype=np.float64) / RATE
    torques = random.uniform(-MOST_TORQUE, MOST_TORQUE, times.size).round(4)[np.arange(times.size) // HOLD]
    states = [np.zeros(2)]
    for span, torque in zip(pairwise(times), torques, strict=False):
        states.append(solve_ivp(rates, span, states[-1], args=(torque,), rtol=1e-9, atol=1e-11).y[:, -1])
    return times, torques, np.array(states)[:, 0] + ZERO + random.normal(0.0, NOISE, times.size)


def save(file: Path, seed: int = 0) -> None:
    title = (
        f"# Simulated motor-driven pendulum with L = {LENGTH} m | m = {MASS} kg | viscous = {VISCOUS} 1/s"
        f" | gain = 1 | zero = {ZERO} rad | noise = {NOISE} rad"
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    header = f"{title}\nt (s),torque (N*m),phi (rad)"
    np.savetxt(file, np.column_stack(simulate(seed)), fmt="%.2f,%.4f,%.5f", header=header, comments="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="the CSV file to write")
    save(parser.parse_args().file)


if __name__ == "__main__":
    main()
