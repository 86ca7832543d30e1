"""A start for records that are sampled densely enough to show their own shape.

Under a weak physics weight the network follows the data, and the unknowns only have to explain its
derivatives. That problem has few false minima, whatever the record's length, and needs no integration, so
it serves stiff and chaotic systems and unmeasured states alike. It is solved from several starts on a short
stretch, and the best goes on to the whole of the records.
"""

from dataclasses import replace

import numpy as np
import scipy.ndimage

from edgepinn.arrays import Mask
from edgepinn.fitting.grid import FEWEST_WINDOWS, Grid, even_axis
from edgepinn.fitting.laws.motion import relearned
from edgepinn.fitting.pilot import FIRM, pilots, resolved
from edgepinn.fitting.refinement import aligned
from edgepinn.fitting.sizes import match_offsets, sizes_of
from edgepinn.fitting.task import Task
from edgepinn.fitting.trial import Trial, first_trial
from edgepinn.progress import Progress

FEWEST_SAMPLES_IN_WINDOW = 2.5


def dense_pace(task: Task) -> float | None:
    """The data's own angular frequency, if the samples resolve it."""
    pace = max((spectrum.pace for spectrum in task.spectra), default=0.0)
    if not pace:
        return None
    times = task.times(task.longest)
    if np.pi / pace < FEWEST_SAMPLES_IN_WINDOW * np.quantile(np.diff(times), 0.6):
        return None
    return max(pace, np.pi * FEWEST_WINDOWS / (times[-1] - times[0]))


def dense_start(
    task: Task, pace: float, random: np.random.Generator, progress: Progress
) -> tuple[Trial, list[Trial]]:
    """The start, and the other pilots that fitted their stretch about as well."""
    grid = Grid(task, even_axis(task, pace))
    best, *others = pilots(grid, _gaps(grid), sizes_of(task, pace), random, progress)
    progress("fitting the whole record")
    return extended(best, grid), others


def extended(pilot: Trial, grid: Grid) -> Trial:
    """From a solution on one stretch to the whole of the records."""
    task, gaps = grid.task, _gaps(grid)
    level = pilot.states.mean(axis=(1, 2))
    unknowns = pilot.unknowns[task.unknowns.source]
    for record in task.records:
        if record != task.longest:
            own = task.unknowns.per_record[task.unknowns.places[record]]
            unknowns[task.unknowns.places[record][own]] = match_offsets(task, record, level, pilot.unknowns)[
                own
            ]
    trial = first_trial(grid, pilot.sizes, level[task.ode.field_places], unknowns)
    trial = replace(trial, trusted=~gaps, widths=pilot.widths)
    free = trial.held
    trial = replace(trial, held=np.ones_like(free)).solve(0.03, precision=0.1)
    # A law must bend before the weight rises, or its straight line drags the fields from the data.
    trial = relearned(replace(trial, held=free))
    free = trial.held
    trial = replace(trial, held=np.ones_like(free)).solve(1.0, precision=0.1)
    trial = resolved(trial.rescaled(), 1.0)
    gaps = ~trial.trusted
    trial = replace(trial, held=free)
    for _ in range(3):
        trusted = ~gaps & ~_broken(trial, ~gaps)
        settled = np.array_equal(trusted, trial.trusted)
        trial = relearned(replace(trial, trusted=trusted).solve(1.0))
        if settled:
            break
    if gaps.any():
        trial = bridge(trial.listened().solve(30.0), gaps).solve(30.0)
    return aligned(trial.rescaled()).listened().solve(FIRM)


def _gaps(grid: Grid) -> Mask:
    """Runs of windows with no sample, where they last most of a period."""
    empty = np.all([samples.counts == 0 for samples in grid.samples], axis=0)
    runs, _ = scipy.ndimage.label(empty)
    return empty & (np.bincount(runs, grid.axis.half)[runs] > 1.5 * grid.axis.half.max())


def _broken(trial: Trial, judged: Mask) -> Mask:
    """Windows where the equation fails outright, as under a hand or a knock, and their neighbours."""
    axis = trial.grid.axis
    broken = np.zeros(len(axis), dtype=bool)
    for residual, highest in zip(*trial.defect, strict=True):
        # Weighted by motion, since a long hold must not set what is usual.
        motion = np.minimum(highest, np.quantile(highest[judged], 0.95)) * axis.half * judged
        order = np.argsort(residual)
        usual = residual[order[np.searchsorted(np.cumsum(motion[order]), motion.sum() / 2)]]
        broken |= judged & (residual > max(10 * usual, 0.15 * (motion @ highest) / (motion.sum() or 1.0)))
    joined = np.diff(axis.record) == 0
    return broken | np.r_[False, broken[:-1] & joined] | np.r_[broken[1:] & joined, False]


def bridge(trial: Trial, gaps: Mask) -> Trial:
    """Fill windows by integrating into them from their neighbours, and apply the equation there."""
    grid, axis, places = trial.grid, trial.grid.axis, trial.task.ode.field_places
    values = np.array(grid.nodes.evaluate(trial.weights))[places]
    for record in trial.task.records:
        own, flow = axis.windows_of(record), trial.flow(record)
        for (run,) in scipy.ndimage.find_objects(scipy.ndimage.label(gaps[own])[0]):
            windows = slice(own.start + run.start, own.start + run.stop)
            times = grid.nodes.coordinates[0][windows]
            edge = times.min() if run.start else times.max()
            path = flow.integrate(edge, trial.state_at(edge, record), times.ravel(), tolerance=1e-4)[places]
            if np.isfinite(path).all():
                values[:, windows] = path.reshape(-1, *times.shape)
    return replace(trial, weights=grid.network.through(list(values)), trusted=trial.trusted | gaps)
