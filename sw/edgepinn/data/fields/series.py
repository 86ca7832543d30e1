"""Tables with a row for each time: probes along a rod, and the inputs that drive it."""

from collections.abc import Mapping, Sequence

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.data.channels import Channel
from edgepinn.data.fields.request import Findings, Flag, Request
from edgepinn.data.fields.stacking import Probes, Recording, stack_probes
from edgepinn.data.measurements import Series
from edgepinn.data.ordering import order_rows
from edgepinn.data.signals import average_repeats
from edgepinn.data.stamps import repair_stamps
from edgepinn.data.table import Table, count
from edgepinn.data.units import Scale
from edgepinn.errors import DataError


def read_series(
    table: Table,
    clock: Channel,
    probes: Sequence[tuple[Flag, Channel]],
    inputs: Mapping[str, Channel],
    request: Request,
    found: Findings,
) -> None:
    label = table.label
    channels = [*(channel for _, channel in probes), *inputs.values()]
    rows, *later = order_rows(table, clock.numbers, [channel.numbers for channel in channels], found.notes)
    if later:
        raise DataError(
            f"{table.place(later[0].min())}: the clock starts again, and a field is fitted to one experiment at "
            "a time. Save each run in a file of its own."
        )
    if not len(rows) or (len(rows) > 1 and np.ptp(clock.numbers[rows]) == 0):
        raise DataError(
            f"{label}: its rows have no times that differ. Choose another column, or give --rate HZ."
        )
    if lost := int(np.count_nonzero(~np.isfinite(clock.numbers))):
        found.notes.append(f"{label}: left out {count(lost, 'row')} without a time.")
    times, columns = repair_stamps(
        clock.numbers[rows], [c.numbers[rows] for c in channels], label, found.notes
    )
    times = clock.scale.to_si(times)
    values = [channel.scale.to_si(column) for channel, column in zip(channels, columns, strict=True)]
    for name in dict.fromkeys(flag.name for flag, _ in probes):
        own = [index for index, (flag, _) in enumerate(probes) if flag.name == name]
        errors = np.array([probes[index][0].errors for index in own])
        sites = Probes(
            np.array([probes[index][0].position for index in own]),
            errors if errors.any() else None,
            tuple(f"the probe {probes[index][1].reading.column}" for index in own),
        )
        readings = np.column_stack([values[index] for index in own])
        stack_probes(Recording(label, name, times, Scale("")), readings, sites, request, found)
    for name, column in zip(inputs, values[len(probes) :], strict=True):
        add_input(label, name, times, column, found)


def add_input(label: str, name: str, times: Floats, values: Floats, found: Findings) -> None:
    if name in found.inputs:
        raise DataError(f"{label}: an earlier source gives the input {name} too. Keep it in one of them.")
    if len(times) != len(values) or not (known := np.isfinite(times) & np.isfinite(values)).any():
        raise DataError(
            f"{label}: the input {name} does not have a value for each time. Choose another column."
        )
    order = np.argsort(times[known], kind="stable")
    found.inputs[name] = average_repeats(Series(times[known][order], values[known][order]))
