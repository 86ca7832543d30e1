"""Runs the whole overlay's RTL, and does on it what `rtl.Rtl` asks over a socket, until that hangs up.

It is a process of its own because the simulator must own the main loop, and the drivers must not know.
"""

import os
import sys
from dataclasses import replace
from functools import reduce
from inspect import isawaitable
from multiprocessing.connection import Client
from pathlib import Path
from typing import Any

import cocotb
from cocotb.simtime import get_sim_time

from edgepinn.errors import BoardError, EdgepinnError
from edgepinn.runtime import load_deployment
from edgepinn.runtime.build import load_build
from edgepinn.sim import runner
from edgepinn.sim.processor import Processor
from edgepinn.sim.system import write_system
from edgepinn.vivado.configuration import CLOCKS_MHZ, shipped_configuration
from edgepinn.vivado.project import Accelerator

_SOCKET = "EDGEPINN_SOCKET"


class Bench(Processor):
    """The processor, and the sensor models' variables by their paths."""

    def __init__(self, dut: Any) -> None:
        super().__init__(dut)
        self._dut = dut

    def time(self) -> float:
        return get_sim_time("sec")

    def get(self, path: str) -> int:
        return int(self._variable(path).value)

    def put(self, values: dict[str, Any]) -> None:
        for path, value in values.items():
            self._variable(path).value = value

    async def read_bytes(self, address: int, count: int) -> bytes:
        """The two ends may have different NumPys."""
        return (await self.read_words(address, count)).tobytes()

    def _variable(self, path: str) -> Any:
        return reduce(getattr, path.split("."), self._dut)


@cocotb.test()
async def serve(dut: Any) -> None:
    bench = Bench(dut)
    await bench.reset()
    with Client(os.environ[_SOCKET]) as client:
        while True:
            try:
                number, method, arguments = client.recv()
            except (EOFError, ConnectionError):
                return
            try:
                result = getattr(bench, method)(*arguments)
                client.send((number, await result if isawaitable(result) else result))
            except BoardError as error:
                client.send((number, error))


def main(socket: str, project: str, run: str | None = None) -> None:
    """The clock is the slowest that an overlay can have, since each cycle costs the same to simulate."""
    accelerator = Accelerator(load_build(run), load_deployment(run)) if run else None
    configuration = replace(
        shipped_configuration("accelerator" if run else "capture"), clock_mhz=min(CLOCKS_MHZ)
    )
    system = write_system(Path(project), configuration, accelerator)
    runner.build(system.design).run(__spec__.name, environment={_SOCKET: socket})


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except EdgepinnError as error:
        sys.exit(str(error))
