"""Finds out what is on the buses: which kind of camera, with its EEPROM, and at which address the IMU is."""

from dataclasses import dataclass

from edgepinn.board import programs
from edgepinn.board.capture import Capture
from edgepinn.board.platform import Sleep
from edgepinn.board.programs import Program
from edgepinn.board.receiver import Receiver
from edgepinn.sensors.samples import CaptureSet, Fault, Words
from edgepinn.sensors.setup import Camera

_SETS = 2  # time for a read that failed to be tried again
_IMU_ADDRESS, _OTHER_IMU_ADDRESS = 0x28, 0x29


@dataclass(frozen=True)
class Sensors:
    cameras: tuple[Camera, ...]
    answering: frozenset[int]
    """The buses on which a camera answered."""
    imu: Program


def discover(capture: Capture, sleep: Sleep) -> Sensors:
    """The cameras are MLX90640s, unless none answers and an AMG8833 does."""
    clock, buses = capture.clock_hz, range(capture.cameras)
    imu = programs.bno055(clock, address=_IMU_ADDRESS)
    eeproms = _first_reads(Receiver(capture, sleep, programs.mlx90640_eeprom(clock), imu))
    if capture.cameras not in capture.read_times and capture.faults(capture.cameras) & Fault.NACK:
        imu = programs.bno055(clock, address=_OTHER_IMU_ADDRESS)
    if not eeproms and (images := _first_reads(Receiver(capture, sleep, programs.amg8833(clock), None))):
        return Sensors(tuple(Camera("amg8833") for _ in buses), frozenset(images), imu)
    return Sensors(tuple(Camera("mlx90640", eeproms.get(bus)) for bus in buses), frozenset(eeproms), imu)


def _first_reads(receiver: Receiver) -> dict[int, Words]:
    sets: list[CaptureSet] = []
    found: dict[int, Words] = {}
    while len(sets) < _SETS and len(found) < receiver.capture.cameras:
        receiver.poll()
        sets += [item for item in receiver.drain() if isinstance(item, CaptureSet)]
        found = {subpage.camera: subpage.words for taken in sets for subpage in taken.subpages}
    return found
