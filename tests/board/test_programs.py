import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgepinn.board import programs
from edgepinn.board.capture import Capture
from edgepinn.board.programs.assembler import Assembler
from edgepinn.board.registers import capture as reg
from edgepinn.board.registers.capture import INSTRUCTION, Op
from edgepinn.errors import BoardError
from edgepinn.sensors.mlx90640 import control_word

CLOCK_HZ = 100_000_000
WORDS = st.integers(0, 0xFFFF)


@pytest.mark.parametrize("rate", [0.5, 1, 2, 4, 8, 16, 32, 64])
@pytest.mark.parametrize(("chess", "clocks"), [(True, 14_976 + 7 * 39), (False, 12 * 615 + 1191)])
def test_every_rate_and_pattern_assembles(rate, chess, clocks):
    """The clocks are nine a byte, and one for each START and STOP."""
    program = programs.mlx90640(control_word(rate, chess), CLOCK_HZ)
    assert (program.period, program.read_clocks) == (2e6 / rate, clocks)


@settings(derandomize=True)
@given(WORDS, WORDS, WORDS, st.integers(0, 16))
def test_jump_unless_compares_the_masked_bits(expected, mask, noise, flipped):
    word = (expected & mask | noise & ~mask) ^ (1 << flipped & 0xFFFF)
    code = Assembler(0x33, {}, 2)
    code.label("differs")
    code.jump_unless(expected, mask, "differs")
    jumps = [
        bool(word & INSTRUCTION["value"].of(each)) == (INSTRUCTION["op"].of(each) == Op.JUMP_IF_ANY)
        for each in code.words()
    ]
    assert any(jumps) == bool(mask >> flipped & 1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: programs.mlx90640(0x1B05, CLOCK_HZ), "alternating subpages"),
        (lambda: programs.mlx90640(0x9B01, CLOCK_HZ), "alternating subpages"),
        (lambda: programs.mlx90640(0x1B01, CLOCK_HZ, rows=25), "24 rows"),
        (lambda: programs.bno055(CLOCK_HZ, mode=0), "no data in mode 0"),
        (lambda: programs.bno055(CLOCK_HZ, address=0x33), "0x28 or 0x29"),
    ],
)
def test_settings_that_cannot_work_are_refused(make, message):
    with pytest.raises(BoardError, match=message):
        make()


def test_the_bno055_is_left_idle_between_two_writes():
    """Its datasheet's table 4-8 asks for 2 us. A timer of one tick may run out at once."""
    steps = ""
    for word in programs.bno055(CLOCK_HZ).words:
        op, value = INSTRUCTION["op"].of(word), INSTRUCTION["value"].of(word)
        steps += {Op.FINISH: "r" if value else "w", Op.TIMER: "-" * (value > 1)}.get(op, "")
    assert steps.count("w") == 4
    assert "ww" not in steps


class Frozen:
    """Registers that never change, the time included."""

    def __init__(self, **values):
        self.values = {getattr(reg, name).at(): value for name, value in values.items()}

    def read(self, offset):
        return self.values.get(offset, 0)

    def write(self, offset, value):
        pass


def test_another_design_is_refused():
    """Xilinx/PYNQ#1409."""
    with pytest.raises(BoardError, match="stale"):
        Capture(Frozen(ID=reg.HARDWARE_ID + 1))


def test_a_program_that_never_stops_is_reported():
    capture = Capture(Frozen(ID=reg.HARDWARE_ID, BUS=reg.BUS.word(running=1)))
    with pytest.raises(BoardError, match="bus 0 does not stop"):
        capture.stop()
