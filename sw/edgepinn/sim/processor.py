"""What software on the Zynq can do, for a cocotb test of the whole-system bench."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from cocotb.triggers import First, Timer
from numpy.typing import NDArray

from edgepinn.errors import BoardError

_PATIENCE_US = 20  # For each word; a slave that takes longer would have hung a real processor.


class Processor:
    def __init__(self, dut: Any) -> None:
        self._zynq = dut.ps

    @property
    def irq(self) -> bool:
        return bool(self._zynq.irq.value)

    async def reset(self) -> None:
        """As when an overlay is loaded. The sensors are not reset."""
        for level in (0, 1):
            self._zynq.reset_n.value = level
            await Timer(1, "us")

    async def wait(self, seconds: float) -> None:
        await Timer(seconds, "sec", round_mode="ceil")

    async def wait_for_irq(self, seconds: float) -> bool:
        if not self.irq:
            await First(self._zynq.irq.rising_edge, Timer(seconds, "sec", round_mode="ceil"))
        return self.irq

    async def read(self, address: int) -> int:
        return int((await self.read_words(address, 1))[0])

    async def write(self, address: int, value: int) -> None:
        await self.write_words(address, [value])

    async def read_words(self, address: int, count: int) -> NDArray[np.uint32]:
        found, most = np.empty(count, np.uint32), len(self._zynq.words)
        for first in range(0, count, most):
            part = found[first : first + most]
            await self._access(address + 4 * first, len(part), writing=False)
            part[:] = [_known(self._zynq.words[index]) for index in range(len(part))]
        return found

    async def write_words(self, address: int, values: Sequence[int]) -> None:
        most = len(self._zynq.words)
        for first in range(0, len(values), most):
            part = values[first : first + most]
            for index, value in enumerate(part):
                self._zynq.words[index].value = int(value)
            await self._access(address + 4 * first, len(part), writing=True)

    def load(self, address: int, data: bytes) -> None:
        """Put whole words in memory."""
        for index, word in enumerate(np.frombuffer(data, "<u4").tolist()):
            self._word(address + 4 * index).value = word

    def dump(self, address: int, size: int) -> bytes:
        return np.array([_known(self._word(at)) for at in range(address, address + size, 4)], "<u4").tobytes()

    def _word(self, address: int) -> Any:
        return self._zynq.memory[address // 4 % len(self._zynq.memory)]

    async def _access(self, address: int, count: int, writing: bool) -> None:
        zynq = self._zynq
        zynq.address.value, zynq.count.value, zynq.writing.value = address, count, writing
        zynq.asked.value = not zynq.answered.value
        late = Timer(_PATIENCE_US * count, "us")
        if await First(zynq.answered.value_change, late) is late:
            raise BoardError(f"an access at {address:#010x} did not complete")
        if zynq.refused.value:
            raise BoardError(f"a bus error at {address:#010x}")


def _known(signal: Any) -> int:
    """Icarus holds X in memory that was never written, where the chip has zeros."""
    return int(signal.value.resolve("zeros"))
