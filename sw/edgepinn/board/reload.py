"""The register writes that give a built accelerator another network's weights."""

from edgepinn.board.platform import Window
from edgepinn.board.registers.accelerator import STATUS, WORD, WORD_HIGH
from edgepinn.errors import BoardError
from edgepinn.runtime.build import Build
from edgepinn.runtime.network import IntegerNetwork
from edgepinn.runtime.parameters import parameter_words


def reload_writes(build: Build, network: IntegerNetwork) -> list[tuple[int, int]]:
    """(offset, value) pairs, to be written after CONTROL.LOAD and once STATUS.IDLE is set."""
    if cause := build.misfit(network):
        raise BoardError(
            f"the network does not fit the accelerator {build.hardware_id:08x}: {cause}; "
            "use `edgepinn quantize --like` to keep to this hardware, or `edgepinn compile` for new hardware"
        )
    writes, held = [], 0
    for word in parameter_words(build, network):
        high, low = divmod(word, 1 << 32)
        if high != held:
            writes.append((WORD_HIGH.at(), held := high))
        writes.append((WORD.at(), low))
    return writes


def check_loaded(registers: Window) -> None:
    if STATUS["LOADING"].of(registers.read(STATUS.at())):
        raise BoardError("the accelerator holds only a part of its weights; load them again")
