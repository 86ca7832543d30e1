"""Point files: the rows that `predict` and `infer` add columns to."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from edgepinn.arrays import Floats
from edgepinn.data.cells import read_numbers
from edgepinn.data.selection import columns_named
from edgepinn.data.sources import Source, read_table
from edgepinn.data.table import Column, Table, excerpt
from edgepinn.data.units import Scale, header_scale
from edgepinn.errors import DataError
from edgepinn.model.definition import Quantity

# Leading zeros, a plus sign or more digits than a float holds mark an identifier.
_IDENTIFIER = re.compile(r"\s*(0\d+|\+\d+|-?\d{16,})\s*")
_INTEGER = re.compile(r"\s*-?\d{1,15}\s*")


@dataclass(frozen=True)
class Points:
    table: pd.DataFrame
    """All the user's columns and rows, in order and in the user's units."""
    values: Mapping[str, Floats]
    """In SI, by the quantities' names. An optional quantity may be absent, or NaN in some rows."""


def read_points(source: Source, wanted: Sequence[Quantity], optional: Sequence[Quantity] = ()) -> Points:
    """Columns are found by name, and are in SI unless their header gives a unit."""
    table = read_table(source, "points", verbatim=True)
    if len({len(column.numbers) for column in table.columns}) > 1:
        raise DataError(f"{table.label}: the arrays differ in length. Give each one value for every point.")
    chosen = _choose(table, wanted, optional)
    values = {q.name: _read(table, column, q, q in wanted) for q, column in chosen.items()}
    names = {column: quantity.name for quantity, column in chosen.items()}
    frame = pd.DataFrame({i: _cells(table, c, c in names) for i, c in enumerate(table.columns)})
    frame.columns = pd.Index([column.title or names.get(column, "") for column in table.columns])
    return Points(frame, values)


def _choose(table: Table, wanted: Sequence[Quantity], optional: Sequence[Quantity]) -> dict[Quantity, Column]:
    if len(wanted) == 1 and len(table.columns) == 1 and not table.columns[0].title:
        return {wanted[0]: table.columns[0]}
    quantities = (*wanted, *optional)
    names = [quantity.name for quantity in quantities]
    chosen = {}
    for quantity in quantities:
        found = columns_named(quantity, table.columns, names)
        if quantity.unit == "s" and quantity.name in ("t", "time"):
            timed = [c for c in table.columns if c.header.names_time and c.header.name not in names]
            # Beside another time, or names in small letters, T is a temperature.
            if len(timed) > 1 or any(
                c.header.name in names and c.header.name.islower() for c in table.columns
            ):
                found, timed = ([c for c in some if c.header.name != "T"] for some in (found, timed))
            found = found or timed
        if len(found) > 1:
            raise DataError(
                f"{table.label}: both {found[0]} and {found[1]} could be {quantity.name}. Rename one of them."
            )
        if found:
            chosen[quantity] = found[0]
    if missing := [f"{q.name} ({q.unit})" for q in wanted if q not in chosen]:
        raise DataError(
            f"{table.label}: there is no column for {', '.join(missing)}. {table.listing()} "
            f"Name the columns in a first line, such as: {','.join(quantity.name for quantity in wanted)}"
        )
    return chosen


def _read(table: Table, column: Column, quantity: Quantity, required: bool) -> Floats:
    header = column.header
    if column.is_clock and column.original.dtype.kind == "M":
        raise DataError(
            f"{table.label}: {column} holds dates. Give {quantity.name} in seconds, as in the fit."
        )
    scale = None if header.whole == quantity.name or column.is_clock else header_scale(column, quantity.unit)
    if scale is None and header.unit and not header.tentative and not column.is_clock:
        raise DataError(
            f"{table.label}: the unit {excerpt(header.unit)} of {column} cannot be converted to "
            f"{quantity.unit}. Call the column '{quantity.name} ({quantity.unit})', or use a like unit."
        )
    numbers, words = read_numbers(table, column)
    bad = ~np.isfinite(numbers) if required else np.isinf(numbers)
    bad[column.text_rows[words]] = True
    if bad.any():
        row = int(bad.argmax())
        texts = column.texts[column.text_rows == row]
        held = excerpt(texts[0]) if len(texts) else "empty" if np.isnan(numbers[row]) else str(numbers[row])
        raise DataError(
            f"{table.place(row)}: {quantity.name} in {column} is {held}. "
            "Give a finite number, or remove the row."
        )
    return np.array((scale or Scale(quantity.unit)).to_si(numbers))


def _cells(table: Table, column: Column, used: bool) -> Any:
    """A file's column as numbers where nothing is lost by that, and otherwise as its own text."""
    if table.lines is None:
        return column.original
    for row, text in zip(column.text_rows, column.texts, strict=True):
        if "\ufffd" in text:
            raise DataError(
                f"{table.place(row)}: {excerpt(text)} is not UTF-8. Save the file as CSV (UTF-8)."
            )
    if not used and (
        len(column.texts) or any(map(_IDENTIFIER.fullmatch, pd.Series(column.original).dropna()))
    ):
        return column.original
    numbers = read_numbers(table, column)[0]
    whole = all(isinstance(cell, str) and _INTEGER.fullmatch(cell) for cell in column.original)
    return numbers.astype(np.int64) if whole else numbers
