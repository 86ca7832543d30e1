from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import edgepinn
from edgepinn.cli.main import app
from edgepinn.errors import DataError
from edgepinn.sensors import export
from edgepinn.sensors.setup import Camera
from tests.recordings import LAG, capture, small_swing, spot, write


@pytest.fixture(scope="module")
def captured():
    return capture(4, cameras=3, rate=16, dead={1}, noise=0)


@pytest.fixture
def recording(captured, tmp_path):
    return write(tmp_path / "r.mcap", *captured)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_files_hold_the_scene_and_the_swing(recording, tmp_path):
    result = CliRunner().invoke(app, ["convert", str(recording), "--out", str(tmp_path / "out")])
    assert result.exit_code == 0
    assert "camera 2: 64 subpages, 16.00 a second" in result.output
    assert "warning: Camera 1 is left out" in result.output
    assert names(tmp_path / "out") == ["camera0.npz", "camera2.npz", "imu.csv"]
    with np.load(tmp_path / "out/camera2.npz") as video:
        np.testing.assert_allclose(video["t"], (np.arange(32) + 0.25) / 8 + 2 * LAG / 1e6)
        assert np.abs(video["T"] - spot(video["t"], 2)).max() < 0.35
        assert (video["unit"], video["emissivity"], video["simulated"]) == ("K", 0.95, True)
    lines = (tmp_path / "out/imu.csv").read_text().splitlines()
    assert lines[:2] == ["# Simulated data", "t (s),angle (rad),rate (rad/s)"]
    times, *swing = np.loadtxt(lines[2:], delimiter=",").T
    np.testing.assert_allclose(swing, small_swing(times), atol=0.02)


def test_an_imu_with_no_camera_plugged_in_needs_no_emissivity(tmp_path):
    recording = write(tmp_path / "r.mcap", *capture(1, dead={0, 1}, emissivity=None))
    assert [file.name for file in edgepinn.convert(recording, tmp_path / "out").files] == ["imu.csv"]


def test_cameras_that_all_give_no_temperature_are_an_error(recording, tmp_path):
    with pytest.raises(DataError, match="Camera 2 gave no whole image"):
        edgepinn.convert(recording, tmp_path / "out", reflected=2000)
    assert names(tmp_path) == ["r.mcap"]


def test_nothing_is_overwritten(recording, tmp_path):
    for out in (tmp_path, recording):
        with pytest.raises(DataError, match="nothing is overwritten"):
            edgepinn.convert(recording, out)
    (tmp_path / "empty").mkdir()
    edgepinn.convert(recording, tmp_path / "empty", cameras=[2])
    assert names(tmp_path / "empty") == ["camera2.npz", "imu.csv"]


def test_a_failure_leaves_nothing_behind(recording, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(export.shutil, "copyfileobj", full)
    with pytest.raises(DataError, match="No space left"):
        edgepinn.convert(recording, tmp_path / "out")
    assert names(tmp_path) == ["r.mcap"]


def test_only_the_imu_needs_no_emissivity(captured, tmp_path):
    recording = write(tmp_path / "r.mcap", replace(captured[0], emissivity=None), captured[1])
    with pytest.raises(DataError, match="--emissivity"):
        edgepinn.convert(recording, tmp_path / "out")
    assert (
        CliRunner()
        .invoke(app, ["convert", str(recording), "--out", str(tmp_path / "out"), "--imu-only"])
        .exit_code
        == 0
    )
    assert names(tmp_path / "out") == ["imu.csv"]


def test_a_damaged_eeprom_costs_only_its_camera(captured, tmp_path):
    blank = Camera("mlx90640", np.zeros(832, np.uint16))
    setup = replace(captured[0], cameras=(blank, *captured[0].cameras[1:]))
    result = edgepinn.convert(write(tmp_path / "r.mcap", setup, captured[1]), tmp_path / "out")
    assert [file.name for file in result.files] == ["camera2.npz", "imu.csv"]
    assert result.warnings[0].startswith("Camera 0 is left out: the EEPROM is damaged")


def test_an_empty_recording_is_an_error(captured, tmp_path):
    with pytest.raises(DataError, match="nothing to convert"):
        edgepinn.convert(write(tmp_path / "r.mcap", captured[0], []), tmp_path / "out")
