"""Which column holds which of the model's names. Without a flag, only where there is no doubt."""

import re
from collections import Counter
from collections.abc import Sequence

from edgepinn.data.clock import holds_moments
from edgepinn.data.flags import Choice
from edgepinn.data.table import Column, Table
from edgepinn.data.units import header_scale
from edgepinn.errors import DataError
from edgepinn.model.definition import Model, Quantity

Selection = dict[str, Choice]
"""One record's columns, by the model's names. It may still lack some."""


def select_columns(
    model: Model, table: Table, flagged: dict[str, list[Choice]], timed: bool
) -> list[Selection]:
    """One selection for each run that lies side by side in the table. Unless `timed`, no time is sought."""
    runs = _runs(table)
    counts = {name: len(choices) for name, choices in flagged.items() if len(choices) > 1}
    if len(set(counts.values())) > 1:
        given = " and ".join(f"{number} columns for {name}" for name, number in counts.items())
        raise DataError(f"{table.label}: there are {given}. Give each name once, or once for every run.")
    selections: list[Selection] = []
    for index in range(max(counts.values(), default=1)):
        chosen = {name: choices[index % len(choices)] for name, choices in flagged.items()}
        deciding = sorted(chosen, key=lambda name: (name not in counts, name == model.variables[0].name))
        own = [runs[chosen[name].column] for name in deciding if chosen[name].column in runs]
        for run in own[:1] or list(dict.fromkeys(runs.values())) or [""]:
            pool = [column for column in table.columns if runs.get(column, run) == run]
            selection = _complete(model, pool, dict(chosen), timed)
            if selection not in selections:
                selections.append(selection)
    sensed = [s for s in selections if any(sensor.name in s for sensor in model.sensors)]
    return sensed or selections[:1]


def columns_named(quantity: Quantity, columns: Sequence[Column], rivals: Sequence[str]) -> list[Column]:
    """Letter case is ignored, unless it is all that tells the quantity from one of its `rivals`."""

    def called(column: Column) -> list[str]:
        header = column.header
        if header.tentative and (header.whole in rivals or not header_scale(column, quantity.unit)):
            return [header.whole]
        return [header.whole, header.name]

    def fold(name: str) -> str:
        return re.sub(r"[\s-]", "_", name.casefold())

    near = [column for column in columns if fold(column.header.whole).startswith(fold(quantity.name))]
    return [column for column in near if quantity.name in called(column)] or [
        column
        for column in near
        if any(fold(name) == fold(quantity.name) and name not in rivals for name in called(column))
    ]


def _runs(table: Table) -> dict[Column, str]:
    """The run of each column that is not shared: as its header says, or by how often that has recurred."""
    totals = Counter(column.title for column in table.columns if column.title)
    seen = Counter[str]()
    runs = {}
    for column in table.columns:
        seen[column.title] += 1
        if column.header.run is not None:
            runs[column] = column.header.run
        elif totals[column.title] > 1:
            runs[column] = str(seen[column.title])
    return runs


def _complete(model: Model, pool: list[Column], chosen: Selection, timed: bool) -> Selection:
    time = model.variables[0]
    quantities = (time, *model.sensors, *model.inputs)
    names = [quantity.name for quantity in quantities]

    def free() -> list[Column]:
        taken = [choice.column for choice in chosen.values()]
        return [column for column in pool if column not in taken]

    def take(name: str, found: list[Column]) -> None:
        if name not in chosen and len(found) == 1:
            chosen[name] = Choice(found[0])

    for quantity in quantities[0 if timed else 1 :]:
        found = columns_named(quantity, free(), names)
        if quantity is time:  # T (degC) is not t.
            found = [c for c in found if c.header.name == time.name or not header_scale(c, "K")]
        take(quantity.name, found)
    if timed and time.name not in chosen:
        take(time.name, time_candidates(free()))

    fields = {field.name for field in model.fields}
    for sensor in model.sensors:
        if sensor.name in chosen or not (sensor.declared or sensor.name in fields):
            continue
        alike = [s for s in model.sensors if s.unit == sensor.unit and (s.declared or s.name in fields)]
        if ([s for s in alike if s.declared] or alike) != [sensor] or any(s.name in chosen for s in alike):
            continue
        # A suffix of one letter, as in probe_a, is too little to choose a column by.
        found = [column for column in free() if header_scale(column, sensor.unit)]
        if not any(i.unit == sensor.unit and i.name not in chosen for i in model.inputs):
            take(
                sensor.name, [c for c in found if len(found) > 1 or not c.header.whole.endswith(("_a", "_n"))]
            )
    return {name: chosen[name] for name in names if name in chosen}


def time_candidates(columns: list[Column]) -> list[Column]:
    """The columns that are called time; failing that, those of dates or clock times, or of days or years."""
    named = [
        column
        for column in columns
        if column.header.names_time and not (column.header.name == "T" and header_scale(column, "K"))
    ]
    moments = [column for column in columns if column.is_clock or holds_moments(column)]
    found = named or moments or [column for column in columns if column.header.counts_calendar]
    if len(found) == 2 and all(column in moments and len(column.texts) for column in found):
        clocks = [column for column in found if ":" in column.texts[0]]
        return clocks if len(clocks) == 1 else found  # The clock time brings its date along.
    # Beside a count of seconds, a date says only when the log was taken.
    return [column for column in found if column not in moments] or found
