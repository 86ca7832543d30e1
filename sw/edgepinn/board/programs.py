"""The sequencers' programs. Each sets its sensor up, reads it for ever, and recovers from every fault."""

from dataclasses import dataclass

from edgepinn.board import iic, records
from edgepinn.board.assembler import Assembler
from edgepinn.board.records import READY_BIT, SUBPAGE_BIT, Place
from edgepinn.board.registers.capture import Op, Source
from edgepinn.errors import BoardError
from edgepinn.sensors.mlx90640 import is_chess, subpage_rate
from edgepinn.sensors.samples import Fault

_FAST, _FAST_PLUS = 400_000, 1_000_000  # Hz

# The MLX90640, from its datasheet and Melexis's driver.
_MLX90640, _RAM, _EEPROM, _STATUS, _CONTROL = 0x33, 0x0400, 0x2400, 0x8000, 0x800D
_ROWS, _COLUMNS = 24, 32
_CLEAR_READY = 0x0030
_TRIGGER = 0x8000
_SETTINGS = 0x1F8D  # the control bits that shape the data
_GENERAL_CALL, _RESET = 0x00, b"\x06"
_POWER_UP = 80_000  # microseconds
_FIRST_PERIOD = 500_000  # of a subpage at the rate that it starts with

_AMG8833, _AMG_POWER, _AMG_RATE, _AMG_THERMISTOR, _AMG_PIXELS = 0x69, 0x00, 0x02, 0x0E, 0x80
_BNO_PAGE, _BNO_DATA, _BNO_UNITS, _BNO_MODE = 0x07, 0x08, 0x3B, 0x3D
_BNO_OTHER_UNITS, _BNO_MODE_BITS = 0x17, 0x0F
_LONGEST_SET = 500_000  # microseconds


@dataclass(frozen=True)
class Program:
    words: tuple[int, ...]
    kind: str
    period: int
    """Microseconds: the nominal time of an image, or of an IMU sample."""
    read_clocks: int
    """SCL clocks in the read of a record's data."""

    @property
    def set_period(self) -> int:
        """That of an image, or a whole part of a slow one: a kill loses the set that is filling."""
        return min(self.period, _LONGEST_SET)


def mlx90640(
    control: int, clock_hz: int, *, rate_hz: int = _FAST_PLUS, rise_s: float = 0.0, rows: int = _ROWS
) -> Program:
    """Trigger the camera with this control word, then read every subpage.

    `rate_hz` and `rise_s` set SCL as in `iic.timing`. Fewer `rows`, from the top, take less of the bus.
    """
    if control & ~_SETTINGS or control & 0x000F != 1:
        raise BoardError(
            f"control word {control:#06x} is not one of alternating subpages; use control_word()"
        )
    if not 0 <= rows <= _ROWS:
        raise BoardError(f"an MLX90640 has {_ROWS} rows, so {rows} cannot be read")
    period = round(1e6 / subpage_rate(control))
    code = Assembler(_MLX90640, iic.timing(clock_hz, rate_hz, rise_s), pointer_bytes=2)
    _start_mlx90640(code, control, period)

    code.label("watch")
    code.emit(Op.CATCH, "recover")
    code.set_timer(3 * period)
    code.jump("test")
    code.label("poll")
    _poll(code)
    code.label("test")
    code.emit(Op.JUMP_IF_ANY, "ready", READY_BIT)
    code.emit(Op.JUMP_IF_TIMER, "poll")
    code.label("silent")
    code.flag(Fault.SILENT)
    code.jump("start")

    # Every poll, and the write that clears the flag, begins with a mark. So the mark before the last
    # is the start of the latest transfer that left the flag known to be low.
    code.label("ready")
    code.store(Place.EARLIEST, Source.MARK)
    code.store(Place.LATEST, Source.TIME)
    code.store(Place.STATUS, Source.WORD)
    _clear(code)
    code.store(Place.BEGAN, Source.TIME)
    clocks = _read_ram(code, is_chess(control), rows)
    code.store(Place.ENDED, Source.TIME)
    _check_control(code, control)
    _poll(code)
    _commit(code)
    code.jump("watch")

    code.label("recover")
    code.flag(Fault.MISSED)
    code.reset_core(then_catch="recover")
    _check_control(code, control)
    _clear(code)
    _poll(code)
    code.jump("watch")

    code.label("restarted")
    code.flag(Fault.RESTARTED | Fault.MISSED)
    code.jump("start")
    return Program(code.words(), "mlx90640", 2 * period, clocks)


def mlx90640_eeprom(clock_hz: int) -> Program:
    """Read the EEPROM once, at the 400 kHz that it allows, as if it were a subpage."""
    code = Assembler(_MLX90640, iic.timing(clock_hz, _FAST), pointer_bytes=2)
    code.label("start")
    code.reset_core(then_catch="start")
    code.store(Place.BEGAN, Source.TIME)
    clocks = code.read(_EEPROM, records.MLX90640_WORDS, Place.DATA)
    code.store(Place.ENDED, Source.TIME)
    # A camera unplugged inside a read gives ones; only another transfer shows that it was still there.
    code.read(_CONTROL, 1, Place.CONTROL)
    _commit(code)
    code.label("done")
    code.jump("done")
    return Program(code.words(), "eeprom", 50_000, clocks)


def amg8833(clock_hz: int) -> Program:
    """Ten images a second, on the board's time: the sensor has no ready flag."""
    code = Assembler(_AMG8833, iic.timing(clock_hz, _FAST), pointer_bytes=1)
    code.label("start")
    code.reset_core(then_catch="start")
    code.write(_AMG_POWER, 0)
    code.write(_AMG_RATE, 0)
    # Half a period more, so that reads fall in the middle of sets.
    _pace(code, records.AMG8833_PERIOD, first=3 * records.AMG8833_PERIOD // 2)
    clocks = code.read(_AMG_PIXELS, 64, Place.DATA) + code.read(_AMG_THERMISTOR, 1, Place.DATA + 64)
    code.store(Place.ENDED, Source.TIME)
    code.read(_AMG_RATE, 1, Place.CONTROL)
    _commit(code)
    code.jump("sample")
    return Program(code.words(), "amg8833", records.AMG8833_PERIOD, clocks)


def bno055(clock_hz: int, mode: int = 0x0C, address: int = 0x28) -> Program:
    """A hundred samples a second in default units. A sensor already in `mode` keeps its fusion running."""
    if not 0 < mode <= 0x0C:
        raise BoardError(f"the BNO055 gives no data in mode {mode}; use 8 (IMU) or 12 (NDOF)")
    if address not in (0x28, 0x29):
        raise BoardError(f"a BNO055's address is 0x28 or 0x29, not {address:#04x}")
    code = Assembler(address, iic.timing(clock_hz, _FAST), pointer_bytes=1)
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
    _commit(code)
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


def _start_mlx90640(code: Assembler, control: int, period: int) -> None:
    code.label("start")
    code.reset_core(then_catch="start")
    # Timers share their ticks, so all buses that began together send the general call together.
    code.set_timer(1000)
    code.write(_CONTROL, control | _TRIGGER)
    code.emit(Op.CATCH, "untriggered")
    code.await_timer()
    code.send(_GENERAL_CALL, _RESET)
    code.read(_CONTROL, 1, Place.CONTROL)
    # The general call is a reset. Should a camera forget its settings by it, triggering again would never end.
    code.jump_unless(control, _SETTINGS | _TRIGGER, "untriggered")
    code.set_timer(2 * period + _POWER_UP)
    code.jump("settle")
    code.label("untriggered")
    code.reset_core(then_catch="start")
    code.write(_CONTROL, control)
    code.flag(Fault.UNTRIGGERED)
    code.set_timer(2 * max(period, _FIRST_PERIOD) + _POWER_UP)

    # The first two subpages may date from power-up, or have begun under other settings.
    code.label("settle")
    code.emit(Op.CATCH, "start")
    for subpage in ("first", "second"):
        _clear(code)
        code.label(f"await {subpage}")
        _poll(code)
        code.emit(Op.JUMP_IF_ANY, subpage, READY_BIT)
        code.emit(Op.JUMP_IF_TIMER, f"await {subpage}")
        code.jump("silent")
        code.label(subpage)
        code.set_timer(2 * period + _POWER_UP)
    _clear(code)
    _poll(code)


def _read_ram(code: Assembler, chess: bool, rows: int) -> int:
    """A chess subpage lies in every row, and an interleaved one in every other."""
    if chess:
        return _read_rows(code, range(rows))
    code.emit(Op.JUMP_IF_ANY, "odd", SUBPAGE_BIT)
    clocks = _read_rows(code, range(0, rows, 2))
    code.jump("read")
    code.label("odd")
    _read_rows(code, range(1, rows, 2))
    code.label("read")
    return clocks


def _read_rows(code: Assembler, rows: range) -> int:
    """With the two rows of auxiliary words, and in one read wherever rows adjoin."""
    wanted = [*rows, _ROWS, _ROWS + 1]
    starts = [row * _COLUMNS for row in wanted if row - 1 not in wanted]
    ends = [(row + 1) * _COLUMNS for row in wanted if row + 1 not in wanted]
    return sum(
        code.read(_RAM + start, end - start, Place.DATA + start)
        for start, end in zip(starts, ends, strict=True)
    )


def _poll(code: Assembler) -> None:
    code.emit(Op.MARK)
    code.read(_STATUS, 1, Place.STATUS_AFTER)


def _clear(code: Assembler) -> None:
    code.emit(Op.MARK)
    code.write(_STATUS, _CLEAR_READY)


def _check_control(code: Assembler, control: int) -> None:
    code.read(_CONTROL, 1, Place.CONTROL)
    code.jump_unless(control, _SETTINGS, "restarted")


def _pace(code: Assembler, period: int, first: int) -> None:
    """The head of a loop that runs once a period, with no drift: the timer is set again within its tick."""
    code.set_timer(first)
    code.label("sample")
    code.await_timer()
    code.set_timer(period)
    code.store(Place.BEGAN, Source.TIME)


def _commit(code: Assembler) -> None:
    code.store(Place.EPOCH, Source.EPOCH)
    code.emit(Op.COMMIT)
