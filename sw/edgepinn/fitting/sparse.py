"""From the global search's candidates to a start for the network, and the rivals that fit as well."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.fitting.channel import spectrum
from edgepinn.fitting.dense import bridge
from edgepinn.fitting.flow import Flow
from edgepinn.fitting.grid import FEWEST_WINDOWS, Grid, even_axis
from edgepinn.fitting.pilot import FIRM, ROUGH_TOLERANCE, rearranged
from edgepinn.fitting.refinement import aligned, cleared
from edgepinn.fitting.search import GUESS_DOUBT, Candidate, search
from edgepinn.fitting.sizes import sizes_of
from edgepinn.fitting.task import Task
from edgepinn.fitting.trial import STRICT, Trial, first_trial
from edgepinn.progress import Progress

POOR_MISFIT = 0.15
FEW_SAMPLES = 200
WIDE_DOUBT = 1.0
RIVAL_CHI_SQUARED = 12.0
INDISTINGUISHABLE_MISFIT = 1e-4
TIE = 1.01
RIVAL_DISTANCE = 0.3
"""Two solutions differ when what the sensors would read differs by this share of its spread."""


@dataclass(frozen=True)
class Start:
    trial: Trial
    rivals: tuple[Trial, ...] = ()
    """Other motions that pass through the samples equally well."""
    others: tuple[Trial, ...] = ()
    """Solutions, on one stretch, that may give the same readings from other values of the unknowns."""


def sparse_start(task: Task, random: np.random.Generator, progress: Progress) -> Start | None:
    main = task.part(task.longest)
    found = _polished(main, search(main, random, progress, GUESS_DOUBT), progress)
    if 0 < main.samples <= FEW_SAMPLES and (not found or found[0][1].misfit > POOR_MISFIT):
        found += _polished(main, search(main, random, progress, WIDE_DOUBT), progress)
    if not found:
        return None
    best = min(trial.misfit for _, trial in found)
    spare = max(main.samples - main.freedoms, 1)
    limit = max(best * np.sqrt(1 + RIVAL_CHI_SQUARED / spare), INDISTINGUISHABLE_MISFIT)
    equals: list[tuple[Candidate, Trial]] = []
    for entry in sorted(found, key=lambda entry: entry[1].misfit):
        if entry[1].misfit <= limit and all(
            _distance(other, entry[1]) > RIVAL_DISTANCE for _, other in equals
        ):
            equals.append(entry)
    # Among poor fits the slowest may explain nothing, so it wins only a tie, as between exact aliases.
    tie = limit if best < POOR_MISFIT else TIE * best
    equals.sort(key=lambda entry: (max(entry[1].misfit, tie), strain(entry[1]), entry[1].sizes.pace))
    (candidate, trial), rivals = equals[0], tuple(trial for _, trial in equals[1:])
    alike = tuple(
        other
        for _, other in found
        if other is not trial and other.misfit <= limit and _distance(trial, other) <= RIVAL_DISTANCE
    )
    if best < POOR_MISFIT:
        alike += tuple(rearranged(trial, random, progress))
    if len(task.records) == 1:
        return Start(trial, rivals, alike)
    candidates = []
    for record in task.records:
        others = (
            [candidate]
            if record == task.longest
            else search(task.part(record), random, progress, 0.0, trial.unknowns)
        )
        if not others:
            return None
        candidates.append(others[0])
    whole = _follow(task, candidates)
    return None if whole is None else Start(whole, rivals, alike)


def _polished(
    task: Task, candidates: Sequence[Candidate], progress: Progress
) -> list[tuple[Candidate, Trial]]:
    found = []
    for number, candidate in enumerate(candidates):
        progress(f"solving from candidate {number + 1} of {len(candidates)}")
        if (trial := _follow(task, [candidate])) is not None and np.isfinite(trial.misfit):
            found.append((candidate, trial))
    return sorted(found, key=lambda entry: entry[1].misfit)


def strain(trial: Trial) -> float:
    """How far the unknowns have moved from their guesses, in steps that a guess is taken to tell apart."""
    each = zip(trial.task.unknowns.entries, trial.unknowns, strict=True)
    return round(sum(abs(np.log(abs(value / u.guess) + 1e-9)) for u, value in each if u.guess) / GUESS_DOUBT)


def _distance(one: Trial, other: Trial) -> float:
    moved = other.on(one.grid.axis) if one.sizes.pace >= other.sizes.pace else other
    fixed = one if moved is not other else one.on(other.grid.axis)
    each = zip(fixed.at_nodes, moved.at_nodes, one.task.channels, strict=True)
    return max(
        (float(np.std(a - b) / (np.std(a) or 1.0)) for a, b, channel in each if not channel.exact),
        default=0.0,
    )


def _follow(task: Task, candidates: Sequence[Candidate]) -> Trial | None:
    """Lay the network on the candidates' motions, one for each record, and solve."""
    ode = task.ode
    unknowns = np.empty(len(task.unknowns.entries))
    for record, candidate in enumerate(candidates):
        unknowns[task.unknowns.places[record]] = candidate.unknowns
    flows = [
        Flow(ode, c.unknowns, drive, c.widths, c.state_sizes)
        for c, drive in zip(candidates, task.drives, strict=True)
    ]

    def fields(record: int, times: Floats) -> Floats:
        first, state = task.times(record)[0], candidates[record].state
        return (
            flows[record]
            .through(first, state, times.ravel(), 1e-7)[ode.field_places]
            .reshape(-1, *times.shape)
        )

    start, end = task.extents[task.longest]
    times = np.linspace(
        start, end, int(np.clip(4 * candidates[task.longest].speed * (end - start), 512, 1 << 16))
    )
    motion = fields(task.longest, times)
    if not np.isfinite(motion).all():
        return None
    pace = max(np.pi * FEWEST_WINDOWS / (end - start), *(spectrum(times, field).pace for field in motion))
    sizes = sizes_of(task, pace)
    sizes = replace(sizes, fields=np.where(motion.std(axis=1) > 0, motion.std(axis=1), sizes.fields))
    axis = even_axis(task, pace)
    while True:
        grid = Grid(task, axis)
        values = np.hstack([fields(r, grid.nodes.coordinates[0][axis.windows_of(r)]) for r in task.records])
        if not np.isfinite(values).all():
            return None
        trial = first_trial(grid, sizes, list(values), unknowns)
        if not (marked := trial.coarse(ROUGH_TOLERANCE)).any():
            break
        axis = axis.split(marked)
    horizons = np.array([candidate.horizon for candidate in candidates])
    trial = _march(trial.rescaled(), horizons).solve(100 * FIRM)
    return cleared(aligned(trial.rescaled()).solve(STRICT, precision=1e-3))


def _march(trial: Trial, horizons: Floats) -> Trial:
    """Take in the samples beyond the search's horizon, doubling it each time."""
    task, axis, kept = trial.task, trial.grid.axis, trial.kept
    starts = np.array([start for start, _ in task.extents])
    while any(horizon < task.times(record)[-1] for record, horizon in enumerate(horizons)):
        near = [k & (c.times <= horizons[c.record]) for k, c in zip(kept, task.channels, strict=True)]
        trial = trial.keeping(near).solve(10 * FIRM)
        trial = bridge(trial, axis.left > horizons[axis.record])
        horizons = horizons + np.maximum(horizons - starts, np.pi / trial.sizes.pace)
    return trial.keeping(kept)
