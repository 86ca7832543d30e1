"""A block design as data. Pins and buses go by their paths, as in "dma/axi_resetn"."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

LINES = ("scl", "sda")
OUTSIDE = "outside"
"""The cell that stands for the design's ports. An output port is one of its inputs."""


@dataclass(frozen=True)
class Pin:
    output: bool
    width: int = 1
    role: str = "data"
    """Or "clock", "reset" (active low) or "interrupt"."""


@dataclass(frozen=True)
class Bus:
    kind: str
    """The interface's name in Vivado, such as "aximm", "axis" or "iic"."""
    master: bool
    signals: Mapping[str, str] = field(default_factory=dict)
    """The cell's pin for each of the interface's signals."""
    clock: str | None = None
    addresses: str | None = None
    """A master's address space, or a slave's segment."""


@dataclass(frozen=True)
class Cell:
    vlnv: str
    properties: Mapping[str, str]
    pins: Mapping[str, Pin]
    buses: Mapping[str, Bus]

    @property
    def kind(self) -> str:
        """The name of the IP, or of the module."""
        return self.vlnv.split(":")[2]

    @property
    def is_module(self) -> bool:
        return ":module_ref:" in self.vlnv


@dataclass(frozen=True)
class Window:
    """Where a master finds a slave."""

    master: str
    slave: str
    offset: int
    size: int


@dataclass
class BlockDesign:
    cells: dict[str, Cell] = field(default_factory=dict)
    drivers: dict[str, str] = field(default_factory=dict)
    """The output that drives each input, within buses too."""
    links: dict[str, str] = field(default_factory=dict)
    """The slave that each master is joined to."""
    windows: list[Window] = field(default_factory=list)
    pads: dict[str, dict[str, str]] = field(default_factory=dict)
    """What the constraints set on each port of the wrapper."""

    def pins(self) -> dict[str, Pin]:
        return {f"{at}/{name}": pin for at, cell in self.cells.items() for name, pin in cell.pins.items()}

    def buses(self) -> dict[str, Bus]:
        return {f"{at}/{name}": bus for at, cell in self.cells.items() for name, bus in cell.buses.items()}

    def reached(self, master: str) -> Iterator[str]:
        """The slaves at the far ends of a master's link, through any interconnects."""
        if slave := self.links.get(master):
            at = cell_of(slave)
            if self.cells[at].kind != "axi_interconnect":
                yield slave
                return
            for name, bus in self.cells[at].buses.items():
                if bus.master:
                    yield from self.reached(f"{at}/{name}")

    def ports(self) -> list[str]:
        """The wrapper's ports that need a pin: not the Zynq's own, which its IP constrains."""
        outside = self.cells[OUTSIDE]
        wires = [
            f"{name}_{line}_io" for name, bus in outside.buses.items() if bus.kind == "iic" for line in LINES
        ]
        bundled = {pin for bus in outside.buses.values() for pin in bus.signals.values()}
        plain = {name: pin for name, pin in outside.pins.items() if name not in bundled}
        return wires + [f"{name}[{bit}]" for name, pin in plain.items() for bit in range(pin.width)]


def cell_of(path: str) -> str:
    return path.partition("/")[0]
