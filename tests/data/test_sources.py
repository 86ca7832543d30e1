import datetime
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat

from edgepinn.data import table
from edgepinn.errors import DataError

T, PHI = [0.0, 0.5, 1.0], [0.1, -1 / 3, 1.25]
MOMENTS = pd.Timestamp("2024-03-14 23:59:59.5") + pd.to_timedelta(T, "s")


@pytest.mark.parametrize(
    ("source", "columns"),
    [
        ({"t": T, "phi": np.array(PHI)[:, None]}, ()),
        (np.column_stack([T, PHI]), ("t=1", "phi=2")),
        (np.rec.fromarrays([T, PHI], names="t,phi"), ()),
        (pd.DataFrame({"note": list("abc"), "phi": PHI, "time": T}), ()),
        (pd.DataFrame({"phi": PHI}, index=MOMENTS.tz_localize("UTC")), ()),
        (pd.DataFrame({"phi": PHI}, index=pd.to_timedelta(T, "s")), ()),
        (pd.DataFrame({"phi": PHI}, index=pd.Index([0, 500, 1000], name="time_ms")), ()),
        (pd.Series(PHI, index=T, name="phi"), ()),
        ({"t": [0, 0.2, 0.5, 1], "phi": np.ma.masked_equal([0.1, 9, -1 / 3, 1.25], 9)}, ()),
    ],
)
def test_python_sources(swing, source, columns):
    series = swing(source, *columns)
    assert (series.times.tolist(), series.values.tolist()) == (T, PHI)


def test_binary_files(swing, tmp_path):
    np.savez(tmp_path / "a.npz", t=T, phi=PHI, gain=2.0)
    np.save(tmp_path / "a.npy", np.column_stack([T, PHI]))
    savemat(tmp_path / "a.mat", {"log": {"t": T, "phi": PHI}}, do_compression=True)
    savemat(tmp_path / "b.mat", {"y": [T, PHI]})
    files = {"a.npz": (), "a.npy": ("t=1", "phi=2"), "a.mat": (), "b.mat": ("t=y1", "phi=y2")}
    for name, columns in files.items():
        series = swing(tmp_path / name, *columns)
        assert (series.times.tolist(), series.values.tolist()) == (T, PHI)


def test_workbook_with_a_cover_sheet_and_dates(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Log")
    for row in [["Rig 4", datetime.date(2024, 3, 14)], [], ["Time", "phi"], *zip(MOMENTS, PHI, strict=True)]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    result = read(tmp_path / "a.xlsx")
    assert result.records[0].readings["phi"].times.tolist() == T
    assert result.records[0].readings["phi"].values == pytest.approx(PHI)
    assert "only the sheet 'Log'" in result.notes[0]


def test_objects_are_not_unpickled(read, tmp_path):
    np.savez(tmp_path / "a.npz", t=np.array([{}], dtype=object))
    with pytest.raises(DataError, match="never unpickled"):
        read(tmp_path / "a.npz")


def test_the_unpacked_size_is_limited(read, tmp_path, monkeypatch):
    np.savez_compressed(tmp_path / "a.npz", t=np.zeros(10_000))
    savemat(tmp_path / "a.mat", {"t": np.zeros(10_000)}, do_compression=True)
    monkeypatch.setattr(table, "MAX_BYTES", 20_000)
    for name in ("a.npz", "a.mat"):
        with pytest.raises(DataError, match="20,000 bytes when unpacked"):
            read(tmp_path / name)


@pytest.mark.parametrize("name", ["a.xlsx", "a.npz", "a.npy", "a.mat", "a.xls", "a.pkl"])
def test_damaged_and_foreign_files(read, save, name):
    with pytest.raises(DataError, match=name):
        read(save("not what its name says", name))


def test_bad_sources(read, tmp_path):
    for source, message in [
        (tmp_path / "absent.csv", "no such file"),
        (tmp_path, "is a directory"),
        ({"t": T, "phi": PHI[:2]}, "2 values of phi for 3 times"),
        ({"t": T, "phi": np.ones((3, 2))}, r"shape \(3, 2\)"),
        ({"t": T, "phi": np.full(3, 1j)}, "not a number"),
        (None, "expected a file"),
    ]:
        with pytest.raises(DataError, match=message):
            read(source)


def test_an_endless_pipe_is_refused(read, monkeypatch):
    monkeypatch.setattr(table, "MAX_BYTES", 2**21)
    with subprocess.Popen(["yes", "1,2"], stdout=subprocess.PIPE) as endless:
        with pytest.raises(DataError, match="limit of 2,097,152 bytes"):
            read(Path(f"/dev/fd/{endless.stdout.fileno()}"))
        endless.kill()


def test_a_mat_file_with_a_wrong_type_code_is_refused(read, tmp_path):
    """SciPy looks these codes up in a table, with no check of its bounds."""
    savemat(path := tmp_path / "log.mat", {"t": T, "phi": PHI})
    whole = path.read_bytes()
    doubles = whole.index(np.array(T).tobytes()) - 8
    for place, byte in ((doubles, 255), (doubles + 1, 255), (doubles + 1, 128)):
        path.write_bytes(whole[:place] + bytes([byte]) + whole[place + 1 :])
        with pytest.raises(DataError, match="cannot read it as a MATLAB file"):
            read(path)
