"""NetCDF, classic or 4, with the units, fill values and packing of the CF conventions."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from edgepinn.data.archives import reading, rehearse
from edgepinn.data.fields.stored import Array, Container, check_whole, sliced
from edgepinn.errors import DataError

_NETCDF = ("NetCDF", "Check that it was saved whole")


@contextmanager
def open_netcdf(path: Path, label: str) -> Iterator[Container]:
    with reading(label, *_NETCDF):
        import netCDF4  # Slow to import, and most videos are not NetCDF.

        # An absolute path, since the library would take some names for addresses.
        rehearse(load := partial(netCDF4.Dataset, path.resolve()), seconds=5)
        dataset = load()
    with dataset:
        with reading(label, *_NETCDF):
            variables = {name: v for name, v in dataset.variables.items() if np.dtype(v.dtype).kind in "fiu"}
            attributes = {name: dataset.getncattr(name) for name in dataset.ncattrs()}
            attributes = {name: value for name, value in attributes.items() if np.ndim(value) == 0}
            for name, variable in variables.items():
                if not variable.shape:
                    attributes[name] = f"{variable[...].item()} {_unit(variable)}".strip()
            arrays = {name: _array(label, v) for name, v in variables.items() if v.shape}
        # The library reads what a classic file lacks as zeros.
        needed = sum(math.prod(v.shape) * v.dtype.itemsize for v in variables.values())
        if dataset.data_model.startswith("NETCDF3") and path.stat().st_size < needed:
            raise DataError(f"{label}: it ends before its last value. Check that it was saved whole.")
        yield Container(label, arrays, attributes)


def _array(label: str, variable: Any) -> Array:
    def load() -> np.ndarray:
        check_whole(label, variable.shape)
        with reading(label, *_NETCDF):
            return variable[...]

    def slices(axis: int, indices: range, length: int) -> Iterator[np.ndarray]:
        blocks = sliced(variable)(axis, indices, length)
        for _ in range(0, len(indices), length):
            with reading(label, *_NETCDF):
                block = next(blocks)
            yield block

    return Array(variable.shape, load, slices, _unit(variable), variable.dimensions)


def _unit(variable: Any) -> str:
    """Of "seconds since 2024-03-14", the seconds."""
    return str(getattr(variable, "units", "")).partition(" since ")[0].strip()
