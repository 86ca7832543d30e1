import threading

import numpy as np
import pytest

from edgepinn.board import recorder
from edgepinn.board.registers import capture as reg
from edgepinn.errors import BoardError, DataError
from edgepinn.sensors.recording import Recording
from edgepinn.sensors.survey import Survey
from edgepinn.sensors.writer import RecordingWriter
from edgepinn.sim.board import WarmSpot, World, simulated_board
from edgepinn.sim.board.model import Model

ONE_CAMERA = World(cameras=1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "take.mcap"


def read_back(path):
    recording = Recording(path)
    survey = Survey(recording.setup, recording.blocks())
    assert not recording.warnings
    return survey


@pytest.mark.parametrize(("rate", "pattern"), [(0.5, "chess"), (32, "chess"), (64, "interleaved")])
def test_a_recording_converts_to_the_scene_at_each_stamp(path, rate, pattern):
    scene = WarmSpot(emissivity=1.0, period=2.0)
    board, seconds = simulated_board(World(scene, noise=0, dead={2})), 16 / rate
    recorded = board.record(path, seconds, emissivity=1.0, rate=rate, pattern=pattern)
    recording = Recording(path)
    assert recording.setup.simulated
    readings = list(recording.temperatures())
    assert {one.camera for one in readings} == {0, 1, 3, 4}
    for one in readings:
        assert np.nanmax(np.abs(one.kelvin - scene.view(one.camera, one.times))) < 0.3
    survey = read_back(path)
    assert survey.lines() == recorded.survey.lines()
    assert all(14 <= survey.cameras[camera].count <= 16 for camera in (0, 1, 3, 4))
    assert survey.imu.count == pytest.approx(100 * (seconds + 2 / rate), abs=2)
    assert [warning[:14] for warning in recorded.warnings] == ["camera 2: dead"]


def test_amg8833s_are_found_and_recorded(path):
    simulated_board(World(WarmSpot(emissivity=1.0), camera_kind="amg8833")).record(path, 1, emissivity=1.0)
    readings = list(Recording(path).temperatures())
    assert [one.kelvin.shape for one in readings] == [(10, 8, 8)] * 5
    assert readings[0].kelvin[0, 0, -1] == pytest.approx(296.15, abs=1)
    assert 325 < readings[0].kelvin[0].max() < 337


def test_an_imu_alone_is_recorded(path):
    assert simulated_board(World(dead=range(5))).record(path, 1).survey.imu.count > 100


def test_no_emissivity_is_made_up_and_a_low_one_gets_advice(tmp_path):
    board = simulated_board(ONE_CAMERA)
    assert "no emissivity" in board.record(tmp_path / "unset", 0.1).warnings[0]
    assert Recording(tmp_path / "unset").setup.emissivity is None
    assert "Paint" in board.record(tmp_path / "shiny", 0.1, emissivity=0.1, reflected="20degC").warnings[0]
    assert Recording(tmp_path / "shiny").setup.reflected == 293.15


@pytest.mark.parametrize(
    ("world", "options", "error", "message"),
    [
        (World(dead=range(5), pendulum=None), {}, BoardError, "no sensor works"),
        (ONE_CAMERA, {"rate": 64}, BoardError, "--pattern interleaved"),
        (ONE_CAMERA, {"rate": 30}, DataError, "no rate of 30"),
        (ONE_CAMERA, {"pattern": "checked"}, DataError, "no pattern"),
        (ONE_CAMERA, {"emissivity": 95}, DataError, "emissivity"),
        (ONE_CAMERA, {"reflected": "23"}, DataError, "23degC"),
        *((ONE_CAMERA, {"seconds": s}, DataError, "positive") for s in (0, -1, float("nan"), float("inf"))),
    ],
)
def test_what_cannot_be_recorded_leaves_no_file(path, world, options, error, message):
    with pytest.raises(error, match=message):
        simulated_board(world).record(path, **{"seconds": 1} | options)
    assert not path.exists()


def test_a_file_is_not_overwritten_even_if_it_appears_during_the_self_test(path):
    board = simulated_board(ONE_CAMERA)
    for _ in range(2):
        with pytest.raises(DataError, match="never overwritten"):
            board.record(path, 60, tested=lambda test: path.write_text("precious"))
        assert path.read_text() == "precious"


def test_ctrl_c_keeps_all_that_was_taken_and_stops_the_hardware(path):
    class Interrupted(Model):
        def sleep(self, seconds):
            if self.read("capture", reg.SEQUENCE.at()) == 21:
                raise KeyboardInterrupt
            super().sleep(seconds)

    system = Interrupted(ONE_CAMERA)
    assert system.board().record(path, 60).survey.sets.count == read_back(path).sets.count == 22
    assert system.read("capture", reg.RUN.at()) == 0


def test_a_stalled_processor_loses_whole_sets_and_says_so(path):
    class Late(Model):
        def sleep(self, seconds):
            super().sleep(seconds + 2 * (self.read("capture", reg.SEQUENCE.at()) == 10))

    recorded = Late(ONE_CAMERA).board().record(path, 4, emissivity=1)
    assert read_back(path).lost == 32
    assert recorded.warnings == [
        "32 sets were lost, as the processor or the disk fell behind",
        "IMU had faults: missed",
    ]


def test_a_sensor_that_falls_silent_is_reported(path):
    class Unplugged(Model):
        def read(self, block, offset):
            silent = offset == reg.IMU_HEAD.at() and super().read(block, reg.SEQUENCE.at()) > 15
            return super().read(block, reg.IMU_TAIL.at() if silent else offset)

    recorded = Unplugged(ONE_CAMERA).board().record(path, 3, emissivity=1)
    assert recorded.warnings == ["IMU gave nothing after 1.0 s"]


def test_capture_goes_on_while_the_disk_stalls_but_memory_is_bounded(path, monkeypatch):
    reports, full, stalled_at = [], threading.Event(), []

    def progress(stage):
        reports.append(stage)
        if len(reports) > recorder.BACKLOG:
            full.set()

    class Stalling(RecordingWriter):
        def write(self, *items):
            if not stalled_at:
                full.wait(30)
                threading.Event().wait(0.2)  # time in which a recorder without a bound would run on
                stalled_at.append(len(reports) - 1)
            super().write(*items)

    monkeypatch.setattr(recorder, "RecordingWriter", Stalling)
    simulated_board(ONE_CAMERA).record(path, 45, progress=progress)
    assert stalled_at == [recorder.BACKLOG]
    survey = read_back(path)
    assert (survey.sets.count, survey.lost) == (45 * 16 + 1, 0)


@pytest.mark.parametrize("rate", [0.5, 1, 2, 4, 32])
def test_each_sample_is_with_the_writer_within_a_second(path, monkeypatch, rate):
    system, ages, put = Model(World(cameras=2)), [], recorder.Spool.put

    def timed(spool, items):
        stamps = [one.stamp for item in items for one in getattr(item, "subpages", ())]
        stamps += [stamp for item in items for stamp in getattr(item, "stamps", ())]
        ages.append(system.read("capture", reg.TIME.at()) - min(stamps, default=2**32))
        put(spool, items)

    monkeypatch.setattr(recorder.Spool, "put", timed)
    survey = system.board().record(path, 24 / rate, rate=rate).survey
    assert 0 < max(ages[1:]) < 1e6  # The first holds the self-test, from before the file was made.
    assert 0 < survey.largest_skew <= 0.52 / rate


def test_stamps_go_on_where_their_32_bits_wrap(path):
    system = Model(ONE_CAMERA)
    system.sleep(2**32 / 1e6 - 1)
    recorded = system.board().record(path, 2, emissivity=1)
    assert recorded.survey.span[0] < 2**32 < recorded.survey.span[1]
    assert not recorded.warnings
    assert recorded.survey.cameras[0].rate == pytest.approx(recorded.self_test.cameras[0].rate, rel=0.003)
