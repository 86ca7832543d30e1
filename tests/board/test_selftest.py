import numpy as np
import pytest

from edgepinn.board.registers import capture as reg
from edgepinn.errors import BoardError
from edgepinn.sensors.recording import Recording
from edgepinn.sensors.samples import Fault
from edgepinn.sim.board import Pendulum, World, simulated_board
from edgepinn.sim.board.model import Model
from edgepinn.sim.board.world import Sensors


def test_each_bus_is_measured():
    test = simulated_board(World()).selftest()
    assert (test.failures, test.warnings) == ([], [])
    for bus, speed in zip(test.cameras, Sensors(World()).speeds, strict=False):
        assert bus.rate == pytest.approx(32 * speed, rel=0.003)
        # 1 MHz, with 120 ns of rise and 20 of the guard; 1,664 bytes in seven reads of 39 clocks more.
        assert bus.scl_hz == pytest.approx(1 / 1.14e-6, rel=0.001)
        assert bus.margin == pytest.approx(1 - (9 * 1664 + 7 * 39) * 1.14e-6 * 32 * speed, abs=0.003)
    assert test.imu.rate == pytest.approx(100, rel=0.001)
    assert "simulated" in str(test)


def test_dead_sensors_are_named_and_the_rest_may_record():
    test = simulated_board(World(dead={1, 4}, pendulum=None)).selftest()
    assert [bus.name for bus in test.buses if bus.dead] == ["camera 1", "camera 4", "IMU"]
    assert all("does not answer" in warning for warning in test.warnings)
    assert not test.failures


def test_a_camera_with_a_damaged_eeprom_is_dead(monkeypatch):
    def damaged(world):
        sensors = Sensors(world)
        sensors.cameras[3].eeprom = np.full(832, 0xFFFF, np.uint16)
        return sensors

    monkeypatch.setattr("edgepinn.sim.board.model.Sensors", damaged)
    (warning,) = simulated_board(World()).selftest().warnings
    assert warning.startswith("camera 3: dead:")
    assert "EEPROM" in warning


@pytest.mark.parametrize("word", [0, 0x7FFF, 0xFFFF])
def test_a_camera_whose_words_are_no_measurement_is_dead(monkeypatch, word):
    class Blind(Sensors):
        def mlx90640(self, camera, *arguments):
            words = super().mlx90640(camera, *arguments)
            return np.full_like(words, word) if camera == 1 else words

    monkeypatch.setattr("edgepinn.sim.board.model.Sensors", Blind)
    (warning,) = simulated_board(World(cameras=2)).selftest().warnings
    assert warning.startswith("camera 1: dead: it answers, but its words are no measurement")


@pytest.mark.parametrize(("start", "dead"), [(0.7, False), (2.5, True)])
def test_the_imus_fusion_is_awaited_and_one_that_is_late_is_named_but_recorded(
    monkeypatch, tmp_path, start, dead
):
    class Unfused(Sensors):
        def bno055(self, times):
            return super().bno055(times) * (times[:, None] > start)

    monkeypatch.setattr("edgepinn.sim.board.model.Sensors", Unfused)
    recorded = simulated_board(World(cameras=1)).record(tmp_path / "take.mcap", 3, emissivity=1)
    assert ["IMU: dead: it answers, but gives no orientation" in one for one in recorded.warnings] == [
        True
    ] * dead
    assert Recording(recorded.path).setup.imu


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(Fault.STUCK_SDA, "SDA is held low"), (Fault.STUCK_SCL, "SCL is held low"), (0, "no read of it came")],
)
def test_a_camera_that_fails_after_its_eeprom_was_read_is_not_awaited_for_ever(fault, cause):
    class Failing(Model):
        def read(self, block, offset):
            failed = offset == reg.BUS.at(2) and super().read(block, reg.TIME.at()) > 60_000
            return reg.BUS.word(faults=fault) if failed else super().read(block, offset)

    (warning,) = Failing(World()).board().selftest().warnings
    assert warning.startswith(f"camera 2: dead: {cause}")


def test_chess_at_64_hz_overruns_a_slow_bus_and_interleaved_does_not():
    board = simulated_board(World())
    chess = board.selftest(rate=64)
    assert len(chess.failures) == 5
    assert all(bus.margin < 0 for bus in chess.cameras)
    assert not board.selftest(rate=64, pattern="interleaved").failures


def test_a_stale_capture_block_is_refused():
    class Stale(Model):
        def read(self, block, offset):
            return super().read(block, offset) + (offset == reg.ID.at())

    with pytest.raises(BoardError, match="stale"):
        Stale(World()).board()


def test_hardware_whose_time_stands_still_is_not_awaited_for_ever():
    class Stopped(Model):
        def sleep(self, seconds):
            pass

    with pytest.raises(BoardError, match="stopped giving sets"):
        Stopped(World()).board().selftest()


@pytest.mark.parametrize("address", [0x28, 0x29])
@pytest.mark.parametrize("seed", range(3))
def test_the_swing_is_found_at_either_address_and_for_any_mounting(address, seed):
    w, x, y, z = mounting = (q := np.random.default_rng(seed).normal(size=4)) / np.linalg.norm(q)
    pendulum = Pendulum(release=1.3, viscous=0, quadratic=0, mounting=tuple(mounting))
    swing = simulated_board(World(cameras=1, pendulum=pendulum, imu_address=address)).swing(3)
    # The world's y axis in the sensor's frame is the middle row of the mounting's matrix.
    pivot = [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)]
    assert abs(swing.axis @ pivot) == pytest.approx(1, abs=1e-4)
    assert np.ptp(swing.angles) == pytest.approx(2.6, abs=0.01)
    assert swing.calibration == (3, 3, 3, 3)


def test_there_is_no_swing_without_an_imu():
    with pytest.raises(BoardError, match="IMU: dead"):
        simulated_board(World(pendulum=None)).swing()
