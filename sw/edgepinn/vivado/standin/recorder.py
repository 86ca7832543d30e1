"""Vivado's commands for making a project, as far as ours uses them. All else is refused."""

from pathlib import Path

from edgepinn.vivado.standin import checks
from edgepinn.vivado.standin.catalogue import PORT_KINDS, Ports, vendor_cell
from edgepinn.vivado.standin.modules import module_cell
from edgepinn.vivado.standin.netlist import OUTSIDE, BlockDesign, Bus, Cell, Pin, Window, cell_of
from edgepinn.vivado.standin.queries import Queries, one_of, path_of
from edgepinn.vivado.standin.shell import RefusalError, Words, run_script

_PAD_PROPERTIES = ("PACKAGE_PIN", "IOSTANDARD", "PULLUP", "DRIVE")


def record(script: Path) -> BlockDesign:
    """The design that a project's script makes, with its constraints. Any fault is a `ToolError`."""
    recorder = Recorder(script.parent)
    run_script(script, recorder)
    return recorder.design


class Recorder(Queries):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._settings: dict[str, dict[str, str]] = {}
        self._outside = Ports()
        super().__init__(
            BlockDesign({OUTSIDE: Cell(f"::{OUTSIDE}:", {}, self._outside.pins, self._outside.buses)})
        )

    def version(self, *, short: bool) -> str:
        return "2024.1"

    def create_project(self, name: str, folder: str, *, part: str, force: bool) -> None:
        one_of(part, ["xc7z020clg400-1"], "part")

    def add_files(self, names: str, *, norecurse: bool, fileset: str = "sources_1") -> None:
        self.get_filesets(fileset)
        for name in names.split():
            if not (self._folder / name).is_file():
                raise RefusalError(f"there is no file {name}")
            self._files[Path(name).name] = self._folder / name

    def update_compile_order(self, *, fileset: str) -> None:
        self.get_filesets(fileset)

    def create_bd_design(self, name: str) -> None:
        self._files[f"{name}.bd"] = self._folder

    def create_bd_cell(self, name: str, *, type_: str, vlnv: str = "", reference: str = "") -> None:
        if name in self.design.cells:
            raise RefusalError(f"there is a cell {name} already")
        self._settings[name] = {}
        if one_of(type_, ["ip", "module"], "type") == "ip":
            self.design.cells[name] = vendor_cell(vlnv, {})
        else:
            self.design.cells[name] = self._module(reference, {})

    def create_bd_port(self, name: str, *, dir_: str, from_: str, to: str) -> None:
        self._outside.pins[name] = Pin(one_of(dir_, ["I", "O"], "direction") == "I", int(from_) - int(to) + 1)

    def create_bd_intf_port(self, name: str, *, mode: str, vlnv: str) -> None:
        one_of(mode, ["Master"], "mode")
        if (kind := PORT_KINDS[one_of(vlnv, PORT_KINDS, "interface")]) == "iic":
            self._outside.iic(name, False, f"{name}_")
        else:
            self._outside.buses[name] = Bus(kind, False)

    def connect_bd_net(self, one: str, other: str) -> None:
        self._drive(path_of("pin", one), path_of("pin", other))

    def connect_bd_intf_net(self, one: str, other: str) -> None:
        buses = self.design.buses()
        slave, master = sorted(
            (path_of("bus", one), path_of("bus", other)), key=lambda path: buses[path].master
        )
        if buses[slave].kind != buses[master].kind or buses[slave].master == buses[master].master:
            raise RefusalError(f"{master} and {slave} are not a master and a slave of one kind")
        if master in self.design.links or slave in self.design.links.values():
            raise RefusalError(f"{master} or {slave} is connected already")
        self.design.links[master] = slave
        for signal, pin in buses[master].signals.items():
            if mate := buses[slave].signals.get(signal):
                self._drive(f"{cell_of(master)}/{pin}", f"{cell_of(slave)}/{mate}")

    def assign_bd_address(
        self, segment: str, *, target_address_space: str, offset: str, range_: str, force: bool
    ) -> None:
        master, slave = path_of("space", target_address_space), path_of("segment", segment)
        self.design.windows.append(Window(master, slave, int(offset, 16), int(range_, 16)))

    def validate_bd_design(self) -> None:
        _refuse(checks.design_faults(self.design))

    def save_bd_design(self) -> None:
        """There is nothing to save."""

    def make_wrapper(self, *, files: str, import_: bool, fileset: str, top: bool) -> None:
        """The ports now exist, so this is where the constraints are read."""
        path_of("file", files)
        self.validate_bd_design()
        for file in self._files.values():
            if file.suffix == ".xdc":
                run_script(file, self)
        _refuse(checks.constraint_faults(self.design))

    def set_false_path(self, *, from_: str = "", to: str = "") -> None:
        for port in (from_ or to).split():
            path_of("port", port)

    def set_property(self, *words: str, dict_: Words | None = None) -> None:
        *pairs, target = [*(dict_ or []), *words]
        kind, _, path = target.partition(":")
        settings = dict(zip(pairs[::2], pairs[1::2], strict=True))
        if kind == "cell":
            chosen = self._settings[path]
            chosen |= {path_of("CONFIG", name, "."): value for name, value in settings.items()}
            old = self.design.cells[path]
            self.design.cells[path] = (
                self._module(old.kind, chosen) if old.is_module else vendor_cell(old.vlnv, chosen)
            )
        elif kind == "port":
            for name, value in settings.items():
                self.design.pads.setdefault(path, {})[one_of(name, _PAD_PROPERTIES, "property")] = value
        elif (kind, settings) not in [
            ("file", {"SYNTH_CHECKPOINT_MODE": "None"}),
            *(("fileset", {"top": f"{name[:-3]}_wrapper"}) for name in self._files if name.endswith(".bd")),
        ]:
            raise RefusalError(f"cannot set {' '.join(pairs)} on {path}")

    def _module(self, name: str, settings: dict[str, str]) -> Cell:
        return module_cell(self._files[one_of(f"{name}.v", self._files, "plain Verilog file")], settings)

    def _drive(self, one: str, other: str) -> None:
        pins = self.design.pins()
        sink, source = sorted((one, other), key=lambda path: pins[path].output)
        if pins[sink].output == pins[source].output:
            raise RefusalError(f"{one} and {other} are not an output and an input")
        if sink in self.design.drivers:
            raise RefusalError(f"{sink} is connected already, to {self.design.drivers[sink]}")
        self.design.drivers[sink] = source


def _refuse(faults: list[str]) -> None:
    if faults:
        raise RefusalError("; ".join(faults))
