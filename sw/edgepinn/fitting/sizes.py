"""How large each field and unknown is likely to be, from the units and the data; and starts drawn there."""

import math
from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.fitting.balance import unknown_sizes
from edgepinn.fitting.channel import Channel, peaks
from edgepinn.fitting.magnitudes import Magnitudes, inside
from edgepinn.fitting.task import Task
from edgepinn.model.definition import Unknown

LINES = 3


@dataclass(frozen=True)
class Sizes:
    pace: float
    """An angular frequency: a window is about pi / pace wide."""
    fields: Floats
    unknowns: Floats
    """Of each declared unknown."""

    def states(self, task: Task) -> Floats:
        return np.array([self.fields[f] * self.pace**k for f, (k,) in task.ode.jets[: len(task.ode.states)]])


def sizes_of(task: Task, pace: float) -> Sizes:
    ode, model = task.ode, task.ode.model
    unit = {sensor.name: sensor.unit for sensor in model.sensors}
    known = [(ode.variable.unit, 1 / pace), *((unit[c.name], c.spread) for c in task.sensors)]
    known += [
        (q.unit, np.abs(s.values).max()) for q, s in zip(model.inputs, task.drives[0].inputs, strict=True)
    ]
    expected = Magnitudes(model, known[: 1 + len(task.sensors)], known[1 + len(task.sensors) :])
    levels = _levels(task)
    fields = np.array([levels[f.unit][1] if f.unit in levels else expected(f) for f in ode.fields])
    for channel in task.sensors:
        if (state := lone_state(task, channel)) is not None and ode.states[state].unit == unit[channel.name]:
            field, (order,) = ode.jets[state]
            fields[field] = channel.spread / pace**order
    named = {field.name: size for field, size in zip(ode.fields, fields, strict=True)}
    unknowns = unknown_sizes(model, model.unknowns, expected, named, np.array([1 / pace]), task.drives[0])
    return Sizes(pace, fields, unknowns)


def lone_state(task: Task, channel: Channel) -> int | None:
    """The state that a channel reads, if it reads only one."""
    states = [column for column in channel.kernel.uses if column < len(task.ode.states)]
    return states[0] if len(states) == 1 else None


def draw_unknowns(task: Task, sizes: Sizes, count: int, doubt: float, random: np.random.Generator) -> Floats:
    """(declared unknowns, count). The first is the likeliest; a guess is varied by the factor exp(doubt)."""
    levels, values = _levels(task), np.empty((len(sizes.unknowns), count))
    for i, (unknown, size) in enumerate(zip(task.ode.model.unknowns, sizes.unknowns, strict=True)):
        values[i] = _draw(unknown, size, count, doubt, random)
        level, spread = levels.get(unknown.unit, (0.0, 0.0))
        if (
            unknown.guess is None
            and abs(level) > 3 * spread
            and len(task.ode.jets) + i in task.ode.equations.uses
        ):
            # Beside readings far from zero, an unknown in their unit is most often a level, such as the air's.
            near = level + spread * np.r_[0, random.normal(size=count - 1)]
            likely = (np.arange(count) % 4 < 3) & (near > unknown.lower) & (near < unknown.upper)
            values[i, likely] = near[likely]
    if task.ode.uses_time and any(spectrum.pace for spectrum in task.spectra):
        _tune_forcings(task, values)
    return values


def _tune_forcings(task: Task, values: Floats) -> None:
    """A forcing's frequency has a false minimum at every lost cycle, so most draws take a line of the data's."""
    channel = task.sensors[0]
    rows = (channel.record == np.bincount(channel.record).argmax()) & channel.plausible
    for turn, (i, (factor, power)) in enumerate(sorted(task.ode.forcings.items())):
        unknown = task.ode.model.unknowns[i]
        lines = (peaks(channel.times[rows], channel.values[rows], LINES) / factor) ** (1 / power)
        lines = lines[(lines > unknown.lower) & (lines < unknown.upper)]
        if unknown.guess is None and len(lines):
            tuned = np.arange(values.shape[1]) % (LINES + 1) < LINES
            values[i, tuned] = np.resize(np.roll(lines, -turn), tuned.sum())


def _levels(task: Task) -> dict[str, tuple[float, float]]:
    """The mean and the spread of the readings in each unit."""
    unit = {sensor.name: sensor.unit for sensor in task.ode.model.sensors}
    return {unit[c.name]: (float(c.values[c.plausible].mean()), c.spread) for c in task.sensors}


def _draw(unknown: Unknown, size: float, count: int, doubt: float, random: np.random.Generator) -> Floats:
    if unknown.guess is not None:
        values = unknown.guess * np.exp(doubt * (not unknown.optional) * random.normal(size=count))
        values[0] = unknown.guess
        return np.clip(values, unknown.lower, unknown.upper)
    if unknown.positive:
        least, most = max(size / 100, unknown.lower), min(size * 100, unknown.upper)
        return np.r_[size, np.exp(random.uniform(math.log(least), math.log(most), count - 1))]
    # Terms that may vanish, such as friction, are more often small than dominant.
    values = size * 10 ** random.uniform(-3.5, 0.5, count) * random.choice([-1, 1], count)
    values = np.where(values < unknown.lower, -values, values)
    outside = (values < unknown.lower) | (values > unknown.upper)
    if math.isfinite(unknown.upper - unknown.lower):
        values[outside] = random.uniform(unknown.lower, unknown.upper, np.count_nonzero(outside))
    else:
        values[outside] = [inside(unknown, value) for value in values[outside]]
    values[0] = inside(unknown, size / 10)
    return values


def draw_states(task: Task, sizes: Sizes, count: int, random: np.random.Generator) -> Floats:
    """(states, count), at rest. A field that a sensor reads starts at zero, so that an offset takes its mean."""
    ode = task.ode
    states = np.zeros((len(ode.states), count))
    read = {lone_state(task, channel) for channel in task.sensors}
    levels = _levels(task)
    for field, size, place in zip(ode.fields, sizes.fields, ode.field_places, strict=True):
        if math.isfinite(field.upper - field.lower):
            states[place] = np.r_[
                (field.lower + field.upper) / 2, random.uniform(field.lower, field.upper, count - 1)
            ]
        elif place not in read:
            level = levels.get(field.unit, (size,))[0]
            states[place] = np.clip(
                level + size * np.r_[0, random.normal(size=count - 1)], field.lower, field.upper
            )
    return states


def match_offsets(task: Task, record: int, states: Floats, unknowns: Floats) -> Floats:
    """The unknowns, with each sensor's offset set so that at `states` it reads the mean of its samples."""
    unknowns, first = unknowns.copy(), len(task.ode.jets)
    for channel in task.sensors:
        if (found := _misread(task, record, channel, states, unknowns, first_sample=False)) is not None:
            misfit, slopes = found
            for column, slope in slopes.items():
                if column >= first and column not in task.ode.equations.uses and np.all(np.abs(slope) == 1):
                    unknown = task.ode.model.unknowns[column - first]
                    if not unknown.guess and not unknown.optional:
                        moved = unknowns[column - first] + misfit / slope
                        inside = (moved > unknown.lower) & (moved < unknown.upper)
                        unknowns[column - first] = np.where(inside, moved, unknowns[column - first])
                        break
    return unknowns


def match_states(task: Task, record: int, states: Floats, unknowns: Floats, first_sample: bool) -> Floats:
    """The states, each moved to where a channel that reads it alone shows its mean, or its first sample."""
    states = states.copy()
    # A sensor has the last word on the mean, and a condition on the first sample.
    for channel in sorted(task.channels, key=lambda channel: channel.exact == first_sample):
        state = lone_state(task, channel)
        found = _misread(task, record, channel, states, unknowns, first_sample)
        if state is not None and found is not None:
            with np.errstate(all="ignore"):
                states[state] += np.nan_to_num(found[0] / found[1][state], posinf=0.0, neginf=0.0)
    return states


def _misread(
    task: Task, record: int, channel: Channel, states: Floats, unknowns: Floats, first_sample: bool
) -> tuple[Floats, dict[int, Floats]] | None:
    """What the samples show less what the channel would read, and the reading's partials."""
    rows = (channel.record == record) & channel.plausible
    if not rows.any():
        return None
    times, values = channel.times[rows], channel.values[rows]
    given = task.drives[record].given(times[0])
    given += task.ode.widths(states, unknowns, given)
    arguments = [*states, *[0.0] * len(task.ode.fields), *unknowns, *given]
    with np.errstate(all="ignore"):
        misfit = (values[0] if first_sample else values.mean()) - channel.kernel.values(*arguments)[0]
        slopes = zip(channel.kernel.pattern, channel.kernel.partials(*arguments), strict=True)
        return np.asarray(misfit), {column: slope for (_, column), slope in slopes}
