import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edgepinn.data import read_points, write_table
from edgepinn.errors import DataError
from edgepinn.model.definition import Quantity

TIME, PHI, RATE, DT = map(Quantity, ("t", "phi", "phi_dot", "dt"), ("s", "rad", "rad/s", "s"))


def test_rows_and_columns_come_back_as_given(save, tmp_path):
    text = 'id,phi (deg),phi_dot,note,note\n007,90,,NA,1\n008,-45,0.5,"a, b",2\n008,-45,0.5,,3\n'
    points = read_points(save(text), [PHI], [RATE, DT])
    assert points.values["phi"] == pytest.approx([math.pi / 2, -math.pi / 4, -math.pi / 4])
    assert points.values["phi_dot"] == pytest.approx([math.nan, 0.5, 0.5], nan_ok=True)
    assert "dt" not in points.values
    write_table(points.table, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == text


@pytest.mark.parametrize("text", ["2\n0.5\n", "t\n2\n\n0.5", "Time (ms);x\n2000;a\n500,0;b\n"])
def test_times_in_any_order(save, text):
    assert read_points(save(text), [TIME]).values["t"].tolist() == [2, 0.5]


def test_python_sources():
    assert read_points([2, 0.5], [TIME]).table.to_dict("list") == {"t": [2, 0.5]}
    frame = pd.DataFrame({"label": ["a", "b"], "t": [2, 1]}, index=[7, 3])
    assert read_points(frame, [TIME]).table.to_dict("list") == frame.to_dict("list")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("phi,dt\n1,1\n\n,1\n", r"log.csv:4: phi .* is empty"),
        ("phi,dt\n1,1\n2,inf\n", r"log.csv:3: dt .* is inf"),
        ("phi,dt\n1,1\nabc,def\n2,1\n", r"log.csv:3: phi .* is 'abc'"),
        ("phi,dt,phi_dot\n1,1,1\n1,1,fast\n1,1,1\n", r"log.csv:3: phi_dot .* is 'fast'"),
        ("phi (m),dt\n1,1\n", "cannot be converted to rad"),
        ("phi,phi,dt\n1,1,1\n", "both column 1"),
        ("1,1\n", r"no column for phi \(rad\), dt \(s\)"),
        (b"phi,dt,who\n1,1,M\xfcller\n", "log.csv:2: .* not UTF-8"),
    ],
)
def test_refusals(save, text, message):
    with pytest.raises(DataError, match=message):
        read_points(save(text), [PHI, DT], [RATE])


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8))
def test_float64_round_trips(tmp_path, values):
    write_table(pd.DataFrame({"t": values}), tmp_path / "out.csv")
    assert np.array_equal(read_points(tmp_path / "out.csv", [TIME]).values["t"], values)


def test_formulas_stay_text(tmp_path):
    frame = pd.DataFrame({"=A1": ["=1+1", "@x", "-2+3", "-1.5"], "x": -1.0})
    write_table(frame, tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().split()
    assert lines == ["'=A1,x", "'=1+1,-1.0", "'@x,-1.0", "'-2+3,-1.0", "-1.5,-1.0"]
    assert frame.iloc[0, 0] == "=1+1"


def test_an_interrupted_write_leaves_the_earlier_file(save, tmp_path, monkeypatch):
    def interrupt(self):  # The header has been written by now.
        raise KeyboardInterrupt

    path = save("earlier")
    monkeypatch.setattr(pd.DataFrame, "items", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_table(pd.DataFrame({"t": [1.0]}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_recording_is_not_written_over(tmp_path):
    (recording := tmp_path / "swing.mcap").write_bytes(b"\x89MCAP")
    with pytest.raises(DataError, match=r"is no \.csv file"):
        write_table(pd.DataFrame({"t": [1.0]}), recording)
    assert recording.read_bytes() == b"\x89MCAP"


def test_a_folder_is_not_written_over(tmp_path):
    with pytest.raises(DataError, match="cannot write it"):
        write_table(pd.DataFrame({"t": [1.0]}), tmp_path)
