"""A pynq device whose registers and memory are those of a simulated board."""

import numpy as np
import pynq
from pynq.metadata.runtime_metadata_parser import RuntimeMetadataParser
from pynqmetadata.frontends import Metadata

from edgepinn.sim.board.system import Window

_SLCR, _IO_PLL = 0xF8000000, 0x108


class Words(Window):
    """What `pynq.MMIO` takes for its mapped array."""

    def __getitem__(self, index):
        return super().__getitem__(index) if isinstance(index, slice) else np.uint32(self.read(4 * index))

    def __setitem__(self, index, value):
        self.write(4 * index, int(value))


class SimulatedDevice(pynq.Device):
    """It has no bitstream to take, so an overlay is named by its .hwh."""

    arch = "armv7l"

    def __init__(self, system):
        super().__init__("simulated")
        self.system, self.capabilities, self.downloads = system, {"MEMORY_MAPPED": True}, 0

    def get_bitfile_metadata(self, bitfile_name):
        return RuntimeMetadataParser(Metadata(input=bitfile_name))

    def download(self, bitstream, parser):
        self.downloads += 1
        self.post_download(bitstream, parser)

    def mmap(self, base, length):
        """The clocks' and the interrupt controller's registers, which pynq alone touches, are plain memory."""
        plain = np.zeros(length // 4, np.uint32)
        if base == _SLCR:
            plain[_IO_PLL // 4] = 20 << 12
            return plain
        name = next(name for name, block in self.ip_dict.items() if block.get("phys_addr") == base)
        return plain if name in self.interrupt_controllers else Words(self.system, name)

    def allocate(self, shape, dtype):
        assert dtype == np.uint8
        return self.system.allocate(shape)
