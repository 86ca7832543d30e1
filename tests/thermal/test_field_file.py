import resource
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.io import netcdf_file

from edgepinn.errors import DataError
from edgepinn.thermal.field_file import write_field

GRID = SimpleNamespace(centres=(np.arange(30.0), np.arange(20.0)))
KELVIN = np.arange(5 * 20 * 30.0).reshape(5, 20, 30)


def write(path, notes=""):
    cells = KELVIN.reshape(5, -1).T
    blocks = ((np.arange(5.0)[part], cells[:, part], -cells[:, part]) for part in (slice(2), slice(2, 5)))
    write_field(path, GRID, blocks, {"warnings": f"{path.name} is odd", "notes": notes})


@pytest.mark.parametrize("length", [0, 4000, 9001])
def test_another_reader_gets_every_value_whatever_the_name_and_the_notes(tmp_path, length):
    write(path := tmp_path / "caf\udce9.nc", "n" * length)
    with netcdf_file(path, mmap=False) as file:
        assert file.warnings == rb"caf\udce9.nc is odd"
        for name, due in {"t": np.arange(5), "T": KELVIN, "uncertainty": -KELVIN}.items():
            np.testing.assert_array_equal(file.variables[name][:], due)


@pytest.mark.parametrize("room", [0, 300, 20_000])
def test_a_full_disk_is_an_error_and_keeps_the_earlier_field(tmp_path, room):
    write(path := tmp_path / "field.nc")
    earlier, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(DataError, match="cannot write it"):
            write(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [earlier]
