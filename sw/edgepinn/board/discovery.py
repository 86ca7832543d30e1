"""Finds out what is on the buses: which kind of camera, with its EEPROM, and at which address the IMU is."""

from collections.abc import Mapping
from dataclasses import dataclass

from edgepinn.board import programs
from edgepinn.board.capture import Capture
from edgepinn.board.platform import Sleep
from edgepinn.board.programs import IMU_ADDRESSES, Program
from edgepinn.board.receiver import Receiver
from edgepinn.errors import DataError
from edgepinn.sensors.eeprom import restore
from edgepinn.sensors.samples import SPOILED, CaptureSet, Words
from edgepinn.sensors.setup import Camera

_SETS = 2  # time for a read that failed to be tried again


@dataclass(frozen=True)
class Sensors:
    cameras: tuple[Camera, ...]
    imu: Program
    answering: frozenset[int]
    """The buses on which a sensor answered."""
    uncalibrated: Mapping[int, str]
    """The cameras whose words cannot be converted, and why."""


def discover(capture: Capture, sleep: Sleep) -> Sensors:
    """The cameras are MLX90640s, unless none answers and an AMG8833 does."""
    clock, buses = capture.clock_hz, range(capture.cameras)
    imus = [programs.bno055(clock, address=address) for address in IMU_ADDRESSES]
    for imu in imus:
        found = _first_reads(Receiver(capture, sleep, programs.mlx90640_eeprom(clock), imu))
        if capture.cameras in capture.read_times or not capture.faults(capture.cameras) & SPOILED:
            answering = frozenset([capture.cameras])
            break
    else:
        imu, answering = imus[0], frozenset()
    if not found and (images := _first_reads(Receiver(capture, sleep, programs.amg8833(clock), None))):
        return Sensors(tuple(Camera("amg8833") for _ in buses), imu, answering.union(images), {})
    uncalibrated = {bus: cause for bus in buses if (cause := _flaw(found.get(bus)))}
    cameras = tuple(Camera("mlx90640", found.get(bus)) for bus in buses)
    return Sensors(cameras, imu, answering.union(found), uncalibrated)


def _first_reads(receiver: Receiver) -> dict[int, Words]:
    sets: list[CaptureSet] = []
    found: dict[int, Words] = {}
    while len(sets) < _SETS and len(found) < receiver.capture.cameras:
        receiver.poll()
        sets += [item for item in receiver.drain() if isinstance(item, CaptureSet)]
        found = {subpage.camera: subpage.words for taken in sets for subpage in taken.subpages}
    return found


def _flaw(eeprom: Words | None) -> str | None:
    if eeprom is None:
        return "its EEPROM could not be read; check its wires"
    try:
        restore(eeprom)
    except DataError as error:
        return str(error)
    return None
