"""What the user must still say about a table, with the flags to type."""

from dataclasses import dataclass

from edgepinn.data.cells import read_numbers
from edgepinn.data.clock import holds_moments
from edgepinn.data.flags import flag_text
from edgepinn.data.selection import Selection, time_candidates
from edgepinn.data.table import Column, Table
from edgepinn.data.units import doubt_times, doubt_values, header_scale
from edgepinn.errors import DataError
from edgepinn.model.definition import Model, Quantity


@dataclass(frozen=True)
class Question:
    cause: str
    flag: str


def ask(table: Table, questions: list[Question]) -> DataError:
    causes = "".join(f"\n  - {cause}" for cause in dict.fromkeys(question.cause for question in questions))
    flags = " ".join(dict.fromkeys(question.flag for question in questions))
    return DataError(
        f"{table.label}: cannot be read without guessing. {table.listing()}{causes}\n"
        "A column without a unit is taken as SI; if it is not, end its flag with one, as in :min or :deg.\n"
        f"Check these flags, then add them:\n  {flags}"
    )


def missing_columns(model: Model, table: Table, selection: Selection, timed: bool) -> list[Question]:
    """Each flag names the likeliest column, for the user to confirm."""
    taken = [choice.column for choice in selection.values()]
    free = [column for column in table.columns if column not in taken and _varies(table, column)]
    time = model.variables[0]
    questions = []
    if timed and time.name not in selection:
        cause = f"No column is clearly the time, {time.name}. Name it, or give --rate HZ if there is none."
        likely = time_candidates(free) or [column for column in free if _rises(table, column)]
        if likely:
            free.remove(likely[0])
        flag = _suggest(table, time, likely[0], True) if likely else "--rate HZ"
        questions.append(Question(cause, flag))
    wanted: list[tuple[Quantity, str]] = [
        (quantity, f"No column is clearly the input {quantity.name} ({quantity.unit}).")
        for quantity in model.inputs
        if quantity.name not in selection
    ]
    if not any(sensor.name in selection for sensor in model.sensors):
        fields = {field.name for field in model.fields}
        usual = [s for s in model.sensors if s.declared] or [s for s in model.sensors if s.name in fields]
        sensors = ", ".join(f"{sensor.name} ({sensor.unit})" for sensor in model.sensors)
        wanted += [
            (sensor, f"No column is clearly a sensor. The model can read {sensors}.") for sensor in usual
        ]
    for quantity, cause in wanted:
        fitting = [column for column in free if header_scale(column, quantity.unit)]
        unitless = [column for column in free if column.header.unit is None or column.header.tentative]
        alike = [column for column in unitless if column.title.lower().startswith(quantity.name.lower())]
        likely = fitting or alike or unitless
        if likely:
            free.remove(likely[0])
        flag = _suggest(table, quantity, likely[0], False) if likely else flag_text(quantity.name, "COLUMN")
        questions.append(Question(cause, flag))
    return questions


def _suggest(table: Table, quantity: Quantity, column: Column, is_time: bool) -> str:
    unit = None
    if not (header_scale(column, quantity.unit) or column.is_clock or holds_moments(column)):
        numbers = read_numbers(table, column)[0]
        doubt = (
            doubt_times(numbers, column.title, slow=False)
            if is_time
            else doubt_values(numbers, quantity.unit)
        )
        unit = quantity.written or (doubt.unit if doubt else None)
    return flag_text(quantity.name, table.reference(column), unit)


def _varies(table: Table, column: Column) -> bool:
    if holds_moments(column):
        return True
    numbers = read_numbers(table, column)[0]
    numbers = numbers[numbers == numbers]
    return bool((numbers != numbers[:1]).any())


def _rises(table: Table, column: Column) -> bool:
    numbers = read_numbers(table, column)[0]
    return bool((numbers[1:] >= numbers[:-1]).sum() >= 0.98 * (len(numbers) - 1))
