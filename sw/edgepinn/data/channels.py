"""A chosen column's numbers, with the unit that they are in and where that unit was learnt."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.data.clock import DATE_ORDERS, holds_moments, read_clock
from edgepinn.data.flags import Choice, flag_text
from edgepinn.data.headers import spelling
from edgepinn.data.measurements import ColumnReading
from edgepinn.data.questions import Question
from edgepinn.data.table import Table, excerpt
from edgepinn.data.units import Doubt, Scale, doubt_times, doubt_values, header_scale, scale_of
from edgepinn.data.values import read_values
from edgepinn.errors import DataError, ModelError
from edgepinn.model.definition import Quantity


@dataclass(frozen=True)
class Channel:
    numbers: Floats
    """In the log's own unit, one for each row."""
    scale: Scale
    reading: ColumnReading


def read_time(
    table: Table, time: Quantity, choice: Choice, slow: bool, notes: list[str], framed: bool = False
) -> Channel | Question:
    column = choice.column
    reference = table.reference(column)
    if not (column.is_clock or holds_moments(column)):
        channel = _read(table, time, choice, notes)
        if isinstance(channel, Channel) and channel.reading.unit_from == "assumed":
            return _confirm(time, choice, channel, doubt_times(channel.numbers, column.title, slow, framed))
        return channel
    hint = choice.unit and (spelling(choice.unit) or choice.unit.lower())
    if hint not in (None, "s", "min", *DATE_ORDERS):
        raise DataError(
            f"{table.label}: {column} holds dates or clock times, which have no unit such as "
            f"{excerpt(hint or '')}. Use {flag_text(time.name, reference)}"
        )
    seconds = (
        column.numbers
        if column.is_clock
        else read_clock(table, column, hint, flag_text(time.name, reference))
    )
    return Channel(seconds, Scale("s"), ColumnReading(time.name, table.label, reference, "s", "clock"))


def count_time(table: Table, time: Quantity, rows: int, rate: float) -> Channel:
    reading = ColumnReading(time.name, table.label, "", "s", "rate")
    return Channel(np.arange(rows) / rate, Scale("s"), reading)


def read_signal(table: Table, quantity: Quantity, choice: Choice, notes: list[str]) -> Channel | Question:
    channel = _read(table, quantity, choice, notes)
    if isinstance(channel, Channel) and channel.reading.unit_from == "assumed":
        return _confirm(quantity, choice, channel, doubt_values(channel.numbers, quantity.unit))
    return channel


def _read(table: Table, quantity: Quantity, choice: Choice, notes: list[str]) -> Channel | Question:
    column, header = choice.column, choice.column.header
    reference = table.reference(column)
    origin: Literal["flag", "header", "assumed"]
    if choice.unit:
        try:
            scale, origin = scale_of(choice.unit, quantity.unit), "flag"
        except ModelError as error:
            raise DataError(
                f"{table.label}: {flag_text(quantity.name, reference, choice.unit)}: {error}"
            ) from None
    elif header.whole != quantity.name and (stated := header_scale(column, quantity.unit)):
        scale, origin = stated, "header"
    elif header.unit and not header.tentative:
        doubt = doubt_values(column.numbers, quantity.unit)
        return Question(
            f"The unit {excerpt(header.unit)} of {column} cannot be converted to {quantity.unit}, the unit "
            f"of {quantity.name}.",
            flag_text(quantity.name, reference, doubt.unit if doubt else quantity.unit),
        )
    else:
        scale, origin = Scale(quantity.unit), "assumed"
    reading = ColumnReading(quantity.name, table.label, reference, scale.unit, origin)
    return Channel(read_values(table, column, notes), scale, reading)


def _confirm(quantity: Quantity, choice: Choice, channel: Channel, doubt: Doubt | None) -> Channel | Question:
    if quantity.written:
        doubt = Doubt(f"the model speaks of {quantity.written}", quantity.written)
    if doubt is None:
        return channel
    return Question(
        f"No unit is given for {choice.column}, and {doubt.reason}. If it is in {quantity.unit} after all, "
        f"end its flag with :{quantity.unit}.",
        flag_text(quantity.name, channel.reading.column, doubt.unit),
    )
