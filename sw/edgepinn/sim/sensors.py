"""The pin-level sensor models of hw/models: their sources, and what they hold unless given a scene."""

import enum

from edgepinn.sources import HW

SOURCES = tuple(
    HW / "models" / f"{name}.sv"
    for name in (
        "sensor_pkg",
        "open_drain",
        "i2c_checks",
        "i2c_target",
        "mlx90640",
        "amg8833",
        "bno055",
        "sensor_bus",
    )
)
"""They also need hw/common/i2c_lines.sv, which any design with a controller or a guard has."""

EEPROM_SERIAL = 0xEE
_SERIAL_STEP = 0x9E37


class Sensor(enum.IntEnum):
    NONE = 0
    MLX90640 = 1
    AMG8833 = 2
    BNO055 = 3


class Rule(enum.IntFlag):
    """The bits of the timing checks' `broken`."""

    RATE = enum.auto()
    LOW = enum.auto()
    HIGH = enum.auto()
    START_HOLD = enum.auto()
    START_SETUP = enum.auto()
    STOP_SETUP = enum.auto()
    BUS_FREE = enum.auto()
    DATA_SETUP = enum.auto()


def word(seed: int, serial: int, index: int) -> int:
    """Word `index` of a sensor's measurement number `serial`."""
    value = _unmarked(seed, serial, index)
    return 0x7FFE if value == 0x7FFF else value


def serial_of(seed: int, index: int, value: int) -> int:
    """The measurement that a word comes from. Only 0x7FFE is ambiguous."""
    return (value - _unmarked(seed, 0, index)) * pow(_SERIAL_STEP, -1, 1 << 16) & 0xFFFF


def _unmarked(seed: int, serial: int, index: int) -> int:
    return (seed * 0x3D09 + serial * _SERIAL_STEP + index * 0x0B05 + 0x8123) & 0xFFFF
