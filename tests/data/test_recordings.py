import numpy as np
import pytest
from scipy.integrate import solve_ivp

import edgepinn
from edgepinn.data import VideoOptions, read_fields, read_measurements
from edgepinn.errors import DataError
from tests.recordings import capture, spot, write

LENGTH = 0.325


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    def slope(_, state):
        return state[1], -9.81 / LENGTH * np.sin(state[0]) - 0.1 * state[1]

    swing = solve_ivp(slope, (0, 10), (2.0, 0), dense_output=True, rtol=1e-9).sol
    return write(tmp_path_factory.mktemp("data") / "swing", *capture(10, swing=swing, noise=0.2))


def video(source, **options):
    return read_fields(edgepinn.load_model("heat-plate"), [source], options=VideoOptions("3mm", **options))


def test_a_steep_swing_is_fitted_with_no_flags_and_said_to_be_simulated(recording):
    run = edgepinn.fit("pendulum", recording)
    report, predicted = run.report, edgepinn.predict(run, recording, as_measured=True, bands=False)
    assert np.std(predicted["phi"] - predicted["angle (rad)"]) < 1.1e-3
    assert report["parameters"]["L"]["value"] == pytest.approx(LENGTH, rel=2e-4)
    assert report["simulated"]


def test_the_chosen_camera_is_a_video(recording):
    data = video(recording, camera=1)
    (stack,) = data.records[0].stacks
    assert data.simulated
    assert np.abs(stack.values - spot(stack.times, 1).reshape(-1, 768)).max() < 0.8
    assert (
        video(recording, camera=1, emissivity=0.5).records[0].stacks[0].values.max() > stack.values.max() + 20
    )


def test_converted_files_read_as_the_recording_does(recording, tmp_path):
    _, camera, table = edgepinn.convert(recording, tmp_path / "out").files
    ours, theirs = (data.records[0].stacks[0] for data in (video(recording, camera=1), video(camera)))
    np.testing.assert_array_equal(ours.values, theirs.values)
    logs = [read_measurements(edgepinn.load_model("pendulum"), [source]) for source in (recording, table)]
    np.testing.assert_allclose(*(log.records[0].readings["phi"].values for log in logs), atol=1e-6)
    assert video(camera).simulated
    assert logs[1].simulated
    with pytest.raises(DataError, match="--emissivity is for a recording"):
        video(camera, emissivity=0.9)


def test_what_a_recording_leaves_open_is_asked(recording, tmp_path):
    with pytest.raises(DataError, match="--camera 0"):
        video(recording)
    with pytest.raises(DataError, match="without an IMU"):
        edgepinn.fit("pendulum", write(tmp_path / "cameras.mcap", *capture(1, swing=None)))
    with pytest.raises(DataError, match="without cameras"):
        video(write(tmp_path / "imu.mcap", *capture(1, cameras=0)))
    with pytest.raises(DataError, match="one image"):
        video(write(tmp_path / "short.mcap", *capture(0.25, cameras=1)))
    (tmp_path / "text.mcap").write_text("t,phi\n0,1\n")
    with pytest.raises(DataError, match="no MCAP file"):
        edgepinn.fit("pendulum", tmp_path / "text.mcap")
