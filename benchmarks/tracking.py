"""The estimator on the four real pendulum logs, its alarm on simulated pendulums, and `track` on the simulated board.

Each log's first half is fitted and quantized, and its second half replayed. The float model is the fitted equation
itself, by Runge-Kutta in float64, in the same estimator. Errors are against the readings a quarter period later.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp

import edgepinn
from benchmarks.pendulums import LOGS, Log, fit_pendulum, require_data
from benchmarks.results import ROOT, Results
from edgepinn.arrays import Floats, Mask
from edgepinn.controlling.estimation import Channels, Estimate, Estimator, load_sensing
from edgepinn.quantization import QuantizeOptions
from edgepinn.runtime import load_deployment
from edgepinn.runtime.deployment import Evaluation

FOLDER = ROOT / "build" / "bench" / "tracking"
SEEDS = range(1000, 1010)  # None of these was looked at while the estimator was written.
QUIET, WATCHED = 6, 3  # periods, before the change and after it
CHANGE = 0.05


@dataclass(frozen=True)
class Pendulum:
    length: float  # m
    rate: float  # samples a second
    amplitude: float  # rad, when its length changes
    ratio: float  # of that to the noise
    fitted: float = 1.0  # how many times wider the swing was that it is fitted to
    viscous: float = 0.02  # 1/s
    tolerance: float = QuantizeOptions.tolerance

    @property
    def period(self) -> float:
        return 2 * np.pi * np.sqrt(self.length / 9.81)

    def log(self, periods: float, change: float, seed: int) -> tuple[Floats, Floats, float]:
        """Times, readings, and when the length changes by that share, which is at any phase."""
        random = np.random.default_rng(seed)
        when = (QUIET + random.uniform()) * self.period
        times = np.arange(0, when + periods * self.period, 1 / self.rate)

        def rates(t: float, state: Floats) -> list[float]:
            length = self.length * (1 + change * (t > when))
            return [state[1], -self.viscous * state[1] - 9.81 / length * np.sin(state[0])]

        start = [self.amplitude * np.exp(self.viscous * when / 2), 0]
        angles = solve_ivp(rates, (0, times[-1]), start, "DOP853", times, rtol=1e-8, atol=1e-10).y[0]
        return times, random.normal(angles, self.amplitude / self.ratio), when


PENDULUMS = (
    Pendulum(0.3, 50, 0.5, 20),
    Pendulum(1.0, 12, 0.2, 20),
    Pendulum(0.15, 100, 1.2, 200),
    Pendulum(0.5, 30, 0.1, 20, fitted=10),
    Pendulum(0.5, 30, 0.1, 20, fitted=10, tolerance=3e-4),
)


def follow(run: Path, times: Floats, angles: Floats, evaluate: Evaluation | None = None) -> tuple:
    sensing = load_sensing(run)
    channels = Channels.of(sensing.sensors)
    # The float model has no rounding to dither.
    estimator = Estimator(load_deployment(run), sensing, channels, evaluate, dithered=evaluate is None)
    estimates: list[Estimate] = []
    for moment, angle in zip(times.tolist(), angles, strict=True):
        estimator.observe(moment, angle)
        estimates.append(estimator.estimate())
    return estimator, estimates


def float_model(rate: Callable[[Floats, Floats], Floats], longest: float) -> Evaluation:
    def evaluate(rows: Floats) -> tuple[Floats, Mask]:
        count = int(np.ceil(rows[:, -1].max() / longest))
        state, step, none = rows[:, :-1].astype(np.float32).astype(float), rows[:, -1:] / count, rows[:, :0]
        for _ in range(count):
            first = rate(state, none)
            second = rate(state + step / 2 * first, none)
            third = rate(state + step / 2 * second, none)
            state = state + step / 6 * (first + 2 * second + 2 * third + rate(state + step * third, none))
        return state, np.zeros(len(rows), bool)

    return evaluate


def replay(log: Log) -> dict[str, Any]:
    times, angles = log.read()
    first = times < (times[0] + times[-1]) / 2
    run = fit_pendulum(times[first], angles[first], out=FOLDER / log.name)
    quantized = edgepinn.quantize(run)
    times, angles, period = times[~first], angles[~first], quantized.fastest_period
    spacing = np.ptp(times) / np.rint(np.diff(times) / np.median(np.diff(times))).sum()
    ahead = round(period / 4 / spacing) * spacing
    # The first period finds the state. A start counts if a reading lies where its forecast does.
    later = np.searchsorted(times, times + ahead - spacing / 2).clip(max=len(times) - 1)
    scored = (times > times[0] + period) & (np.abs(times[later] - times - ahead) < spacing / 10)

    def forecast(evaluate: Evaluation | None) -> tuple[float, float, int]:
        estimator, estimates = follow(run.path, times, angles, evaluate)
        made = estimator.forecast(estimates, ahead)
        misses = (made.readings[:, 0] - angles[later])[scored]
        covered = float(np.mean(np.abs(misses) <= made.reading_margins[scored, 0]))
        return float(np.sqrt(np.mean(misses**2))), covered, sum(bool(each.alarm) for each in estimates)

    began = time.process_time()
    error, covered, alarms = forecast(None)
    spent = time.process_time() - began
    exact = forecast(float_model(run.solution.plant().rate, period / 40))[0]
    limit = 1.1 * exact + 3 * quantized.tolerance * quantized.outputs[0].magnitude
    return {
        "log": log.name,
        "samples": len(times),
        "ahead_s": ahead,
        "error_rad": error,
        "float_error_rad": exact,
        "limit_rad": limit,
        "in_95_band": covered,
        "alarms": alarms,
        "cpu_ms_a_sample": 1e3 * spent / len(times),
        "met": error <= limit and not alarms,
    }


def detect(pendulum: Pendulum) -> dict[str, Any]:
    """It is fitted to a log of its own, with no change."""
    wide = replace(
        pendulum, amplitude=pendulum.fitted * pendulum.amplitude, ratio=pendulum.fitted * pendulum.ratio
    )
    run = fit_pendulum(*wide.log(20, 0.0, 0)[:2], out=FOLDER / f"simulated-{pendulum.rate}").path
    edgepinn.quantize(run, tolerance=pendulum.tolerance)
    delays, early = [], 0
    for seed, change in product(SEEDS, (CHANGE, -CHANGE)):
        times, angles, when = pendulum.log(WATCHED, change, 2 * seed + (change > 0))
        estimates = follow(run, times, angles)[1]
        sounding = np.array([each.time for each in estimates if each.disagreement])
        early += any(each.alarm for each in estimates if each.time <= when)
        delays.append((sounding[sounding > when].min(initial=np.inf) - when) / pendulum.period)
    return {
        "length_m": pendulum.length,
        "rate_Hz": pendulum.rate,
        "swing_over_noise": pendulum.ratio,
        "fitted_over_swing": pendulum.fitted,
        "tolerance": pendulum.tolerance,
        "changes": len(delays),
        "median_periods": float(np.median(delays)),
        "worst_periods": float(max(delays)),
        "false_alarms": early,
        "met": max(delays) <= 2 and not early,
    }


def on_the_board() -> list[dict[str, Any]]:
    """The simulated board's pendulum is as long as Ferrucci's, and shorter than Tian's."""
    rows = []
    for name, agrees in (("ferrucci", True), ("tian", False)):
        edgepinn.compile(FOLDER / name)
        tracked = edgepinn.track(FOLDER / name, board="sim", seconds=10)
        alarm = tracked.alarms[0].cause if tracked.alarms else "quiet"
        rows.append(
            {"run": name, "samples": tracked.samples, "alarm": alarm, "met": agrees != bool(tracked.alarms)}
        )
    return rows


def measure(results: Results) -> dict[str, Any]:
    """Adds its sections, and returns its headlines."""
    require_data()
    replays, changes, board = list(map(replay, LOGS)), list(map(detect, PENDULUMS)), on_the_board()
    results.section("replays", "A quarter period ahead, through each real log's second half", replays)
    results.section("alarms", "From a 5% change of a simulated pendulum's length to the alarm", changes)
    results.section("track", "Live, from the IMU of the simulated board", board)
    return {
        "forecast_error_over_limit": max(row["error_rad"] / row["limit_rad"] for row in replays),
        "alarms_on_real_logs": sum(row["alarms"] for row in replays),
        "periods_to_alarm": max(row["worst_periods"] for row in changes),
    }


if __name__ == "__main__":
    results = Results("tracking")
    results.write(**measure(results))
