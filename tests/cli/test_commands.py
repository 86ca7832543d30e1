"""The commands, as a user runs them."""

import json
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas
import pytest
from typer.testing import CliRunner

import edgepinn
from edgepinn.cli.main import app

ROOT = Path(__file__).resolve().parents[2]


def command(*arguments, fails=False):
    """In this process, which has imported everything already. It returns the error's message."""
    error = CliRunner().invoke(app, list(map(str, arguments))).exception
    assert isinstance(error, edgepinn.EdgepinnError) if fails else error is None
    return str(error)


def process(*arguments, code=0, python=()):
    line = [sys.executable, *python, "-m", "edgepinn", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """`make train-quant` with its defaults, in the environment that runs the tests."""
    folder = tmp_path_factory.mktemp("made")
    log, run = folder / "log.csv", folder / "a run"
    line = [
        "make",
        "train-quant",
        f"RUN={run}",
        f"SIMULATED={log}",
        "SETUP=",
        f"BIN={Path(sys.executable).parent}",
    ]
    return log, run, subprocess.run(line, cwd=ROOT, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained[1], tmp_path / "run")


def test_make_train_quant_reports_parameters_errors_and_files(trained):
    _, run, printed = trained
    report = json.loads((run / "report.json").read_text())
    assert report["simulated"]
    assert report["warnings"] == []
    assert report["parameters"]["L"] == {
        "value": pytest.approx(0.325, rel=1e-3),
        "unit": "m",
        "ci95": pytest.approx([0.325, 0.325], rel=1e-3),
        "identifiable": True,
        "held": False,
        "written": "",
    }
    assert max(output["integer_error"] for output in report["quantization"]["outputs"]) <= 1e-3
    for expected in ("simulated samples", "95% interval", "phi_dot_next", str(run / "model.onnx")):
        assert expected in printed


def test_predict_feeds_infer_on_every_back_end(run, tmp_path):
    (tmp_path / "points.csv").write_text("t\n" + "\n".join(map(str, 0.05 * np.arange(200))))
    command("predict", run, tmp_path / "points.csv", "--out", tmp_path / "states.csv", "--as-measured")
    tables = {}
    for backend in ("float", "integer", "onnx"):
        out = tmp_path / f"{backend}.csv"
        command(
            "infer",
            run,
            tmp_path / "states.csv",
            "--out",
            out,
            "--dt",
            "50ms",
            "--backend",
            backend,
            "--as-measured",
        )
        table = tables[backend] = pandas.read_csv(out)
        assert table["phi_next"].to_numpy()[:-1] == pytest.approx(table["phi"].to_numpy()[1:], abs=5e-3)
        assert not table["out_of_range"].any()
    assert tables["integer"].equals(tables["onnx"])


def test_rows_out_of_range_are_flagged(run):
    table = edgepinn.infer(run, {"phi": [0.1, 9.0, 0.1], "phi_dot": [0, 0, 0], "dt": [0.05, 0.05, 5]})
    assert table["out_of_range"].tolist() == [0, 1, 1]


def test_a_refit_removes_what_was_built_and_keeps_the_users_files(run, trained):
    (run / "notes.txt").write_text("mine")
    command(
        "fit", "pendulum", trained[0], "--out", run, "--range", "t=:20", "--guess", "L=30cm", "--set", "g=9.8"
    )
    assert set(contents(run)) == {
        "notes.txt",
        "report.html",
        "report.json",
        "run.json",
        "solution.npz",
        "plots.npz",
    }
    assert "quantization" not in json.loads((run / "report.json").read_text())
    assert "quantize" in command("infer", run, trained[0], "--out", run / "x.csv", fails=True)


def test_a_failed_fit_exits_non_zero_and_leaves_the_earlier_run(run, trained):
    before = contents(run)
    command("fit", "cooling", trained[0], "--out", run, "--column", "T=2:K", fails=True)
    assert contents(run) == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_quantize_leaves_the_earlier_run(run, stop):
    before = contents(run)
    line = [sys.executable, "-m", "edgepinn", "quantize", run, "--tolerance", "1e-6"]
    # A shell's background job inherits an ignored SIGINT.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as child:
        assert child.stderr.readline().startswith("...")
        child.send_signal(stop)
        assert "Traceback" not in child.stderr.read()
    assert child.returncode != 0
    assert edgepinn.load_run(run).report["quantization"]["tolerance"] == 1e-3
    assert contents(run) == before


def test_a_table_never_replaces_one_of_the_runs_own_files(run):
    before = contents(run)
    with pytest.raises(edgepinn.RunError, match="own files"):
        edgepinn.predict(run, {"t": [1.0]}, run / "report.json")
    assert contents(run) == before


def test_a_folder_that_is_not_a_run_is_never_overwritten(trained, tmp_path):
    (tmp_path / "report.json").write_text("mine")
    assert "not a run" in command("fit", "pendulum", trained[0], "--out", tmp_path, fails=True)
    assert contents(tmp_path) == {"report.json": b"mine"}


@pytest.mark.parametrize("method", ["pinn", "network"])
def test_a_stored_run_predicts_what_the_fresh_one_does(trained, tmp_path, method):
    fresh, points = (
        edgepinn.fit("pendulum", trained[0], out=tmp_path / "r", method=method),
        {"t": [-1, 3.3, 45.0]},
    )
    assert edgepinn.predict(tmp_path / "r", points).equals(edgepinn.predict(fresh, points))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("solution.npz", lambda data: data[:500], "damaged"),
        ("report.json", lambda data: b"[]", "damaged"),
        ("run.json", lambda data: data.replace(b'"version": 1', b'"version": 99'), "upgrade edgepinn"),
    ],
)
def test_a_damaged_or_later_run_is_refused(run, name, damage, message):
    (run / name).write_bytes(damage((run / name).read_bytes()))
    with pytest.raises(edgepinn.RunError, match=message):
        edgepinn.load_run(run)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--guess", "L"], "write a name"),
        (["--set", "L=3kg"], "cannot convert"),
        (["--tolerance", "0"], "out of range"),
    ],
)
def test_bad_options_get_a_message(trained, tmp_path, flags, message):
    assert message in command("fit", "pendulum", trained[0], "--out", tmp_path / "r", *flags, fails=True)
    assert not (tmp_path / "r").exists()


def test_check_names_the_place_of_a_dimension_error(tmp_path):
    text = "g: constant = 9.81 m/s**2;\np: dynamics(t: time) -> (phi: angle) =\n{ d(phi, t, 2) + g * sin(phi) ~ 0 }"
    (tmp_path / "p.nt").write_text(text)
    said = process("check", tmp_path / "p.nt", code=1).stderr
    assert said.startswith(f"error: {tmp_path / 'p.nt'}:3:18: ")


@pytest.mark.parametrize("arguments", [["--help"], ["check", "pendulum"]])
def test_help_and_check_never_import_torch(arguments):
    imported = process(*arguments, python=["-X", "importtime"]).stderr
    assert "typer" in imported
    assert "torch" not in imported
