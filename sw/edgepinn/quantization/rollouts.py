"""The rollout check: a predictor is fed its own output, with its inputs held, and compared with SciPy.

A regular oscillation must keep its period and, cycle by cycle, its amplitude, for ten periods at a twentieth
of a period a step. Any other motion must stay near the true path, which it may run along early or late by
as much as the period may err: for ten of the fastest periods, or, if it does not oscillate, until it has
settled. A rollout ends early where the true motion leaves the valid range, or where chaos has parted it from
a close neighbour, since no predictor could follow it further.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from edgepinn.arrays import Floats, Mask
from edgepinn.quantization.cycles import Cycles, find_cycles
from edgepinn.quantization.flow import flow
from edgepinn.quantization.result import Rollout
from edgepinn.quantization.scaling import TICKS_PER_PERIOD, ScaledPlant

PERIOD_LIMIT = 0.005
AMPLITUDE_LIMIT = 0.05
PATH_LIMIT = DRIVEN_LIMIT = 0.05
"""As a share of half the valid range."""

PERIODS = 10
STEPS_PER_PERIOD = 20
STARTS = 64
LEAST_START = 0.2
"""The smallest starting amplitude, as a share of the largest in the data."""
MOST_STEPS = 12_000
MOST_PATH_STEPS = 2000
"""For a regular oscillation, which a short max_dt stretches, and for any other motion."""
SAMPLES_PER_TICK = 4
STRETCH = 130
"""Ticks that SciPy integrates at a time, until every orbit has ended or has run its periods."""
MOST_STRETCHES = 8
ACCURACY = 1e-7
NUDGE = 1e-4
CHAOTIC_GROWTH = 10
SEPARATRIX_GROWTH = 50
"""A swing that parts this much from its neighbour all but stops at the top, and has no period to speak of."""
AT_REST = 1e-3

Predictor = Callable[[Floats], Floats]
"""Rows of (states, inputs, dt) to the next states, all in SI."""


@dataclass(frozen=True, eq=False)
class Orbit:
    """A true motion, in scaled units."""

    start: Floats
    step: float
    steps: int
    cut_short: bool
    path: CubicSpline
    cycles: Cycles | None
    """None unless it oscillates regularly."""


def true_orbits(scaled: ScaledPlant, rng: np.random.Generator) -> list[Orbit]:
    n = scaled.states
    starts = np.unique(scaled.starts(STARTS, LEAST_START, rng), axis=0)
    neighbours = starts.copy()
    neighbours[:, :n] += NUDGE * rng.choice([-1, 1], (len(starts), n))
    paths = np.vstack([starts, neighbours])[:, None]
    for _ in range(MOST_STRETCHES):
        further = flow(scaled, paths[:, -1].clip(-2, 2), STRETCH, STRETCH * SAMPLES_PER_TICK, ACCURACY)
        paths = np.concatenate([paths, np.nan_to_num(further[:, 1:], nan=2.0)], axis=1)
        pairs = zip(paths[: len(starts), :, :n], paths[len(starts) :, :, :n], strict=True)
        spans = [_span(path, neighbour, scaled.roams) for path, neighbour in pairs]
        if all(len(path) < paths.shape[1] for path, _ in spans):
            break
    orbits = []
    for start, (path, cycles) in zip(starts, spans, strict=True):
        period = cycles.period if cycles else TICKS_PER_PERIOD
        step = min(period / STEPS_PER_PERIOD, scaled.longest_step)
        wanted = int((len(path) - 1) / SAMPLES_PER_TICK / step)
        steps = min(wanted, MOST_STEPS if cycles else MOST_PATH_STEPS)
        if steps > 1:
            spline = CubicSpline(np.arange(len(path)) / SAMPLES_PER_TICK, path)
            cycles = cycles and cycles.until(steps * step)
            orbits.append(Orbit(start, step, steps, steps < wanted, spline, cycles))
    return orbits


def _span(path: Floats, neighbour: Floats, roams: bool) -> tuple[Floats, Cycles | None]:
    """The part of a path that a rollout must follow, and its cycles if they are regular."""
    path = path[: _first(np.abs(path).max(axis=1) > 1)]
    if len(path) < 2:
        return path, None
    cycles = find_cycles(np.arange(len(path)) / SAMPLES_PER_TICK, path, PERIODS)
    if cycles and (len(cycles.amplitudes) == PERIODS or cycles.faded):
        path = path[: int((cycles.crossings[-1] + cycles.period / 2) * SAMPLES_PER_TICK)]
    growth = np.abs(path - neighbour[: len(path)]).max(axis=1) / NUDGE
    if cycles and cycles.regular and not (roams and growth.max() > SEPARATRIX_GROWTH):
        return path, cycles
    parted = _first(growth > CHAOTIC_GROWTH)
    length = PERIODS * TICKS_PER_PERIOD * SAMPLES_PER_TICK + 1
    if not cycles:
        moving = np.flatnonzero(np.abs(path - path[-1]).max(axis=1) > AT_REST)
        length = max(length, 2 * moving.max(initial=0))
    return path[: min(parted, length)], None


def _first(flags: Mask) -> int:
    return int(flags.argmax()) if flags.any() else len(flags)


def roll_out(scaled: ScaledPlant, orbits: list[Orbit], predict: Predictor) -> tuple[Rollout, ...]:
    if not orbits:
        return ()
    n = scaled.states
    starts = np.array([[*scaled.to_si(orbit.start), orbit.step * scaled.tick] for orbit in orbits])
    rows = starts.copy()
    states = np.empty((max(orbit.steps for orbit in orbits) + 1, len(orbits), n))
    states[0] = rows[:, :n]
    for step in range(1, len(states)):
        states[step] = rows[:, :n] = predict(rows)
    paths = scaled.from_si(states).swapaxes(0, 1)
    paths = np.where(scaled.periodic[:n], np.unwrap(paths, axis=1, period=2), paths)
    return tuple(
        Rollout(tuple(row[:-1]), row[-1], orbit.steps, *_errors(orbit, path[: orbit.steps + 1]))
        for row, orbit, path in zip(starts.tolist(), orbits, paths, strict=True)
    )


def _errors(orbit: Orbit, path: Floats) -> tuple[float | None, float | None, float | None]:
    times = orbit.step * np.arange(len(path), dtype=np.float64)
    if orbit.cycles:
        return (*orbit.cycles.errors(times, path), None)
    slid = np.minimum(np.outer(1 + PERIOD_LIMIT * np.linspace(-1, 1, 21), times), orbit.path.x[-1])
    return None, None, float(np.abs(orbit.path(slid) - path).max(axis=2).min(axis=0).max())


def worst_errors(rollouts: tuple[Rollout, ...]) -> tuple[float | None, ...]:
    """The largest period, amplitude, path and driven errors."""
    rows = [(r.period_error, r.amplitude_error, r.path_error, r.driven_error) for r in rollouts]
    return tuple(max((e for row in rows if (e := row[k]) is not None), default=None) for k in range(4))
