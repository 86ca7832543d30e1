"""What `quantize --like` keeps of a build or of an earlier run."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from edgepinn.errors import QuantizeError
from edgepinn.runtime import load_deployment
from edgepinn.runtime.build import BUILD_FILE, RTL_FOLDER, Build, load_build
from edgepinn.runtime.files import DEPLOYMENT_FILE, FILES


@dataclass(frozen=True)
class Likeness:
    source: Path
    shape: tuple[int, ...]
    activation: str
    weight_bits: int
    activation_bits: int
    phase_bits: int
    build: Build | None = None
    """The hardware that must be able to load the new weights, if there is any yet."""


def read_likeness(place: str | PathLike[str]) -> Likeness:
    """Of the hardware that was last built in a folder, or else of its network. One of its parts names it too."""
    folder = Path(place)
    if folder.name in (RTL_FOLDER, BUILD_FILE, *FILES) and not _holds_a_network(folder):
        folder = folder.parent
    if not _holds_a_network(folder):
        raise QuantizeError(
            f"{place}: there is no build ({BUILD_FILE}) or quantized network ({DEPLOYMENT_FILE}) to be like; "
            "give a run that was compiled, or one that was quantized since its last fit"
        )
    if (folder / BUILD_FILE).exists():
        build = load_build(folder)
        shape, operand_bits = build.shape, {layer.operand_bits for layer in build.layers}
        weight_bits = {layer.weight_bits for layer in build.layers}
        tables = {(rom.function, rom.phase_bits) for layer in build.layers if (rom := layer.activation)}
    else:
        build, network = None, load_deployment(folder).network
        shape, operand_bits = network.shape, set(network.operand_bits)
        weight_bits = {layer.weight_bits for layer in network.layers}
        tables = {(table.function, table.phase_bits) for layer in network.layers if (table := layer.table)}
    if not len(weight_bits) == len(operand_bits) == len(tables) == 1:
        raise QuantizeError(
            f"{place}: quantize makes networks with one kind of table and the same bit widths in every layer, "
            "and this is not one; leave out --like, and compile again"
        )
    activation, phase_bits = tables.pop()
    return Likeness(folder, shape, activation, weight_bits.pop(), operand_bits.pop(), phase_bits, build)


def _holds_a_network(folder: Path) -> bool:
    return any((folder / name).exists() for name in (BUILD_FILE, DEPLOYMENT_FILE))
