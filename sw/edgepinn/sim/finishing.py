"""The cocotb side of a bench that is all HDL, and that bounds its own waits."""

from typing import Any

import cocotb
from cocotb.triggers import RisingEdge


@cocotb.test()
async def finishes(dut: Any) -> None:
    await RisingEdge(dut.done)
