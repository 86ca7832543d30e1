"""The designs that the I2C benches simulate."""

from pathlib import Path

from edgepinn.compilation.design import Design
from edgepinn.compilation.iic import IIC
from edgepinn.sim import sensors
from edgepinn.sources import HW

GUARD = Design("i2c_guard", (HW / "common/i2c_lines.sv", *sorted((HW / "guard").glob("*.sv"))))
_FILES = (
    *dict.fromkeys([*IIC.files, *GUARD.files]),
    *sensors.SOURCES,
    Path(__file__).with_name("i2c_bench.sv"),
)
# The slowest clock that times 1 MHz, which simulates five times as fast as the board's.
SLOW, BOARD = (Design("i2c_bench", _FILES, {"CLOCK_HZ": hertz}) for hertz in (20_000_000, 100_000_000))
CORE_BENCH, GUARD_BENCH = "tests.hw.i2c.core_bench", "tests.hw.i2c.guard_bench"
