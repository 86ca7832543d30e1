"""A global search, for samples too sparse to show the motion between them.

Thousands of draws of the unknowns and the initial state are integrated side by side. The best take
Levenberg-Marquardt steps together, on a horizon that grows, so that each keeps count of its cycles. Every
distinct survivor is returned: if several fit, the sampling is aliased.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.fitting.shooting import Shooting, descend
from edgepinn.fitting.sizes import Sizes, draw_states, draw_unknowns, match_offsets, match_states, sizes_of
from edgepinn.fitting.task import Task
from edgepinn.progress import Progress

DRAWS = 3000
POPULATION = 96
SURVIVORS = 5
STEP_IN_RADIANS = 0.55
MOST_STEPS = 12_000
MOST_SAMPLES = 400
HORIZON_GROWTH = 1.7
GUESS_DOUBT = 0.06
CONVINCING_SAMPLES = 4
"""For each number to be determined."""
GOOD_COST = 0.02
NOISE_COST = 0.7
"""For each sample, as a share of the readings' variance."""


@dataclass(frozen=True)
class Candidate:
    unknowns: Floats
    state: Floats
    """At the first sample."""
    horizon: float
    """The time up to which it was held against the samples."""
    speed: float
    """The fastest rate of its dynamics, in radians per unit of the variable."""
    state_sizes: Floats
    widths: tuple[float, ...]


def search(
    task: Task, random: np.random.Generator, progress: Progress, doubt: float, shared: Floats | None = None
) -> list[Candidate]:
    """The best candidates for a task of one record; `shared` fixes the unknowns that all records share."""
    times = np.unique(task.times(0))[:MOST_SAMPLES]
    spacing = float(np.ptp(times)) / (len(times) - 1) if len(times) > 1 else task.duration
    sizes = sizes_of(task, np.pi / 2 / spacing)
    unknowns = draw_unknowns(task, sizes, DRAWS, doubt, random)
    held = task.unknowns.optional
    if shared is not None:
        held = held | ~task.unknowns.per_record
        unknowns[held] = shared[held, None]
    states = draw_states(task, sizes, DRAWS, random)
    unknowns = match_offsets(task, 0, states, unknowns)
    shooting, members, speeds = _drawn(task, sizes, unknowns, states, random)
    fastest = max(2.5 * np.pi / spacing, 1.5 * float(np.quantile(speeds, 0.1)))
    members = members[:, speeds <= fastest]
    speeds = speeds[speeds <= fastest]
    least, most = shooting.coding.bounds(unknowns[:, 0], held)
    free = np.full(len(states), np.inf)
    bounds = np.r_[least, -free][:, None], np.r_[most, free][:, None]

    stops, population = min(len(times), max(task.freedoms + 2, 3)), POPULATION
    step = _step(task, speeds)
    if (times[stops - 1] - times[0]) / step > MOST_STEPS:
        return []
    cost = (shooting.residuals(members, stops, step) ** 2).sum(axis=0)
    members = members[:, np.argsort(cost)[:population]]
    while True:
        progress(f"searching globally: {stops} of {len(times)} sample times")
        members, cost = descend(lambda m: shooting.residuals(m, stops, step), members, bounds, 8)  # noqa: B023
        speeds = shooting.speeds(members)
        population = max(4 * SURVIVORS, int(0.7 * population))
        chosen = _distinct(members, np.where(speeds > 2 * STEP_IN_RADIANS / step, np.inf, cost))[:population]
        rows = sum(np.count_nonzero(at < stops) for at in shooting.stops)
        convincing = False
        if rows >= CONVINCING_SAMPLES * task.freedoms > 0:
            usual = _trimmed(shooting.residuals(members[:, chosen], stops, step))
            if convincing := usual[0] < GOOD_COST:  # Fast members that fit badly would keep the step short.
                chosen = list(itertools.compress(chosen, usual < 10 * GOOD_COST))
        members, speeds, cost = members[:, chosen], speeds[chosen], cost[chosen]
        step = _step(task, speeds)
        further = min(len(times), int(np.ceil(HORIZON_GROWTH * stops)))
        # Where the best has found nothing but noise in many samples, more will not help, nor will the rest.
        futile = stops > MOST_SAMPLES / 4 and cost[0] > NOISE_COST * rows
        settled = convincing and rows >= 3 * CONVINCING_SAMPLES * task.freedoms
        if futile or settled or further == stops or (times[further - 1] - times[0]) / step > MOST_STEPS:
            break
        stops = further
    unknowns, states = shooting.decode(members)
    # The Runge-Kutta rule's own error leaves the order of close candidates to the exact solve.
    close = np.flatnonzero(cost <= 3 * cost[0] + 1e-3 * stops)[: 1 if futile else SURVIVORS]
    scales = shooting.state_sizes[:, 0], shooting.widths
    return [Candidate(unknowns[:, m], states[:, m], times[stops - 1], speeds[m], *scales) for m in close]


def _step(task: Task, speeds: Floats) -> float:
    return min(STEP_IN_RADIANS / max(speeds.max(), 1e-300), task.drives[0].spacing, task.duration / 40)


def _drawn(
    task: Task, sizes: Sizes, unknowns: Floats, states: Floats, random: np.random.Generator
) -> tuple[Shooting, Floats, Floats]:
    """Members that start at the first sample, with rates that suit each one's own speed; and those speeds."""
    ode, given = task.ode, task.drives[0].given(task.times(0)[0])
    start = match_states(task, 0, states, unknowns, first_sample=True)
    reach = np.fmax(np.abs(start - states)[ode.field_places], 1.5 * sizes.fields[:, None])
    widths = ode.widths(sizes.states(task)[:, None], unknowns, given)
    shooting = Shooting(task, sizes, sizes.states(task), widths)
    speeds = shooting.speeds(shooting.encode(unknowns, start))
    pace = np.clip(speeds, 1 / task.duration, 1e6 * sizes.pace)
    for row, (field, (order,)) in enumerate(ode.jets[: len(states)]):
        if order:
            start[row] = reach[field] * pace**order * random.uniform(-1.5, 1.5, len(pace))
    start = match_states(task, 0, start, unknowns, first_sample=True)
    for row, noise in enumerate(
        random.normal(size=(len(ode.fields), len(pace))) * np.linspace(0, 1, len(pace))
    ):
        start[ode.field_places[row]] += sizes.fields[row] * noise * bool(task.sensors)
    orders = np.array([order for _, (order,) in ode.jets[: len(states)]])
    state_sizes = sizes.states(task) * (np.median(pace) / sizes.pace) ** orders
    shooting = Shooting(task, sizes, state_sizes, ode.widths(state_sizes[:, None], unknowns, given))
    return shooting, shooting.encode(unknowns, start), speeds


def _trimmed(residuals: Floats) -> Floats:
    """Each member's mean square, without the worst twentieth of the samples, which may be spikes."""
    return np.sort(residuals**2, axis=0)[: len(residuals) - len(residuals) // 20].mean(axis=0)


def _distinct(members: Floats, cost: Floats) -> list[int]:
    """From the best down, without those that repeat a better one."""
    chosen: list[int] = []
    for member in np.argsort(cost, kind="stable"):
        if not chosen or (
            np.isfinite(cost[member])
            and np.abs(members[:, chosen].T - members[:, member]).max(axis=1).min() > 0.02
        ):
            chosen.append(int(member))
    return chosen
