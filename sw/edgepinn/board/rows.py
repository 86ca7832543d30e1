"""The plain CSV files of `infer --backend board`. The board has neither pandas nor Pint, so nothing is converted."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.errors import DataError
from edgepinn.runtime import Deployment, InputPort
from edgepinn.writing import as_text, table_stream

MOST_CHARACTERS = 2**24
"""Rows take some twenty times their text's size, and the board has 512 MB."""
_TITLE = re.compile(r"([^(\[]*)(?:[(\[](.*)[)\]])?")
_STEP = re.compile(r"\s*(\d*\.?\d+(?:e-?\d+)?)\s*(?:(m)?s)?\s*")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")
_REMEDY = "on a board the file holds a line of names, then numbers in SI, between commas, semicolons or tabs"

_Line = tuple[int, list[str]]
"""A line's number and its cells."""


@dataclass(frozen=True)
class Rows:
    titles: list[str]
    """The file's, and then those of the results."""
    cells: list[list[str]]
    """As written, so that no digit is lost."""
    inputs: Floats
    """The network's, in its order."""


def read_rows(path: Path, deployment: Deployment, dt: str | None) -> Rows:
    """Only the columns that the network reads must hold numbers."""
    step = None if dt is None else _step(dt, deployment)
    ports = deployment.inputs if step is None else [port for port in deployment.inputs if port.name != "dt"]
    separator, titles, lines = _table(path, ports[0])
    places = {port.name: _place(path, titles, port) for port in ports}
    for line, row in lines:
        if len(row) > len(titles):
            raise DataError(f"{path}:{line}: this row has more cells than there are names; {_REMEDY}")
        row.extend([""] * (len(titles) - len(row)))
    if separator != ",":
        _to_points(path, lines, list(places.values()))
    columns = {name: [_number(path, line, name, row[i]) for line, row in lines] for name, i in places.items()}
    columns |= {} if step is None else {"dt": [step] * len(lines)}
    results = [*(port.name for port in deployment.outputs), "out_of_range"]
    given = [f"{title}_given" if title in results else title for title in titles]
    inputs = np.column_stack([columns[port.name] for port in deployment.inputs])
    return Rows(given + results, [row for _, row in lines], inputs)


def write_rows(path: Path, rows: Rows, outputs: Floats, out_of_range: Mask) -> None:
    results = zip(rows.cells, outputs.tolist(), out_of_range.tolist(), strict=True)
    with table_stream(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(as_text, rows.titles))
        writer.writerows([*map(as_text, given), *answers, int(flag)] for given, answers, flag in results)


def _step(dt: str, deployment: Deployment) -> float:
    if not deployment.is_predictor or not (step := _STEP.fullmatch(dt)):
        raise DataError(f"--dt {dt}: only a predictor takes a step, and on a board as 0.05 or 50ms")
    return float(step[1]) / (1000 if step[2] else 1)


def _table(path: Path, port: InputPort) -> tuple[str, list[str], list[_Line]]:
    """The separator, the titles and the rows. The titles are the first line that names `port`."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MOST_CHARACTERS + 1)
        if len(text) > MOST_CHARACTERS:
            raise DataError(f"{path}: a board reads at most {MOST_CHARACTERS:,} characters; split the file")
        stream = io.StringIO(text)
        for first, line in enumerate(stream, 1):
            separator = next((mark for mark in ";\t" if mark in line), ",")
            titles = _trimmed(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
            if any(_split(title)[0].casefold() == port.name.casefold() for title in titles):
                return separator, titles, list(_lines(stream, separator, first))
    except (OSError, UnicodeError, csv.Error) as error:
        raise DataError(f"{path}: cannot read it ({error}); {_REMEDY}") from None
    raise _missing(path, port)


def _lines(stream: io.StringIO, separator: str, above: int) -> Iterator[_Line]:
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    return ((above + reader.line_num, row) for row in map(_trimmed, reader) if row)


def _trimmed(row: list[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _split(title: str) -> tuple[str, str | None]:
    """Its name and its unit."""
    match = _TITLE.fullmatch(title)
    return (match[1].strip(), match[2]) if match else (title, None)


def _place(path: Path, titles: list[str], port: InputPort) -> int:
    """Letter case is ignored, except in a name of one letter: T is not t."""
    names = [_split(title)[0] for title in titles]
    if port.name not in names and len(port.name) > 1:
        names = [port.name if name.casefold() == port.name.casefold() else name for name in names]
    if names.count(port.name) > 1:
        raise DataError(f"{path}: the name {port.name} is used twice; rename one of the columns")
    if port.name not in names or _split(titles[names.index(port.name)])[1] not in (None, port.unit):
        raise _missing(path, port)
    return names.index(port.name)


def _missing(path: Path, port: InputPort) -> DataError:
    return DataError(f"{path}: there is no column '{port.name}' or '{port.name} ({port.unit})'; {_REMEDY}")


def _to_points(path: Path, lines: list[_Line], places: list[int]) -> None:
    """Commas become decimal points, if one of them cannot be a mark between thousands."""
    marked = [(line, row[i]) for line, row in lines for i in places if "," in row[i] or "." in row[i]]
    commas = [(line, cell) for line, cell in marked if "," in cell]
    if commas and (len(commas) < len(marked) or all(_GROUPED.fullmatch(cell) for _, cell in commas)):
        line, cell = commas[0]
        raise DataError(
            f"{path}:{line}: the comma of {cell[:40]!r} may mark decimals or thousands; "
            "save the file with decimal points, and no marks between thousands"
        )
    for _, row in lines:
        for i in places:
            row[i] = row[i].replace(",", ".")


def _number(path: Path, line: int, name: str, cell: str) -> float:
    try:
        if math.isfinite(number := float(cell)):
            return number
    except ValueError:
        pass
    raise DataError(f"{path}:{line}: {name} is {cell[:40]!r}, which is no finite number; {_REMEDY}")
