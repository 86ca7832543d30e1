"""Vivado's commands for making a project, as far as ours uses them. All else is refused.

A command's options are its method's keyword arguments. An object is the text "KIND:PATH".
"""

import inspect
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

from edgepinn.vivado.standin import checks
from edgepinn.vivado.standin.catalogue import PORT_KINDS, Ports, vendor_cell
from edgepinn.vivado.standin.modules import module_cell
from edgepinn.vivado.standin.netlist import OUTSIDE, BlockDesign, Bus, Cell, Pin, Window, cell_of
from edgepinn.vivado.standin.shell import RefusalError, Words, run_script

_PAD_PROPERTIES = ("PACKAGE_PIN", "IOSTANDARD", "PULLUP", "DRIVE")


def record(script: Path) -> BlockDesign:
    """The design that a project's script makes, with its constraints. Any fault is a `ToolError`."""
    recorder = Recorder(script.parent)
    run_script(script, recorder)
    return recorder.design


class Recorder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, Path] = {}
        self._settings: dict[str, dict[str, str]] = {}
        self._outside = Ports()
        self.design = BlockDesign(
            {OUTSIDE: Cell(f"::{OUTSIDE}:", {}, self._outside.pins, self._outside.buses)}
        )

    def __call__(self, command: str, arguments: list[Words]) -> str:
        method = getattr(self, command, None)
        if command.startswith("_") or not inspect.ismethod(method):
            raise RefusalError("no such command")
        signature = inspect.signature(method)
        plain: list[str | Words] = []
        options: dict[str, str | Words | bool] = {}
        rest = iter(arguments)
        for words in rest:
            word = " ".join(words)
            if not word.startswith("-"):
                plain.append(word)
            elif not (
                option := signature.parameters.get(word[1:]) or signature.parameters.get(word[1:] + "_")
            ):
                raise RefusalError(f"no such option as {word}")
            elif option.annotation is bool:
                options[option.name] = True
            else:
                options[option.name] = next(rest) if word == "-dict" else " ".join(next(rest))
        try:
            signature.bind(*plain, **options)
        except TypeError as error:
            raise RefusalError(str(error)) from None
        return method(*plain, **options) or ""

    def version(self, *, short: bool) -> str:
        return "2024.1"

    def create_project(self, name: str, folder: str, *, part: str, force: bool) -> None:
        _one_of(part, ["xc7z020clg400-1"], "part")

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
        if _one_of(type_, ["ip", "module"], "type") == "ip":
            self.design.cells[name] = vendor_cell(vlnv, {})
        else:
            self.design.cells[name] = self._module(reference, {})

    def create_bd_port(self, name: str, *, dir_: str, from_: str, to: str) -> None:
        self._outside.pins[name] = Pin(
            _one_of(dir_, ["I", "O"], "direction") == "I", int(from_) - int(to) + 1
        )

    def create_bd_intf_port(self, name: str, *, mode: str, vlnv: str) -> None:
        _one_of(mode, ["Master"], "mode")
        if (kind := PORT_KINDS[_one_of(vlnv, PORT_KINDS, "interface")]) == "iic":
            self._outside.iic(name, False, f"{name}_")
        else:
            self._outside.buses[name] = Bus(kind, False)

    def connect_bd_net(self, one: str, other: str) -> None:
        self._drive(_path("pin", one), _path("pin", other))

    def connect_bd_intf_net(self, one: str, other: str) -> None:
        buses = self.design.buses()
        slave, master = sorted((_path("bus", one), _path("bus", other)), key=lambda path: buses[path].master)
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
        master, slave = _path("space", target_address_space), _path("segment", segment)
        self.design.windows.append(Window(master, slave, int(offset, 16), int(range_, 16)))

    def validate_bd_design(self) -> None:
        _refuse(checks.design_faults(self.design))

    def save_bd_design(self) -> None:
        """There is nothing to save."""

    def make_wrapper(self, *, files: str, import_: bool, fileset: str, top: bool) -> None:
        """The ports now exist, so this is where the constraints are read."""
        _path("file", files)
        self.validate_bd_design()
        for file in self._files.values():
            if file.suffix == ".xdc":
                run_script(file, self)
        _refuse(checks.constraint_faults(self.design))

    def set_false_path(self, *, from_: str = "", to: str = "") -> None:
        for port in (from_ or to).split():
            _path("port", port)

    def set_property(self, *words: str, dict_: Words | None = None) -> None:
        *pairs, target = [*(dict_ or []), *words]
        kind, _, path = target.partition(":")
        settings = dict(zip(pairs[::2], pairs[1::2], strict=True))
        if kind == "cell":
            chosen = self._settings[path]
            chosen |= {_path("CONFIG", name, "."): value for name, value in settings.items()}
            old = self.design.cells[path]
            self.design.cells[path] = (
                self._module(old.kind, chosen) if old.is_module else vendor_cell(old.vlnv, chosen)
            )
        elif kind == "port":
            for name, value in settings.items():
                self.design.pads.setdefault(path, {})[_one_of(name, _PAD_PROPERTIES, "property")] = value
        elif (kind, settings) not in [
            ("file", {"SYNTH_CHECKPOINT_MODE": "None"}),
            *(("fileset", {"top": f"{name[:-3]}_wrapper"}) for name in self._files if name.endswith(".bd")),
        ]:
            raise RefusalError(f"cannot set {' '.join(pairs)} on {path}")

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
        return known[_one_of(_path("CONFIG", name, "."), known, "property")]

    def get_files(self, name: str) -> str:
        return "file:" + _one_of(name, self._files, "file")

    def get_filesets(self, name: str) -> str:
        return "fileset:" + _one_of(name, ["sources_1", "constrs_1"], "file set")

    def get_bd_cells(self, name: str) -> str:
        return "cell:" + _one_of(name, self._settings, "cell")

    def get_bd_pins(self, path: str) -> str:
        return "pin:" + _one_of(path, self.design.pins(), "pin")

    def get_bd_intf_pins(self, path: str) -> str:
        return "bus:" + _one_of(path, self.design.buses(), "interface")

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
            found += matches or [_one_of(pattern, [], "port")]
        return " ".join(f"port:{port}" for port in found)

    def _module(self, name: str, settings: dict[str, str]) -> Cell:
        return module_cell(self._files[_one_of(f"{name}.v", self._files, "plain Verilog file")], settings)

    def _addressed(self, path: str, master: bool) -> str:
        buses = self.design.buses().items()
        owners = {
            f"{cell_of(at)}/{bus.addresses}": at
            for at, bus in buses
            if bus.addresses and bus.master == master
        }
        return owners[_one_of(path, owners, "address space" if master else "segment")]

    def _drive(self, one: str, other: str) -> None:
        pins = self.design.pins()
        sink, source = sorted((one, other), key=lambda path: pins[path].output)
        if pins[sink].output == pins[source].output:
            raise RefusalError(f"{one} and {other} are not an output and an input")
        if sink in self.design.drivers:
            raise RefusalError(f"{sink} is connected already, to {self.design.drivers[sink]}")
        self.design.drivers[sink] = source


def _one_of(name: str, known: Collection[str], what: str) -> str:
    if name not in known:
        raise RefusalError(f"there is no {what} {name}")
    return name


def _path(kind: str, text: str, separator: str = ":") -> str:
    if not text.startswith(kind + separator):
        raise RefusalError(f"{text} is not a {kind}")
    return text.removeprefix(kind + separator)


def _refuse(faults: list[str]) -> None:
    if faults:
        raise RefusalError("; ".join(faults))
