"""The plain CSV files of `infer --backend board`. The board has neither pandas nor Pint, so nothing is converted."""

import csv
import math
import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.errors import DataError
from edgepinn.runtime import Deployment
from edgepinn.writing import table_stream

_TITLE = re.compile(r"\s*(\w+)\s*(?:\((.*)\))?\s*")
_STEP = re.compile(r"\s*(\d*\.?\d+(?:e-?\d+)?)\s*(?:(m)?s)?\s*")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")
_REMEDY = "on a board the file holds a line of names, then numbers in SI, between commas, semicolons or tabs"

_Lines = list[tuple[int, list[str]]]
"""Each line's number and its cells."""


@dataclass(frozen=True)
class Rows:
    titles: list[str]
    """The file's, and then those of the results."""
    cells: list[list[str]]
    """As written, so that no digit is lost."""
    inputs: Floats
    """The network's, in its order."""


def read_rows(path: Path, deployment: Deployment, dt: str | None) -> Rows:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            first = file.readline()
            separator = next((mark for mark in ";\t" if mark in first), ",")
            reader = csv.reader(chain([first], file), delimiter=separator)
            titles = next(reader, [])
            units = _units(path, titles)
            lines = [(reader.line_num, row) for row in reader if "".join(row).strip()]
    except (OSError, UnicodeError, csv.Error) as error:
        raise DataError(f"{path}: cannot read it ({error}); {_REMEDY}") from None
    if separator != ",":
        lines = _with_points(path, lines)
    numbers = [_numbers(f"{path}:{line}", row, len(titles)) for line, row in lines]
    columns = dict(zip(units, np.array(numbers, np.float64).reshape(-1, len(titles)).T, strict=True))
    if dt is not None:
        if not deployment.is_predictor or not (step := _STEP.fullmatch(dt)):
            raise DataError(f"--dt {dt}: only a predictor takes a step, and on a board as 0.05 or 50ms")
        columns["dt"], units["dt"] = np.full(len(numbers), float(step[1]) / (1000 if step[2] else 1)), None
    for port in deployment.inputs:
        if port.name not in columns or units[port.name] not in (None, port.unit):
            raise DataError(
                f"{path}: there is no column '{port.name}' or '{port.name} ({port.unit})'; {_REMEDY}"
            )
    results = [*(port.name for port in deployment.outputs), "out_of_range"]
    given = [f"{title}_given" if title in results else title for title in titles]
    _units(path, given + results)
    inputs = np.column_stack([columns[port.name] for port in deployment.inputs])
    return Rows(given + results, [[cell.strip() for cell in row] for _, row in lines], inputs)


def write_rows(path: Path, rows: Rows, outputs: Floats, out_of_range: Mask) -> None:
    results = zip(rows.cells, outputs.tolist(), out_of_range.tolist(), strict=True)
    with table_stream(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(rows.titles)
        writer.writerows([*given, *answers, int(flag)] for given, answers, flag in results)


def _units(path: Path, titles: list[str]) -> dict[str, str | None]:
    """By each column's name. No title that passes can be taken for a formula."""
    units: dict[str, str | None] = {}
    for title in titles or [""]:
        if not (match := _TITLE.fullmatch(title)) or match[1] in units:
            raise DataError(f"{path}:1: {title[:40]!r} is no name for a column, or is used twice; {_REMEDY}")
        units[match[1]] = match[2]
    return units


def _with_points(path: Path, lines: _Lines) -> _Lines:
    """Commas become decimal points, if one of them cannot be a mark between thousands."""
    marked = [(line, cell.strip()) for line, row in lines for cell in row if "," in cell or "." in cell]
    commas = [(line, cell) for line, cell in marked if "," in cell]
    if commas and (len(commas) < len(marked) or all(_GROUPED.fullmatch(cell) for _, cell in commas)):
        line, cell = commas[0]
        raise DataError(
            f"{path}:{line}: the comma of {cell[:40]!r} may mark decimals or thousands; "
            "save the file with decimal points, and no marks between thousands"
        )
    return [(line, [cell.replace(",", ".") for cell in row]) for line, row in lines]


def _numbers(place: str, cells: list[str], count: int) -> list[float]:
    try:
        numbers = [float(cell) for cell in cells]
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise DataError(f"{place}: {','.join(cells)[:60]!r} is not {count} finite numbers; {_REMEDY}")
    return numbers
