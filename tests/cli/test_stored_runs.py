"""A run that a release wrote opens in every later one. The folders in `stored/` are never regenerated."""

import json
import random
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import edgepinn

STORED = Path(__file__).parent / "stored"


def test_a_fit_of_version_1():
    """Simulated: 295 K + 60 K exp(-t / 500 s), with 0.05 K of noise."""
    run, t = edgepinn.load_run(STORED / "cooling-1"), np.array([0, 700, 3000.0])
    assert run.parameters["tau"].value == pytest.approx(500, rel=5e-3)
    table = edgepinn.predict(run, {"t": t})
    assert table["T"].to_numpy() == pytest.approx(295 + 60 * np.exp(-t / 500), abs=0.1)
    assert np.all((table["T_high"] > table["T"]) & (table["T_high"] < table["T"] + 0.2))
    assert len(run.traces[0].values) == 40


def test_a_field_of_version_1():
    run, x = edgepinn.load_run(STORED / "laplace-1"), np.array([0.2, 0.5, 0.9])
    expected = np.sin(np.pi * x) * np.sinh(np.pi * x[::-1]) / np.sinh(np.pi)
    assert edgepinn.predict(run, {"x": x, "y": x[::-1]})["u"].to_numpy() == pytest.approx(expected, abs=1e-4)


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(STORED / "cooling-1", tmp_path / "run")


@pytest.mark.parametrize("name", ["run.json", "report.json", "solution.npz", "plots.npz"])
def test_a_file_that_is_cut_changed_or_another_runs_is_refused(run, name):
    whole, rng = (run / name).read_bytes(), random.Random(0)
    leading_digits = [found.start() for found in re.finditer(rb"(?<=[ (])[0-8]", whole)]
    changes = [whole[:i] + b"9" + whole[i + 1 :] for i in leading_digits]
    cuts = [whole[: rng.randrange(len(whole) - 1)] for _ in range(10)]
    for content in (*changes, *cuts, b"[" * 10**5, (STORED / "laplace-1" / name).read_bytes()):
        (run / name).write_bytes(content)
        with pytest.raises(edgepinn.RunError):
            edgepinn.load_run(run)


def test_line_ends_and_indents_may_change(run):
    for path in run.glob("*.json"):
        path.write_text(json.dumps(json.loads(path.read_bytes()), indent=4), newline="\r\n")
    assert edgepinn.load_run(run).parameters == edgepinn.load_run(STORED / "cooling-1").parameters
