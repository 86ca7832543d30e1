"""Any source to a `Table`."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from numpy.typing import ArrayLike

from edgepinn.data import archives, frames
from edgepinn.data.delimited import read_delimited
from edgepinn.data.recordings import read_swing
from edgepinn.data.table import Table, check_size
from edgepinn.errors import DataError
from edgepinn.sensors.recording import is_recording

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Mapping[str, ArrayLike] | ArrayLike

_UNREAD = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "Save it as .xlsx or CSV"),
    **dict.fromkeys((".gz", ".zip", ".bz2", ".xz", ".7z"), "Unpack it first"),
    **dict.fromkeys((".pkl", ".pickle"), "A pickle can run code, so save the data as CSV or .npz"),
    **dict.fromkeys((".json", ".jsonl", ".parquet", ".h5", ".hdf5"), "Save it as CSV, or pass a DataFrame"),
}


def read_table(source: Any, name: str = "data", verbatim: bool = False) -> Table:
    """`name` labels a source that is not a file."""
    if isinstance(source, str | os.PathLike):
        label = os.fspath(source)
        try:
            return _read_file(Path(label), label, verbatim)
        except OSError as error:
            cause = (error.strerror or str(error)).lower()
            raise DataError(f"{label}: cannot read it: {cause}. Give the path of a readable file.") from None
    if isinstance(source, pd.Series):
        source = source.to_frame()
    if isinstance(source, pd.DataFrame):
        return frames.from_frame(source, name)
    if isinstance(source, Mapping):
        return frames.from_mapping(source, name)
    return frames.from_array(source, name)


def _read_file(path: Path, label: str, verbatim: bool) -> Table:
    if is_recording(path):
        return read_swing(path, label)
    check_size(label, size=path.stat().st_size)
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise DataError(f"{label}: {suffix} files are not read. {_UNREAD[suffix]}.")
    if path.is_fifo():  # Text is read twice, and a pipe cannot be.
        with tempfile.TemporaryDirectory() as folder, path.open("rb") as pipe:
            with (copy := Path(folder, path.name)).open("wb") as stream:
                while block := pipe.read(2**20):
                    check_size(label, size=stream.tell() + len(block))
                    stream.write(block)
            return _read_file(copy, label, verbatim)
    if suffix in (".xlsx", ".xlsm"):
        return archives.read_workbook(path, label, verbatim)
    if suffix == ".npz":
        return archives.read_npz(path, label)
    if suffix == ".npy":
        return archives.read_npy(path, label)
    if suffix == ".mat":
        return archives.read_mat(path, label)
    return read_delimited(path, label, verbatim)
