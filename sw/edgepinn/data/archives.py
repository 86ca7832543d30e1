"""Workbooks, and NumPy's and MATLAB's files, to a `Table`. Nothing is ever unpickled."""

import csv
import datetime
import faulthandler
import os
import signal
import struct
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from edgepinn.data.delimited import read_text
from edgepinn.data.frames import from_array, from_mapping
from edgepinn.data.table import Table, check_size, excerpt
from edgepinn.errors import DataError

_MATLAB = ("a MATLAB file", "Save it with save(name, '-v7'), and tables with writetable")
_MAT_HEADER = 128
_MAT_COMPRESSED = 15


@contextmanager
def reading(label: str, kind: str, remedy: str) -> Iterator[None]:
    # These readers raise a dozen unrelated types of exception on a damaged file.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except DataError:
        raise
    except Exception as error:
        raise DataError(f"{label}: cannot read it as {kind}: {excerpt(str(error))}. {remedy}.") from None


def rehearse(load: Callable[[], object], seconds: float) -> None:
    """On a damaged header the C code of SciPy and NetCDF can crash or spin, so a child process goes first."""
    if not (child := os.fork()):
        try:
            faulthandler.disable()
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            load()
        finally:
            os._exit(0)
    if os.waitpid(child, 0)[1]:
        raise ValueError("it is damaged")


def _check_zip(path: Path, label: str) -> None:
    with zipfile.ZipFile(path) as archive:
        check_size(label, size=sum(member.file_size for member in archive.infolist()))


def read_workbook(path: Path, label: str, verbatim: bool) -> Table:
    """The first visible sheet with two rows of numbers, or else the first, read as a text file would be."""
    import openpyxl  # Slow to import, and most logs are text.

    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as text:
        with reading(label, "an Excel workbook", "Save it again as .xlsx without a password, or as CSV"):
            _check_zip(path, label)
            with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
                sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
                for sheet in sheets:
                    sheet.reset_dimensions()  # Some writers state a wrong size.
                chosen = next(filter(_has_numbers, sheets), sheets[0])
                writer, cells = csv.writer(text, delimiter="\t", lineterminator="\n"), 0
                for number, row in enumerate(chosen.iter_rows(values_only=True), 1):
                    cells += len(row)
                    check_size(label, rows=number, cells=cells)
                    writer.writerow(map(_cell_text, row))
        text.seek(0)
        table = read_text(text, label, verbatim, "\t")
    if len(sheets) == 1:
        return table
    note = f"{label}: read only the sheet {excerpt(chosen.title)}, of {len(sheets)}."
    return replace(table, notes=(note, *table.notes))


def _has_numbers(sheet: Any) -> bool:
    rows = sheet.iter_rows(max_row=1000, values_only=True)
    return sum(any(isinstance(cell, int | float) for cell in row) for row in rows) > 1


def _cell_text(cell: Any) -> str:
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return "" if cell is None else " ".join(str(cell).splitlines())


def read_npy(path: Path, label: str) -> Table:
    with reading(label, "a NumPy array", "Save plain numbers with numpy.save; objects are never unpickled"):
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        check_size(label, cells=array.size)
        return from_array(np.array(array), label)


def read_npz(path: Path, label: str) -> Table:
    with reading(label, "NumPy arrays", "Save plain numbers with numpy.savez; objects are never unpickled"):
        _check_zip(path, label)
        with np.load(path, allow_pickle=False) as archive:
            return _from_variables(archive, label)


def read_mat(path: Path, label: str) -> Table:
    variables = load_mat(path, label)
    with reading(label, *_MATLAB):
        return _from_variables(variables, label)


def load_mat(path: Path, label: str) -> dict[str, Any]:
    from scipy.io import loadmat  # Slow to import, and most logs are text.

    with reading(label, *_MATLAB):
        check_size(label, size=_unpacked_mat_size(path))
        rehearse(load := partial(loadmat, path, simplify_cells=True, appendmat=False), seconds=600)
        variables = load()
        return {name: value for name, value in variables.items() if not name.startswith("__")}


def _unpacked_mat_size(path: Path) -> int:
    """The sum of the sizes in the variables' tags (MAT-File Format, level 5)."""
    total = 0
    with path.open("rb") as stream:
        order = {b"IM": "<II", b"MI": ">II"}.get(stream.read(_MAT_HEADER)[-2:])
        while order and len(tag := stream.read(8)) == 8:
            kind, size = struct.unpack(order, tag)
            end = stream.tell() + size
            if kind == _MAT_COMPRESSED:
                total += struct.unpack(order, zlib.decompressobj().decompress(stream.read(1024), 8))[1]
            stream.seek(end)
    return total


def flatten(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        if isinstance(value, np.ndarray) and value.dtype.names:
            value = {field: value[field] for field in value.dtype.names}
        if isinstance(value, Mapping):
            yield from flatten(value, prefix if len(variables) == 1 else f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _from_variables(variables: Mapping[str, Any], label: str) -> Table:
    """Each vector is a column. A matrix `y` gives `y1`, `y2`, ..., with time along its longer side."""
    columns: dict[str, np.ndarray] = {}
    others = []
    found = [(name, v.squeeze() if isinstance(v, np.ndarray) else None) for name, v in flatten(variables)]
    for name, array in found:
        if array is None or array.dtype.kind not in "fiubmMU" or array.ndim not in (1, 2):
            others.append(excerpt(name))
        elif array.ndim == 1:
            columns[name] = array
        else:
            check_size(label, rows=max(array.shape), columns=min(array.shape))
            vectors = array if array.shape[0] < array.shape[1] else array.T
            columns |= {f"{name}{i + 1}": vector for i, vector in enumerate(vectors)}
    if not columns:
        raise DataError(f"{label}: it holds no vector or matrix of real numbers. Save one vector a quantity.")
    notes = (f"{label}: left out {', '.join(others[:20])} (not vectors of real numbers).",) if others else ()
    return replace(from_mapping(columns, label), notes=notes)
