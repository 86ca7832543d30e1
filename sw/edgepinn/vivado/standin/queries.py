"""Vivado's commands that look up a project's objects. An object is the text "KIND:PATH"."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

from edgepinn.vivado.standin.netlist import OUTSIDE, BlockDesign, cell_of
from edgepinn.vivado.standin.shell import RefusalError


class Queries:
    def __init__(self, design: BlockDesign) -> None:
        self.design = design
        self._files: dict[str, Path] = {}

    def get_property(self, name: str, target: str) -> str:
        kind, _, path = target.partition(":")
        known = {}
        if kind == "cell":
            known = dict(self.design.cells[path].properties)
        elif kind == "bus":
            cell = self.design.cells[cell_of(path)]
            widths = {
                signal: cell.pins[pin].width for signal, pin in self.design.buses()[path].signals.items()
            }
            known |= {"ADDR_WIDTH": str(widths["araddr"])} if "araddr" in widths else {}
            known |= {"TDATA_NUM_BYTES": str(widths["tdata"] // 8)} if "tdata" in widths else {}
        return known[one_of(path_of("CONFIG", name, "."), known, "property")]

    def get_files(self, name: str) -> str:
        return "file:" + one_of(name, self._files, "file")

    def get_filesets(self, name: str) -> str:
        return "fileset:" + one_of(name, ["sources_1", "constrs_1"], "file set")

    def get_bd_cells(self, name: str) -> str:
        return "cell:" + one_of(name, self.design.cells.keys() - {OUTSIDE}, "cell")

    def get_bd_pins(self, path: str) -> str:
        return "pin:" + one_of(path, self.design.pins(), "pin")

    def get_bd_intf_pins(self, path: str) -> str:
        return "bus:" + one_of(path, self.design.buses(), "interface")

    def get_bd_ports(self, name: str) -> str:
        return self.get_bd_pins(f"{OUTSIDE}/{name}")

    def get_bd_intf_ports(self, name: str) -> str:
        return self.get_bd_intf_pins(f"{OUTSIDE}/{name}")

    def get_bd_addr_spaces(self, path: str) -> str:
        return "space:" + self._addressed(path, master=True)

    def get_bd_addr_segs(self, path: str) -> str:
        return "segment:" + self._addressed(path, master=False)

    def get_ports(self, patterns: str) -> str:
        found = []
        for pattern in patterns.split():
            matches = [port for port in self.design.ports() if fnmatchcase(port, pattern.replace("[", "[[]"))]
            found += matches or [one_of(pattern, [], "port")]
        return " ".join(f"port:{port}" for port in found)

    def _addressed(self, path: str, master: bool) -> str:
        buses = self.design.buses().items()
        owners = {
            f"{cell_of(at)}/{bus.addresses}": at
            for at, bus in buses
            if bus.addresses and bus.master == master
        }
        return owners[one_of(path, owners, "address space" if master else "segment")]


def one_of(name: str, known: Collection[str], what: str) -> str:
    if name not in known:
        raise RefusalError(f"there is no {what} {name}")
    return name


def path_of(kind: str, text: str, separator: str = ":") -> str:
    if not text.startswith(kind + separator):
        raise RefusalError(f"{text} is not a {kind}")
    return text.removeprefix(kind + separator)
