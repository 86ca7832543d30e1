"""The first solutions, from several starts, on the liveliest short stretch of a densely sampled record."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import scipy.ndimage

from edgepinn.arrays import Mask
from edgepinn.fitting.grid import Grid, even_axis
from edgepinn.fitting.laws.expansion import Weight
from edgepinn.fitting.sizes import Sizes, draw_states, draw_unknowns, lone_state, match_offsets, match_states
from edgepinn.fitting.task import Task
from edgepinn.fitting.trial import Trial, first_trial
from edgepinn.progress import Progress

PILOT_WINDOWS = 24
HIDDEN_PILOT_WINDOWS = (12, 96)
STARTS = 24
AGREEING_STARTS = 3
MOST_SWAPS = 6
SHAKES = 4
TWIN_MISFIT = 1.2
GOOD_MISFIT = 0.02
ROUGH_TOLERANCE = 3e-3
FIRM = 1e3
"""A weight that bridges gaps, yet lets an imperfect equation follow the data."""


def pilots(
    grid: Grid, gaps: Mask, sizes: Sizes, random: np.random.Generator, progress: Progress
) -> list[Trial]:
    """The best solution, and then those that fit about as well."""
    task = grid.task
    if _read(task).all() and not task.ode.model.inputs:
        return _solutions(_liveliest(grid, gaps, PILOT_WINDOWS), sizes, random, progress)
    # A short stretch has fewer false minima for an unmeasured field; a long one determines more.
    short, long = (_liveliest(grid, gaps, reach) for reach in HIDDEN_PILOT_WINDOWS)
    hint = None if short.duration > long.duration / 3 else _solutions(short, sizes, random, progress)[0]
    found = _solutions(long, sizes, random, progress, hint)
    return [*found, *rearranged(found[0], random, progress)]


def rearranged(best: Trial, random: np.random.Generator, progress: Progress) -> Iterator[Trial]:
    """Other good solutions, from the best one's values with two of one unit swapped, or all of them shaken.

    Unmeasured fields let two parts of a system trade roles, and a start drawn blindly seldom finds that.
    """
    if _read(best.task).all() or not best.task.sensors:
        return
    entries, coding = best.task.unknowns.entries, best.problem.coding
    free = [i for i, unknown in enumerate(entries) if not unknown.optional]
    pairs = [[i, j] for i, j in itertools.combinations(free, 2) if entries[i].unit == entries[j].unit]
    starts = np.tile(best.unknowns, (min(len(pairs), MOST_SWAPS) + SHAKES * (len(free) > 1), 1))
    for start, pair in itertools.zip_longest(starts, pairs[:MOST_SWAPS]):
        if pair:
            start[pair] = start[pair[::-1]]
        else:
            start[free] *= np.exp(random.normal(size=len(free)) * coding.logarithmic[free])
    limit = max(TWIN_MISFIT * best.solve(100 * FIRM, iterations=10).misfit, ROUGH_TOLERANCE)
    for start in np.clip(starts, coding.lower, coding.upper):
        progress("looking for other values that fit as well")
        trial = (
            replace(best, unknowns=start, held=np.ones_like(best.held)).solve(10.0, precision=0.1).rescaled()
        )
        trial = replace(trial, held=best.held).solve(10.0, damping=1e-2).solve(FIRM, damping=1e-4)
        if trial.solve(100 * FIRM, iterations=10).misfit <= limit:
            yield trial


def noise_share(task: Task) -> float:
    """The `Trial.misfit` that the noise alone would leave."""
    shares = [max(s.noise / c.spread, 1e-9) for s, c in zip(task.spectra, task.sensors, strict=True)]
    return float(np.exp(np.mean(np.log(shares))))


def resolved(trial: Trial, weight: float) -> Trial:
    """Split windows until sharp turns are followed, so that they are not taken for a failure of the equation."""
    for _ in range(6):
        marked = trial.coarse(max(ROUGH_TOLERANCE, 0.3 * noise_share(trial.task))) & trial.trusted
        if not marked.any():
            break
        trial = trial.on(trial.grid.axis.split(marked)).solve(weight)
    return trial


def _read(task: Task) -> Mask:
    """The fields that a sensor reads directly."""
    states = {lone_state(task, channel) for channel in task.sensors}
    return np.array([place in states for place in task.ode.field_places])


def _liveliest(grid: Grid, gaps: Mask, reach: int) -> Task:
    """The unbroken stretch of the longest record in which the readings vary most."""
    task, axis = grid.task, grid.axis
    if len(task.sensors) < len(task.channels):
        return task.part(task.longest)  # Conditions count only with the time that separates them.
    activity = np.zeros(len(axis))
    for channel, samples in zip(task.channels, grid.samples, strict=True):
        counts = np.maximum(samples.total(channel.plausible * 1.0), 1)
        means = samples.total(channel.plausible * channel.values) / counts
        deviations = channel.plausible * np.abs(channel.values - samples.spread(means))
        activity += samples.total(deviations) / counts / channel.spread
    own = axis.windows_of(task.longest)
    activity, left, right = activity[own], axis.left[own], axis.right[own]
    runs, _ = scipy.ndimage.label(~gaps[own])
    run_ends = np.searchsorted(np.maximum.accumulate(runs) + gaps[own] / 2, runs, side="right")
    ends = np.minimum(np.searchsorted(right, left + reach * 2 * axis.half.max(), side="right"), run_ends)
    totals = np.r_[0, np.cumsum(activity)]
    first = int(np.argmax(np.where(gaps[own], -1, totals[ends] - totals[:-1])))
    last = ends[first] - 1
    if not task.ode.model.inputs:
        # A still beginning may be a hand holding the system.
        moving = int(np.argmax(activity[first : last + 1] > 0.4 * activity[first : last + 1].max()))
        first += min(moving + 1, max(last - first - 2, 0)) if moving else 0
    return task.part(task.longest, left[first], right[last])


def _solutions(
    task: Task, sizes: Sizes, random: np.random.Generator, progress: Progress, hint: Trial | None = None
) -> list[Trial]:
    grid = Grid(task, even_axis(task, sizes.pace))
    states = draw_states(task, sizes, STARTS, random)
    unknowns = match_offsets(task, 0, states, draw_unknowns(task, sizes, STARTS, 0.7, random))
    states = match_states(task, 0, states, unknowns, first_sample=False)
    if hint is not None:
        states[:, 0], unknowns[:, 0] = hint.states.mean(axis=(1, 2)), hint.unknowns
    good = max(GOOD_MISFIT, 1.3 * noise_share(task))
    found: list[tuple[float, Trial]] = []
    for start in range(STARTS):
        progress(f"finding a start from the data, try {start + 1}")
        own = sizes if hint is None or start else hint.sizes
        if start >= STARTS // 4:
            # Units size an unmeasured field only roughly, and a pure number not at all.
            factors = np.where(_read(task), 1.0, 10 ** random.normal(0, 1.5, len(sizes.fields)))
            own = replace(sizes, fields=sizes.fields * factors)
            states[task.ode.field_places, start] *= factors
        trial = first_trial(grid, own, states[task.ode.field_places, start], unknowns[:, start])
        free = trial.held
        trial = replace(trial, held=np.ones_like(free)).solve(0.01, precision=0.1, damping=1e-3)
        trial = replace(trial, held=free).solve(0.1, damping=1e-2)
        if _read(task).all() and {type(unknown) for unknown in task.unknowns.entries} == {Weight}:
            # Laws alone have no false minima, and cannot fit while they are straight.
            return [trial.rescaled()]
        trial = resolved(trial.rescaled(), 0.1).solve(10.0, damping=1e-4).rescaled()
        if trial.misfit <= good and trial.equation_error < GOOD_MISFIT and _read(task).all():
            return [trial]
        trial = trial.solve(FIRM, damping=1e-4)
        found.append((trial.solve(100 * FIRM, iterations=10).misfit, trial))
        found.sort(key=lambda entry: entry[0])
        agreeing = sum(misfit <= 1.05 * found[0][0] for misfit, _ in found)
        patience = 0 if _read(task).all() else STARTS // 3 if found[0][0] < 10 * good else STARTS
        if found[0][0] <= good or (agreeing >= AGREEING_STARTS and start >= patience):
            break
    limit = max(TWIN_MISFIT * found[0][0], ROUGH_TOLERANCE)
    return [trial for misfit, trial in found if misfit <= limit]
