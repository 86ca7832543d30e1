"""The programs of the sensors that have no ready flag, and so are read on the board's time."""

from edgepinn.board import iic, records
from edgepinn.board.programs.assembler import Assembler, Program
from edgepinn.board.records import Place
from edgepinn.board.registers.capture import Op, Source
from edgepinn.errors import BoardError
from edgepinn.sensors.samples import Fault

IMU_ADDRESSES = 0x28, 0x29
_AMG8833, _AMG_POWER, _AMG_RATE, _AMG_THERMISTOR, _AMG_PIXELS = 0x69, 0x00, 0x02, 0x0E, 0x80
_BNO_PAGE, _BNO_DATA, _BNO_UNITS, _BNO_MODE = 0x07, 0x08, 0x3B, 0x3D
_BNO_OTHER_UNITS, _BNO_MODE_BITS = 0x17, 0x0F


def amg8833(clock_hz: int) -> Program:
    """Ten images a second."""
    code = Assembler(_AMG8833, iic.timing(clock_hz, iic.FAST), pointer_bytes=1)
    code.label("start")
    code.reset_core(then_catch="start")
    code.write(_AMG_POWER, 0)
    code.write(_AMG_RATE, 0)
    # Half a period more, so that reads fall in the middle of sets.
    _pace(code, records.AMG8833_PERIOD, first=3 * records.AMG8833_PERIOD // 2)
    clocks = code.read(_AMG_PIXELS, 64, Place.DATA) + code.read(_AMG_THERMISTOR, 1, Place.DATA + 64)
    code.store(Place.ENDED, Source.TIME)
    code.read(_AMG_RATE, 1, Place.CONTROL)
    code.commit()
    code.jump("sample")
    return Program(code.words(), "amg8833", records.AMG8833_PERIOD, clocks)


def bno055(clock_hz: int, mode: int = 0x0C, address: int = IMU_ADDRESSES[0]) -> Program:
    """A hundred samples a second in default units. A sensor already in `mode` keeps its fusion running."""
    if not 0 < mode <= 0x0C:
        raise BoardError(f"the BNO055 gives no data in mode {mode}; use 8 (IMU) or 12 (NDOF)")
    if address not in IMU_ADDRESSES:
        raise BoardError(f"a BNO055's address is 0x28 or 0x29, not {address:#04x}")
    code = Assembler(address, iic.timing(clock_hz, iic.FAST), pointer_bytes=1)
    code.label("start")
    code.reset_core(then_catch="start")
    code.write(_BNO_PAGE, 0)
    code.read(_BNO_UNITS, 1, Place.CONTROL)
    code.emit(Op.JUMP_IF_ANY, "configure", _BNO_OTHER_UNITS << 8)
    code.read(_BNO_MODE, 1, Place.CONTROL)
    code.jump_unless(mode << 8, _BNO_MODE_BITS << 8, "configure")

    _pace(code, records.BNO055_PERIOD, first=1)
    clocks = code.read(_BNO_DATA, records.BNO055_WORDS, Place.IMU_DATA)
    code.store(Place.ENDED, Source.TIME)
    code.read(_BNO_MODE, 1, Place.CONTROL)
    code.jump_unless(mode << 8, _BNO_MODE_BITS << 8, "restarted")
    code.commit()
    code.jump("sample")

    code.label("restarted")
    code.flag(Fault.RESTARTED)
    code.label("configure")
    code.write(_BNO_MODE, 0)
    code.wait(20_000)  # the datasheet gives 19 ms into CONFIG, and 7 ms out of it
    code.write(_BNO_UNITS, 0x80)  # as after a reset
    code.wait(200)  # it needs 2 us between two writes, which is more than the bus stays free
    code.write(_BNO_MODE, mode)
    code.wait(8_000 + records.BNO055_PERIOD)
    code.jump("start")
    return Program(code.words(), "bno055", records.BNO055_PERIOD, clocks)


def _pace(code: Assembler, period: int, first: int) -> None:
    """The head of a loop that runs once a period, with no drift: the timer is set again within its tick."""
    code.set_timer(first)
    code.label("sample")
    code.await_timer()
    code.set_timer(period)
    code.store(Place.BEGAN, Source.TIME)
