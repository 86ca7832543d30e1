"""`track` on the simulated board and on recordings. It needs NumPy alone."""

import itertools
import signal
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import edgepinn
from edgepinn.cli.main import app
from edgepinn.controlling.tracking.tracker import Tracker
from edgepinn.errors import BoardError, DataError, RunError
from edgepinn.sensors.samples import ImuSamples
from edgepinn.sim.board import Pendulum, World, simulated_board
from tests import recordings


def record(path, pendulum, seconds=7):
    with simulated_board(World(pendulum=pendulum, cameras=1)) as board:
        board.record(path, seconds, rate=2)
    return path


@pytest.fixture(scope="module")
def swing(tmp_path_factory):
    """Stands in for the live board, which would keep to real time."""
    return record(tmp_path_factory.mktemp("swing") / "swing.mcap", Pendulum(), 5)


def test_it_runs_live_through_the_simulated_accelerator(stored_run, tmp_path):
    arguments = [
        stored_run("pendulum"),
        "--board",
        "sim",
        "--seconds",
        5,
        "--out",
        out := tmp_path / "out.csv",
    ]
    result = CliRunner().invoke(app, ["track", *map(str, arguments)])
    assert result.exit_code == 0
    assert "simulated samples" in result.output
    assert "stayed quiet" in result.output
    about, titles, *rows = out.read_text().splitlines()
    assert "simulated" in about
    assert titles.startswith("t (s),phi (rad),phi_low (rad)")
    assert len(rows) > 450


@pytest.mark.parametrize("mounting", [(1.0, 0.0, 0.0, 0.0), (0.1, -0.7, 0.5, 0.5)])
def test_any_mounting_gives_the_swing_and_its_forecast(stored_run, tmp_path, mounting):
    pendulum = Pendulum(mounting=mounting)
    tracked = edgepinn.track(stored_run("pendulum"), record(tmp_path / "swing.mcap", pendulum), ahead=0.5)
    truth, late = np.array(list(itertools.islice(pendulum.states(1e-3), 9000))), tracked.columns["t"] > 3
    places = np.rint(tracked.columns["t"][late] * 1e3).astype(int)
    found = np.column_stack([tracked.columns[name][late] for name in ("phi", "phi_dot", "phi_ahead")])
    wanted = np.column_stack([truth[places], truth[places + 500, 0]])
    assert (np.abs(found * np.sign(found[:, 0] @ wanted[:, 0]) - wanted) < [0.02, 0.08, 0.02]).all()
    assert not tracked.alarms


def test_another_pendulum_raises_the_alarm_and_says_so(stored_run, tmp_path):
    tracked = edgepinn.track(stored_run("pendulum"), record(tmp_path / "long.mcap", Pendulum(length=0.5), 5))
    assert tracked.columns["alarm"][-1]
    assert list(tracked.lines())[-1].startswith("ALARM from")


def test_an_imu_that_falls_silent_raises_the_alarm(stored_run, tmp_path):
    def swing(times):
        return 0.2 * np.cos(4.62 * times), -0.924 * np.sin(4.62 * times)

    setup, items = recordings.capture(7, cameras=1, rate=2, swing=swing)
    for place, item in enumerate(items):
        if isinstance(item, ImuSamples) and item.stamps[0] >= recordings.ORIGIN + 5e6:
            items[place] = replace(item, registers=np.zeros_like(item.registers))
    tracked = edgepinn.track(stored_run("pendulum"), recordings.write(tmp_path / "cut.mcap", setup, items))
    assert [alarm.cause for alarm in tracked.alarms] == ["no reading has come for a period"]


def test_a_board_that_fails_leaves_the_log_so_far(stored_run, swing, tmp_path):
    def progress(line):
        if "phi = " in line:
            raise BoardError("it stalled")

    with pytest.raises(BoardError, match="it stalled"):
        edgepinn.track(stored_run("pendulum"), swing, out=tmp_path / "out.csv", progress=progress)
    assert len((tmp_path / "out.csv").read_text().splitlines()) > 2


def test_sigterm_ends_it_with_its_log(stored_run, swing, tmp_path, monkeypatch):
    monkeypatch.setattr(Tracker, "_describe", lambda *_: signal.raise_signal(signal.SIGTERM) or "")
    line = ["track", str(stored_run("pendulum")), str(swing), f"--out={tmp_path / 'out.csv'}"]
    earlier = signal.signal(signal.SIGTERM, lambda *_: pytest.fail("the signal was not caught"))
    try:
        assert CliRunner().invoke(app, line).exit_code == 0
    finally:
        signal.signal(signal.SIGTERM, earlier)
    assert len((tmp_path / "out.csv").read_text().splitlines()) > 2


def test_a_pendulum_at_rest_is_refused(stored_run, tmp_path):
    with pytest.raises(DataError, match="never swung"):
        edgepinn.track(stored_run("pendulum"), record(tmp_path / "rest.mcap", Pendulum(release=0.0), 5))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give a log"),
        ({"board": "sim", "inputs": {"torque": 0}}, "inputs of pendulum are: none"),
        ({"board": "sim", "ahead": -1}, "cannot forecast"),
        ({"board": "sim", "out": __file__}, "exists"),
    ],
)
def test_a_bad_request_is_refused(stored_run, options, message):
    with pytest.raises(DataError, match=message):
        edgepinn.track(stored_run("pendulum"), **options)


def test_the_cameras_need_a_calibration(stored_run):
    with pytest.raises(RunError, match="--calibration"):
        edgepinn.track(stored_run("plate"), board="sim")
