"""The whole overlay as one bench, wired as its Tcl and its constraints wire it.

Our RTL is the project's own. Our I2C controller stands in for the vendor's, and hw/design/models for the rest
of the vendor's IP. The sensors' models sit on the pins of the headers. `processor.Processor` drives it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from edgepinn import sources
from edgepinn.compilation.design import Design
from edgepinn.compilation.iic import IIC
from edgepinn.sim import sensors
from edgepinn.sim.handoff import handoff
from edgepinn.templating import render
from edgepinn.vivado.configuration import Configuration
from edgepinn.vivado.project import RTL, Accelerator, write_project
from edgepinn.vivado.standin import wiring
from edgepinn.vivado.standin.catalogue import REQUEST, RESPONSE
from edgepinn.vivado.standin.netlist import OUTSIDE, BlockDesign
from edgepinn.vivado.standin.recorder import record

TOP = "system_bench"


@dataclass(frozen=True)
class System:
    design: Design
    """For `runner.build`."""
    blocks: BlockDesign
    hwh: Path


def write_system(
    folder: Path, configuration: Configuration, accelerator: Accelerator | None = None
) -> System:
    """Write the project and its bench into an empty folder."""
    write_project(folder, configuration, accelerator)
    return system_of(folder)


def system_of(project: Path) -> System:
    """Run the project's Tcl, and add the bench and simulated.hwh to its folder."""
    blocks = record(project / "project.tcl")
    top, hwh = project / f"{TOP}.sv", project / "simulated.hwh"
    top.write_text(_bench(blocks))
    hwh.write_text(handoff(blocks))
    models = sorted((sources.HW / "design" / "models").glob("*.sv"))
    found = [*IIC.files, *sorted((project / RTL).iterdir()), *sensors.SOURCES, *models, top]
    files = sorted(
        {file.name: file for file in found}.values(), key=lambda file: not file.stem.endswith("_pkg")
    )
    return System(Design(TOP, files), blocks, hwh)


class Wires:
    """Verilog for the design's pins. Each output has a wire, and an input is its driver's."""

    def __init__(self, blocks: BlockDesign) -> None:
        self._cells, self._drivers, self._buses = blocks.cells, blocks.drivers, blocks.buses()
        self.widths = {self(*path.split("/")): pin.width for path, pin in blocks.pins().items() if pin.output}

    def __call__(self, cell: str, pin: str) -> str:
        path = f"{cell}/{pin}"
        return self._drivers.get(path, path).replace("/", "__")

    def sized(self, cell: str, pin: str, width: int) -> str:
        wire = self(cell, pin)
        return wire if self.widths[wire] == width else f"{width}'({wire})"

    def instance(self, cell: str, module: str, parameters: Mapping[str, object]) -> str:
        """Of a module whose ports are named as the cell's pins."""
        settings = ", ".join(f".{name}({value})" for name, value in parameters.items())
        pins = self._cells[cell].pins.items()
        ports = ",\n".join(f"      .{name}({self.sized(cell, name, pin.width)})" for name, pin in pins)
        return f"{module} {f'#({settings}) ' if settings else ''}{cell} (\n{ports}\n  );"

    def requests(self, cell: str, *buses: str) -> str:
        return self._bundle(cell, buses, REQUEST)

    def responses(self, cell: str, *buses: str) -> str:
        return self._bundle(cell, buses, RESPONSE)

    def _bundle(self, cell: str, buses: tuple[str, ...], signals: dict[str, int]) -> str:
        """As axi_model_pkg packs them, with the first bus lowest."""
        parts = (
            self.sized(cell, self._buses[f"{cell}/{bus}"].signals[signal], width)
            for bus in reversed(buses)
            for signal, width in signals.items()
        )
        return f"{{{', '.join(parts)}}}"


def _bench(blocks: BlockDesign) -> str:
    return render(
        __package__,
        f"{TOP}.sv.j2",
        cells={name: cell for name, cell in blocks.cells.items() if name != OUTSIDE},
        wire=Wires(blocks),
        routes={
            name: _routes(blocks, name) for name, cell in blocks.cells.items() if "NUM_SI" in cell.properties
        },
        pads={settings["PACKAGE_PIN"]: port for port, settings in blocks.pads.items()},
        sensors={name: [wiring.HEADERS[at] for at in places] for name, places in wiring.SENSORS.items()},
    )


def _routes(blocks: BlockDesign, interconnect: str) -> list[tuple[int, int]]:
    """The offset and the size of each master's window on each slave, the last first."""
    masters = {slave: master for master, slave in blocks.links.items()}
    windows = {(window.master, window.slave): (window.offset, window.size) for window in blocks.windows}
    ports = [(f"{interconnect}/{name}", bus.master) for name, bus in blocks.cells[interconnect].buses.items()]
    return [
        windows[masters[entry], blocks.links[exit_]]
        for entry, leads in reversed(ports)
        if not leads
        for exit_, leads in reversed(ports)
        if leads
    ]
