"""Files of arrays, opened without loading them. Nothing is ever unpickled."""

import math
import os
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from edgepinn.data.archives import flatten, load_mat, reading
from edgepinn.data.fields.folders import open_folder
from edgepinn.data.fields.netcdf import open_netcdf
from edgepinn.data.fields.stored import Array, Container, Packed, in_memory
from edgepinn.data.table import check_size
from edgepinn.errors import DataError

UNNAMED = "frames"
_NUMPY = ("NumPy arrays", "Save plain numbers with numpy.save or numpy.savez; objects are never unpickled")
_MOVIES = (".mp4", ".avi", ".mov", ".mkv", ".seq", ".csq", ".tif", ".tiff", ".png", ".jpg", ".jpeg")


@contextmanager
def open_arrays(source: Any, label: str, shape: tuple[int, int] | None = None) -> Iterator[Container | None]:
    """None for a source that can only be a table. `shape` is the rows and columns of a raw file's frames."""
    if not isinstance(source, str | os.PathLike):
        is_table = isinstance(source, pd.DataFrame | pd.Series)
        yield None if is_table else _held(label, source if isinstance(source, Mapping) else {UNNAMED: source})
        return
    path = Path(source)
    suffix = path.suffix.lower()
    try:
        size = path.stat().st_size
        if path.is_dir():
            yield open_folder(path, label)
        elif suffix in (".raw", ".bin"):
            yield Container(label, {UNNAMED: _raw(path, label, size, shape)})
        elif suffix in (".npy", ".npz"):
            yield open_numpy(path, label)
        elif suffix == ".mat":
            yield replace(_held(label, load_mat(path, label)), frames_last=True)
        elif suffix in (".nc", ".nc4", ".cdf", ".netcdf"):
            with open_netcdf(path, label) as container:
                yield container
        elif suffix in _MOVIES:
            raise DataError(
                f"{label}: {suffix} files are not read. Export the temperatures, not their colours, as .npy, "
                "NetCDF or a folder of text frames."
            )
        else:
            yield None
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise DataError(f"{label}: cannot read it: {cause}. Give the path of a readable file.") from None


def _raw(path: Path, label: str, size: int, shape: tuple[int, int] | None) -> Array:
    if shape is None:
        usual = [f"{c}x{r}" for c, r in ((32, 24), (80, 60), (160, 120)) if size and size % (4 * c * r) == 0]
        raise DataError(
            f"{label}: a raw file does not say how large its frames are. Give columns by rows"
            + (f"; its length suits {' or '.join(usual)}" if usual else "")
            + f", as in:\n  --size {usual[0] if usual else '32x24'}"
        )
    frames, rest = divmod(size, 4 * math.prod(shape))
    if rest or not frames:
        raise DataError(
            f"{label}: its {size:,} bytes are {frames:,} frames of {shape[1]}x{shape[0]} float32 values and "
            f"{rest:,} bytes more. Check --size, and that it has no header. If it was cut short, remove those "
            "last bytes."
        )
    return Packed(label, lambda: path.open("rb"), 0, (frames, *shape), np.dtype("<f4")).array()


def open_numpy(path: Path, label: str) -> Container:
    @contextmanager
    def member(name: str | None) -> Iterator[IO[bytes]]:
        with reading(label, *_NUMPY), path.open("rb") as stream:
            if name is None:
                yield stream
            else:
                with zipfile.ZipFile(stream) as archive, archive.open(name) as packed:
                    yield packed

    names: dict[str, str | None] = {UNNAMED: None}
    if path.suffix.lower() == ".npz":
        with reading(label, *_NUMPY), zipfile.ZipFile(path) as archive:
            names = {name[:-4]: name for name in archive.namelist() if name.endswith(".npy")}
    check_size(label, columns=len(names))
    arrays: dict[str, Array] = {}
    attributes = {}
    for name, file in names.items():
        packed = _header(label, partial(member, file))
        if packed.dtype.kind in "fiubSU" and math.prod(packed.shape) == 1 and packed.dtype.itemsize < 2**16:
            attributes[name] = packed.array().load().item()
        elif packed.dtype.kind in "fiubcmM" and packed.shape:
            arrays |= _parts(name, packed.array(), packed.dtype)
    return Container(label, arrays, attributes)


def _header(label: str, opened: Callable[[], AbstractContextManager[IO[bytes]]]) -> Packed:
    with opened() as stream:
        early = np.lib.format.read_magic(stream) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if early else np.lib.format.read_array_header_2_0
        shape, fortran, dtype = read(stream)
        return Packed(label, opened, stream.tell(), shape, dtype, fortran)


def _held(label: str, variables: Mapping[Any, Any]) -> Container:
    arrays: dict[str, Array] = {}
    attributes = {}
    for name, value in flatten({str(name): value for name, value in variables.items()}):
        if hasattr(value, "magnitude"):
            raise DataError(
                f"{label}: {name} carries a unit. Pass its magnitude, and name it like 'T (degC)'."
            )
        try:
            values = np.asanyarray(value)
        except ValueError:
            raise DataError(f"{label}: the parts of {name} differ in size. Fill the gaps with NaN.") from None
        if values.size == 1 and values.dtype.kind in "fiubSU":
            attributes[name] = values.item()
        elif values.ndim and values.dtype.kind in "fiubcmM":
            arrays |= _parts(name, in_memory(values), values.dtype)
    return Container(label, arrays, attributes)


def _parts(name: str, array: Array, dtype: np.dtype) -> dict[str, Array]:
    if dtype.kind != "c":
        return {name: array}

    def part(take: Callable[[np.ndarray], np.ndarray]) -> Array:
        return Array(array.shape, lambda: take(array.load()))

    return {f"{name}.real": part(np.real), f"{name}.imag": part(np.imag), f"{name}.abs": part(np.abs)}
