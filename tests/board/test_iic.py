import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgepinn.board.iic import Controller, IicError, timing

# UM10204, in ns: the least low, high, START set-up, START hold, STOP set-up and bus-free times.
MODES = {
    100_000: (4700, 4000, 4700, 4000, 4000, 4700),
    400_000: (1300, 600, 600, 600, 600, 1300),
    1_000_000: (500, 260, 260, 260, 260, 500),
}


class Dead:
    """A core that takes every word and stays busy."""

    def read(self, offset):
        return {0x104: 0xC4}.get(offset, 0)

    def write(self, offset, value):
        pass


@settings(derandomize=True)
@given(st.integers(20, 150), st.integers(80_000, 1_000_000), st.sampled_from([0, 120e-9, 1e-6]))
def test_timing_keeps_the_specification(megahertz, rate_hz, rise_s):
    values = timing(megahertz * 10**6, rate_hz, rise_s)
    cycles = (
        values[0x140] + 8,
        values[0x13C] + 8,
        values[0x128],
        values[0x130],
        values[0x12C],
        values[0x138],
    )
    least = next(times for fastest, times in MODES.items() if rate_hz <= fastest)
    assert all(1000 * count >= time * megahertz for count, time in zip(cycles, least, strict=True))
    assert cycles[0] + cycles[1] + rise_s * megahertz * 1e6 + 0.5 >= megahertz * 1e6 / rate_hz


@pytest.mark.parametrize(
    ("clock_hz", "rate_hz"),
    [(10**8, 0), (10**8, 3_400_000), (10**8, 30_000), (2 * 10**7, 24_000), (10**7, 1_000_000)],
)
def test_a_rate_that_cannot_be_timed_is_refused(clock_hz, rate_hz):
    with pytest.raises(IicError, match="choose"):
        timing(clock_hz, rate_hz)


def test_a_bus_that_never_answers_ends_the_wait():
    slept = []
    with pytest.raises(IicError, match="0x33: SCL stays low"):
        Controller(Dead(), 10**8, 400_000, slept.append).read_words(0x33, 0x2400, 832)
    assert 0.025 < sum(slept) < 0.05


@pytest.mark.parametrize(("address", "count"), [(0x33, 0), (0x33, 256), (0xD2, 1), (-1, 1)])
def test_a_transfer_that_the_core_would_garble_is_refused(address, count):
    with pytest.raises(IicError, match=r"ask for|seven bits"):
        Controller(Dead(), 10**8, 400_000).read(address, b"\0", count)
