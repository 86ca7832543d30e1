import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest

import edgepinn
from tests.recordings import capture, spot, write


@pytest.fixture(scope="module")
def viewer(recording):
    with edgepinn.view(recording) as viewer:
        yield viewer


def get(viewer, path, **headers):
    connection = HTTPConnection(urlsplit(viewer.url).netloc, timeout=30)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.read()


@pytest.mark.parametrize(("asked", "shown"), [("0.7", 0.7), ("3.1", 3.1), ("inf", 6), ("-5", 0.5)])
def test_a_frame_is_of_the_time_asked_for(viewer, asked, shown):
    frame = json.loads(get(viewer, f"/frame?t={asked}")[1])
    assert frame["time"] == pytest.approx(shown)
    for camera in (0, 4):
        image = np.reshape(frame["cameras"][camera]["image"], (24, 32)) + 273.15
        assert np.abs(image - spot(shown - 0.15, camera)).max() < 1.2
        assert frame["cameras"][camera]["rate"] == pytest.approx(8)
    assert frame["cameras"][3]["image"] is None


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9000", 200),
        ("127.0.0.1", 200),
        ("rebound.example", 403),
        ("localhost.example:80", 403),
        ("", 403),
    ],
)
def test_only_loopback_names_are_served(viewer, host, status):
    assert viewer.url.startswith("http://127.0.0.1:")
    assert get(viewer, "/description", Host=host)[0] == status


@pytest.mark.parametrize(
    ("path", "status"), [("/../server.py", 404), ("/frame?t=nan", 400), ("/frame?t=x", 400)]
)
def test_other_requests_are_refused(viewer, path, status):
    assert get(viewer, path)[0] == status


def test_a_port_in_use_is_an_error(viewer, recording):
    with pytest.raises(edgepinn.EdgepinnError, match="--port 0"):
        edgepinn.view(recording, port=urlsplit(viewer.url).port)


@pytest.mark.parametrize(("seconds", "cameras", "rate"), [(0, 1, 8), (1, 0, 8), (20, 1, 0.5)])
def test_empty_and_slow_recordings_are_shown(tmp_path, seconds, cameras, rate):
    with edgepinn.view(write(tmp_path / "r.mcap", *capture(seconds, cameras, rate))) as viewer:
        frame = json.loads(get(viewer, "/frame?t=13")[1])
    assert [camera["image"] is not None for camera in frame["cameras"]] == [seconds > 0] * cameras
    assert frame["imu"]["rate"] == pytest.approx(100 * (seconds > 0))
