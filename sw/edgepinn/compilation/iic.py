"""The sources of our I2C controller."""

from edgepinn.compilation.design import Design
from edgepinn.sources import HW

IIC = Design(
    "edgepinn_iic",
    (
        HW / "registers" / "iic_pkg.sv",
        *(HW / "common" / name for name in ("axil_registers.sv", "fifo.sv", "i2c_lines.sv")),
        *sorted((HW / "iic").glob("*.sv")),
        HW / "iic" / "edgepinn_iic.v",
    ),
)
