from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgepinn.api.boards import infer_file_on_board
from edgepinn.board.rows import read_rows
from edgepinn.errors import DataError
from tests.compilation.networks import stored

PENDULUM = stored("pendulum")


@pytest.mark.parametrize("dt", ["0.05", "50ms", "5e-2 s"])
def test_columns_are_found_by_name_and_kept(compiled_run, tmp_path, dt):
    inputs, out = tmp_path / "in.csv", tmp_path / "out.csv"
    inputs.write_bytes(b"\xef\xbb\xbfphi_dot,phi_next, phi (rad)\r\n0.5,7,0.25\r\n \r\n1e3,8,-0.1\r\n")
    assert infer_file_on_board("sim", compiled_run, inputs, out, dt).tolist() == [False, True]
    assert out.read_text().startswith("phi_dot,phi_next_given,phi (rad),phi_next,phi_dot_next,out_of_range\n")
    due = PENDULUM.run(np.array([[0.25, 0.5, 0.05], [-0.1, 1e3, 0.05]]))
    np.testing.assert_array_equal(np.loadtxt(out, delimiter=",", skiprows=1)[:, 3:], np.column_stack(due))


@pytest.mark.parametrize("row", ["1.25;-0.5;5e-2", "1,250;-0,5;5e-2", "1.25\t-.5\t0.05", "1,25\t-0,5\t0,05"])
def test_semicolons_tabs_and_decimal_commas_are_read(tmp_path, row):
    (tmp_path / "in.csv").write_text((";" if ";" in row else "\t").join(["phi", "phi_dot", "dt\n"]) + row)
    rows = read_rows(tmp_path / "in.csv", PENDULUM, None)
    assert rows.inputs.tolist() == [list(map(float, rows.cells[0]))] == [[1.25, -0.5, 0.05]]


@pytest.mark.parametrize(
    ("text", "dt", "message"),
    [
        ("phi (deg),phi_dot,dt\n1,2,3", None, r"no column 'phi' or 'phi \(rad\)'"),
        ("phi,phi_dot\n1,2", None, "no column 'dt'"),
        ("phi,phi_dot\n1,2", "5m", "as 0.05 or 50ms"),
        ("phi,phi_dot,dt\n1,2,3\n1,nan,3", None, "in.csv:3: phi_dot is 'nan'"),
        ("phi,phi_dot,dt\n1,5,2,3", None, "in.csv:2"),
        ("phi;phi_dot;dt\n1,250;2;3", None, "in.csv:2: the comma of '1,250' may mark decimals or thousands"),
        ("phi;phi_dot;dt\n0,5;1.250;3", None, "decimals or thousands"),
        ("phi,phi,phi_dot,dt\n", None, "used twice"),
        ("Swing\n\nphi,phi_dot,dt\n1,2", None, "in.csv:4: dt is ''"),
        ('phi,phi_dot,dt,note\n1,2,3,"open\n4,5,6,', None, "cannot read it"),
        ("", None, "no column 'phi'"),
    ],
)
def test_what_would_need_a_guess_is_refused(tmp_path, text, dt, message):
    (tmp_path / "in.csv").write_text(text)
    with pytest.raises(DataError, match=message):
        read_rows(tmp_path / "in.csv", PENDULUM, dt)


def test_a_spreadsheets_titles_and_notes_are_read_and_formulas_stay_text(compiled_run, tmp_path):
    inputs, out = tmp_path / "in.csv", tmp_path / "out.csv"
    inputs.write_text('sep=;\nSwings\n;;\nPHI [rad];Phi_dot;dt;=A1;\n-0,5;0;0,05;"@a; b";\n0;0;0,05\n;;;;\n')
    infer_file_on_board("sim", compiled_run, inputs, out)
    assert [line.split(",")[:4] for line in out.read_text().splitlines()] == [
        ["PHI [rad]", "Phi_dot", "dt", "'=A1"],
        ["-0.5", "0", "0.05", "'@a; b"],
        ["0", "0", "0.05", ""],
    ]
    with pytest.raises(DataError, match="would replace its own input"):
        infer_file_on_board("sim", compiled_run, inputs, inputs)


def test_an_endless_file_is_refused():
    with pytest.raises(DataError, match="at most 16,777,216 characters"):
        read_rows(Path("/dev/zero"), PENDULUM, None)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 3), max_size=5))
def test_every_digit_is_read(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "digits.csv"
    path.write_text("\n".join(["phi,phi_dot,dt", *(",".join(map(repr, row)) for row in rows)]))
    assert read_rows(path, PENDULUM, None).inputs.tolist() == [list(row) for row in rows]


def test_the_runs_own_files_are_not_overwritten(compiled_run, tmp_path):
    (tmp_path / "in.csv").write_text("phi,phi_dot,dt\n0,0,0.01")
    with pytest.raises(DataError, match="Give --out another name"):
        infer_file_on_board("sim", compiled_run, tmp_path / "in.csv", compiled_run / "deployment.json")
