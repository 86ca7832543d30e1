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


def write_field(
    path: Path, grid: Grid, blocks: Iterator[tuple[Floats, Floats, Floats]], about: Mapping[str, str]
) -> tuple[Floats, float]:
    """Returns all the times, and the RMS uncertainty.

    Each block is times, and then temperatures and their uncertainties as (cells, times).
    """
    with (
        replacing(path, KIND) as draft,
        netCDF4.Dataset(draft.resolve(), "w", format="NETCDF3_64BIT_OFFSET") as file,
    ):
        file.setncatts(
            {"title": KIND.name, "format_version": np.int32(VERSION), "Conventions": "CF-1.8", **about}
        )
        x, y = grid.centres
        for name, unit, centres in (("t", "s", None), ("y", "m", y), ("x", "m", x)):
            file.createDimension(name, None if centres is None else len(centres))
            file.createVariable(name, "f8", (name,)).units = unit
        for name, title in (("T", "temperature"), ("uncertainty", "standard uncertainty of the temperature")):
            variable = file.createVariable(name, "f4", ("t", "y", "x"), fill_value=np.nan)
            variable.setncatts({"units": "K", "long_name": title})
        file["T"].ancillary_variables = "uncertainty"
        file["x"][:], file["y"][:] = x, y
        squares, count = 0.0, 0
        for times, kelvin, errors in blocks:
            rows = slice(len(file["t"]), len(file["t"]) + len(times))
            file["t"][rows] = times
            file["T"][rows], file["uncertainty"][rows] = (
                each.T.reshape(-1, len(y), len(x)) for each in (kelvin, errors)
            )
            squares, count = squares + float(np.nansum(errors**2)), count + np.isfinite(errors).sum()
        return np.asarray(file["t"][:]), float(np.sqrt(squares / count))
