"""Moving and splitting windows, and clearing spikes, where the solution asks for it."""

from functools import partial

import numpy as np
from numpy.polynomial import legendre

from edgepinn.arrays import Mask
from edgepinn.fitting import window
from edgepinn.fitting.axis import Axis
from edgepinn.fitting.problem import Term
from edgepinn.fitting.trial import Trial
from edgepinn.progress import Progress

LOOSEST_TOLERANCE = 1e-3
UNSEEN_RESIDUAL = 1e-3
HOPELESS_MISFIT = 0.3
MOST_REFINEMENTS = 30
CLEAR_SWITCH_IN_WIDTHS = 5.0


def refined(trial: Trial, progress: Progress) -> Trial:
    """Split windows until the network's own error is within the tolerance, or well under the noise."""
    for _ in range(MOST_REFINEMENTS):
        each = zip(trial.task.channels, trial.noise, trial.at_nodes, strict=True)
        hidden = min(
            (0.3 * noise / (values.std() or 1.0) for c, noise, values in each if not c.exact), default=0.0
        )
        marked = trial.coarse(max(trial.task.tolerance, min(hidden, LOOSEST_TOLERANCE))) | _undersampled(
            trial
        )
        marked = trial.grid.splittable(marked & trial.trusted)
        # A solution that misses the data is not worth resolving.
        if not marked.any() or (trial.misfit > HOPELESS_MISFIT and len(marked) > trial.task.samples):
            break
        progress(f"refining {marked.sum()} of {len(marked)} windows")
        trial = trial.on(trial.grid.axis.split(marked)).solve(trial.weight, precision=1e-3).listened()
    return trial


def cleared(trial: Trial) -> Trial:
    """Solved again for as long as that uncovers spikes that matter; the same trial where there are none."""
    for _ in range(4):
        heard = trial.listened()
        if not heard.misfit < 0.9 * trial.misfit:
            break
        trial = heard.solve(trial.weight)
    return trial


def _undersampled(trial: Trial) -> Mask:
    """Windows where the residual between the collocation points is not what those points show.

    A field may look well resolved while the equation's terms are not, as sin(phi) is not in a fast spin.
    """
    grid, points = trial.grid, trial.grid.axis.points
    vander = partial(legendre.legvander, deg=points - 1)
    onto_nodes = np.linalg.solve(vander(window.gauss(points)[0]).T, vander(grid.network.nodes[0]).T)
    inputs = [values @ onto_nodes for values in grid.given_at_collocation[2:]]
    fresh = Term(trial.task.ode.equations, grid.nodes, [*grid.given_at_nodes[:2], *inputs, *trial.widths])
    seen = trial.physics.values(trial.weights, trial.per_window) @ onto_nodes
    # A `sign` may flip on an edge.
    unseen = np.abs(fresh.values(trial.weights, trial.per_window) - seen)[..., 1:-1].mean(axis=2)
    effect = unseen * (grid.axis.half * trial.sizes.pace)[:, None]
    return np.any(effect > UNSEEN_RESIDUAL * trial.highest_sizes, axis=1)


def aligned(trial: Trial) -> Trial:
    """With the nearest edge moved onto each instant at which a `sign` flips, as dry friction does at a turn.

    No window then holds a jump, which its few collocation points would misplace.
    """
    if not trial.widths:
        return trial
    grid, task = trial.grid, trial.task
    states = grid.nodes.evaluate(trial.weights)[: len(task.ode.states)]
    switches = task.ode.switches(states, trial.per_window.T[:, :, None], grid.given_at_nodes)
    edges = []
    for record, drive in enumerate(task.drives):
        own = grid.axis.windows_of(record)
        times, flips = grid.nodes.coordinates[0][own].ravel(), np.empty(0)
        for switch, width in zip(switches, trial.widths, strict=True):
            values = switch[own].ravel()
            before = np.flatnonzero((values[:-1] > 0) != (values[1:] > 0))
            # Chatter about zero, as at rest, is no flip.
            peaks = np.maximum.reduceat(np.abs(values), np.r_[0, before + 1])
            before = before[np.minimum(peaks[:-1], peaks[1:]) > CLEAR_SWITCH_IN_WIDTHS * width]
            share = values[before] / (values[before] - values[before + 1])
            flips = np.r_[flips, times[before] + share * (times[before + 1] - times[before])]
        old = np.r_[grid.axis.left[own], grid.axis.right[own][-1]]
        fixed = np.isin(old, [old[0], old[-1], *drive.jumps])
        nearest = np.searchsorted((old[:-1] + old[1:]) / 2, flips)
        moved = np.isin(np.arange(len(old)), nearest) & ~fixed
        apart = ~fixed[nearest] | (np.abs(flips - old[nearest]) > 0.01 / trial.sizes.pace)
        new = np.unique(np.r_[old[~moved], flips[apart]])
        edges.append(new[np.r_[True, np.diff(new) > 1e-3 * np.diff(old).min()]])
    return trial.on(Axis.from_edges(edges, grid.axis.points))
