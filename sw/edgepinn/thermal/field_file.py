"""The fused field as NetCDF, by the CF conventions."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import netCDF4
import numpy as np

from edgepinn.arrays import Floats
from edgepinn.thermal.imaging import Grid
from edgepinn.writing import Kind, replacing

KIND = Kind("edgepinn fused field", rb"CDF.*title.{,16}edgepinn fused field")
VERSION = 1
_TITLES = {"T": "temperature", "uncertainty": "standard uncertainty of the temperature"}
_RECORD_COUNT = 4  # its offset in a classic file


def write_field(
    path: Path, grid: Grid, blocks: Iterator[tuple[Floats, Floats, Floats]], about: Mapping[str, str]
) -> tuple[Floats, float]:
    """Returns all the times, and the RMS uncertainty.

    Each block is times, and then temperatures and their uncertainties as (cells, times).
    """
    x, y = grid.centres
    record = np.dtype([("t", ">f8"), *((name, ">f4", (len(y) * len(x),)) for name in _TITLES)])
    all_times, squares, count = [], 0.0, 0
    with replacing(path, KIND) as draft, draft.open("wb") as file:
        file.write(_header(x, y, about))
        for times, kelvin, errors in blocks:
            file.write(np.rec.fromarrays([times, kelvin.T, errors.T], record).tobytes())
            all_times.append(times)
            squares, count = squares + float(np.nansum(errors**2)), count + np.isfinite(errors).sum()
        file.seek(_RECORD_COUNT)
        file.write(sum(map(len, all_times)).to_bytes(4, "big"))
        return np.concatenate(all_times), float(np.sqrt(squares / count))


def _header(x: Floats, y: Floats, about: Mapping[str, str]) -> bytes:
    """A file with no times yet. They are appended by hand, since the library crashes on a full disk."""
    file = netCDF4.Dataset("field", "w", format="NETCDF3_64BIT_OFFSET", memory=0)
    file.setncatts({"title": KIND.name, "format_version": np.int32(VERSION), "Conventions": "CF-1.8"})
    file.setncatts({key: text.encode(errors="backslashreplace") for key, text in about.items()})
    for name, unit, centres in (("t", "s", None), ("y", "m", y), ("x", "m", x)):
        file.createDimension(name, None if centres is None else len(centres))
        file.createVariable(name, "f8", (name,)).units = unit
    for name, title in _TITLES.items():
        variable = file.createVariable(name, "f4", ("t", "y", "x"), fill_value=np.nan)
        variable.setncatts({"units": "K", "long_name": title})
    file["T"].ancillary_variables = "uncertainty"
    file["x"][:], file["y"][:] = x, y
    # Past 4 kB the library pads the file, but the records begin where the coordinates end.
    head, coordinates, _ = bytes(file.close()).partition(np.r_[y, x].astype(">f8").tobytes())
    return head + coordinates
