"""The design that the capture benches simulate."""

from pathlib import Path

from edgepinn.compilation.capture import capture_sources
from edgepinn.compilation.design import Design
from edgepinn.compilation.iic import IIC
from edgepinn.sim import sensors


def rig(clock_hz, cameras):
    files = [*capture_sources(), *IIC.files, *sensors.SOURCES, Path(__file__).with_name("capture_rig.sv")]
    return Design("capture_rig", list(dict.fromkeys(files)), {"CLOCK_HZ": clock_hz, "CAMERAS": cameras})


# The slowest clock that times I2C at 1 MHz, and a camera on either side of the one that faults.
SMALL_RIG = rig(20_000_000, 3)
CAPTURE_BENCH, FAULTS_BENCH = "tests.hw.capture.capture_bench", "tests.hw.capture.faults_bench"
