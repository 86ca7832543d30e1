"""A table as a CSV file. pandas spends 1.5 us on each float, and orjson a thirtieth of that."""

import os
import re
from pathlib import Path

import numpy as np
import orjson
import pandas as pd

from edgepinn.writing import as_text, table_stream

BLOCK_CELLS = 100_000
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def write_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """With every digit of float64. The file appears whole or not at all."""
    rows = 1 + BLOCK_CELLS // table.shape[1]
    with table_stream(Path(path)) as stream:
        stream.write(",".join(map(_cell, table.columns)) + "\n")
        for start in range(0, len(table), rows):
            columns = (_cells(column) for _, column in table.iloc[start : start + rows].items())
            stream.write("\n".join(map(",".join, zip(*columns, strict=True))) + "\n")


def _cells(column: pd.Series) -> list[str]:
    if column.dtype not in (np.float64, np.float32, np.int64):
        return ["" if absent else _cell(cell) for cell, absent in zip(column, column.isna(), strict=True)]
    numbers = np.ascontiguousarray(column)
    cells = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode().split(",")
    for row in np.flatnonzero(~np.isfinite(numbers)):
        cells[row] = "" if np.isnan(numbers[row]) else str(numbers[row])
    return cells


def _cell(value: object) -> str:
    text = as_text(str(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
