"""Solving an equation from its conditions alone.

An initial-value problem is marched through slabs, each one window long in time and with windows in space of
its own. Any other problem is one patch.
"""

from dataclasses import dataclass, replace

import numpy as np
import sympy

from edgepinn.errors import FitError
from edgepinn.fitting.axis import Axis
from edgepinn.fitting.pde.lattice import Lattice
from edgepinn.fitting.pde.patches import MOST_REFINEMENTS, Patcher
from edgepinn.fitting.pde.solution import Patch
from edgepinn.fitting.pde.task import FieldTask
from edgepinn.progress import Progress

BRIEF = {2: 1e-3, 3: 1e-2, 4: 1e-2}
"""By the number of variables: the share of the time after a jump in which the tolerance is relaxed."""
ROUGHEST = 2e-4
FIRST_SLABS = 8
SHORTEST_SLAB = 1e-9
MOST_SLABS = 5000
UNSETTLED, MOST_UNSETTLED = 0.3, 4
FAR_OFF = 3.0
LEAST_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Solved:
    patches: tuple[Patch, ...]
    local_error: float
    """What each window leaves by itself."""
    drift: float = 0.0
    """What those errors grow to in time."""

    @property
    def error(self) -> float:
        """Estimated: the RMS error as a share of the fields' RMS departure from their means."""
        return max(self.local_error, self.drift)


def solve_forward(task: FieldTask, progress: Progress) -> Solved:
    model, pde = task.model, task.pde
    if task.missing_conditions:
        name, stated, needed = task.missing_conditions[0]
        raise FitError(
            f"{model.name} has {stated} of the {needed} conditions that it needs along {name}; "
            f"state them, as `at {name} = start({name}): ...`, or give data to fit"
        )
    start = task.domain.bounds[0, 0]
    initial = all(pde.place(law.at, 0, task.domain.bounds[0]) == start for law in pde.laws if law.axis == 0)
    if not (model.has_time and initial):
        return _whole(Patcher(task), progress)
    solved = _march(Patcher(task), progress)
    if FAR_OFF * max(task.tolerance, solved.local_error) < solved.error:
        tighter = max(task.tolerance * solved.local_error / solved.error, LEAST_TOLERANCE)
        solved = _march(Patcher(replace(task, tolerance=tighter)), progress)
    return solved


def _march(patcher: Patcher, progress: Progress) -> Solved:
    (start, end), marks = patcher.task.domain.bounds[0], patcher.task.marks(0)
    time, width, squares = start, (end - start) / FIRST_SLABS, 0.0
    patches: list[Patch] = []
    patcher.split_what_hides(range(1, len(patcher.axes)))
    roughness, refused, accepted = 0.0, np.inf, patcher.axes[1:]
    while time < end:
        progress(f"marching: {(time - start) / (end - start):.0%}, {len(patches)} slabs")
        if width < SHORTEST_SLAB * (end - start) or len(patches) > MOST_SLABS:
            raise FitError(
                f"the solution of {patcher.task.model.name} cannot be followed beyond "
                f"{patcher.task.model.variables[0].name} = {time:.6g}: it blows up, or is too sharp; "
                "check the equation's signs, shorten --range, or loosen --tolerance"
            )
        stop = marks[marks > time][0]
        stop = min(stop, time + (stop - time) / np.ceil((stop - time) / width - 1e-9))
        stop = marks[np.abs(marks - stop).argmin()] if np.abs(marks - stop).min() < 1e-6 * width else stop
        while patcher.forcing.hides(0, time, stop, patcher.axes[0].points):
            stop = (time + stop) / 2
        patcher.axes[0] = Axis.from_edges([np.array([time, stop])], patcher.axes[0].points)
        # Just after a jump nothing can be resolved, and that brief while adds little to the whole error.
        age = (stop - marks[marks <= time][-1]) / (end - start)
        allowed = max(patcher.detail * max(1.0, (BRIEF[len(patcher.axes)] / age) ** 2), roughness)
        patch = _slab(patcher, patches[-1] if patches else None, allowed)
        detail = np.inf if patch is None else patcher.details(patch, 0).max()
        excess = detail / allowed
        if excess > 1 and allowed < ROUGHEST and 10 * ROUGHEST > detail > refused / 2:
            # Shorter slabs do not help: conditions that do not quite agree have left ripples at all scales.
            roughness, refused, patcher.axes[1:] = min(2 * detail, ROUGHEST), np.inf, accepted
            continue
        refused = detail if excess > 1 else np.inf
        factor = 0.85 * max(excess, 1e-9) ** (-1 / (patcher.axes[0].points - 1))
        width = (stop - time) * (np.clip(factor, 0.3, 0.7) if excess > 1 else min(factor, 2.0))
        if patch is not None and excess <= 1:
            patches.append(patch)
            patcher.reached = np.maximum(patcher.reached, patcher.sizes)
            squares += max(patcher.error(patch), roughness / 2) ** 2 * (stop - time) / (end - start)
            if len(patcher.axes) > 2 and not patcher.task.model.regions:
                patcher.coarsen(patch, patcher.detail)
            time, accepted = stop, patcher.axes[1:]
            roughness *= 0.3 if excess < 0.1 else 1.0
    return Solved(tuple(patches), float(np.sqrt(squares)), _drift(patcher, patches))


def _can_amplify(task: FieldTask) -> bool:
    """Whether it is nonlinear, with a reaction or with the fourth derivative that tames a negative diffusion."""
    flat = {jet.symbol: sympy.S.Zero for jet in task.model.jets if any(jet.orders)}
    values = [jet.symbol for jet in task.model.jets if not any(jet.orders)]
    reacts = any(equation.xreplace(flat).has(*values) for equation in task.model.equations)
    return not task.pde.is_linear and (reacts or max(task.pde.highest) >= 4)


def _drift(patcher: Patcher, patches: list[Patch]) -> float:
    """The RMS distance from a second march through the same windows, with more points in each.

    Errors that an unstable flow amplifies show in no window's detail. In a plane or a solid it would cost too much.
    """
    if len(patcher.axes) > 2 or not _can_amplify(patcher.task):
        return 0.0
    finer, squares = None, np.zeros(len(patcher.sizes))
    for patch in patches:
        lattice = Lattice(
            patcher.task, [replace(axis, points=axis.points + 2) for axis in patch.network.axes]
        )
        if (finer := patcher.solve(lattice, patch, finer, 2, np.inf)) is None:
            return np.inf
        squares += patcher.mean_squares(lattice, finer, patch) * lattice.axes[0].half[0] * 2
    return float((np.sqrt(squares / patcher.task.domain.lengths[0]) / patcher.reached).max())


def _slab(patcher: Patcher, earlier: Patch | None, allowed: float) -> Patch | None:
    """Refined in space. None if the solver does not converge."""
    patch = earlier
    for _ in range(MOST_REFINEMENTS):
        lattice = Lattice(patcher.task, patcher.axes)
        patch = patcher.solve(lattice, patch, earlier, 8, allowed)
        # What is wrong in time spoils the picture in space.
        if patch is None or patcher.details(patch, 0).max() > 10 * max(
            allowed, patcher.details(patch, 1).max()
        ):
            break
        if not patcher.refine(lattice, patch, range(1, len(patcher.axes)), allowed, 0.0):
            break
    return patch


def _whole(patcher: Patcher, progress: Progress) -> Solved:
    patch, change, unsettled = None, np.inf, 0
    patcher.split_what_hides(range(len(patcher.axes)))
    for _ in range(MOST_REFINEMENTS):
        lattice, earlier = Lattice(patcher.task, patcher.axes), patch
        progress(f"solving with {lattice.network.size:,} weights")
        if (patch := patcher.solve(lattice, earlier, None, 60, patcher.detail)) is None:
            raise FitError(
                f"the solver did not converge on {patcher.task.model.name}; check that its conditions agree, "
                "and that they determine one solution"
            )
        if earlier is not None:
            each = zip(patcher.changes(lattice, patch, earlier), patcher.sizes, strict=True)
            change = max(values.std() / size for values, size in each)
            unsettled = unsettled + 1 if change > UNSETTLED else 0
        if unsettled == MOST_UNSETTLED:
            raise FitError(
                f"the solution of {patcher.task.model.name} changes wholly with each refinement; check that its "
                "conditions agree, and that they determine one solution"
            )
        if change < patcher.task.tolerance or not patcher.refine(
            lattice, patch, range(len(patcher.axes)), patcher.detail, 1 / 3
        ):
            break
    assert patch is not None
    # A singular corner spoils the whole field by more than its own cells show.
    singular = min(a.half.min() / a.half.max() for a in patch.network.axes) < 1 / 16
    error = change if patcher.task.domain.is_cut and np.isfinite(change) else patcher.error(patch)
    return Solved((patch,), float(max(error, change if singular else 0.0)))
