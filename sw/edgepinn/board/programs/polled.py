"""The programs of the MLX90640, which has a flag to poll. From its datasheet and Melexis's driver."""

from edgepinn.board import iic, records
from edgepinn.board.programs.assembler import Assembler, Program
from edgepinn.board.records import READY_BIT, SUBPAGE_BIT, Place
from edgepinn.board.registers.capture import Op, Source
from edgepinn.errors import BoardError
from edgepinn.sensors.mlx90640 import is_chess, subpage_rate
from edgepinn.sensors.samples import Fault

_MLX90640, _RAM, _EEPROM, _STATUS, _CONTROL = 0x33, 0x0400, 0x2400, 0x8000, 0x800D
_ROWS, _COLUMNS = 24, 32
_CLEAR_READY = 0x0030
_TRIGGER = 0x8000
_SETTINGS = 0x1F8D  # the control bits that shape the data
_GENERAL_CALL, _RESET = 0x00, b"\x06"
_POWER_UP = 80_000  # microseconds
_FIRST_PERIOD = 500_000  # of a subpage at the rate that it starts with


def mlx90640(
    control: int, clock_hz: int, *, rate_hz: int = iic.FAST_PLUS, rise_s: float = 0.0, rows: int = _ROWS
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
    code.commit()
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
    code = Assembler(_MLX90640, iic.timing(clock_hz, iic.FAST), pointer_bytes=2)
    code.label("start")
    code.reset_core(then_catch="start")
    code.store(Place.BEGAN, Source.TIME)
    clocks = code.read(_EEPROM, records.MLX90640_WORDS, Place.DATA)
    code.store(Place.ENDED, Source.TIME)
    # A camera unplugged inside a read gives ones; only another transfer shows that it was still there.
    code.read(_CONTROL, 1, Place.CONTROL)
    code.commit()
    code.label("done")
    code.jump("done")
    return Program(code.words(), "eeprom", 50_000, clocks)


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
