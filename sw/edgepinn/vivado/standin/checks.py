"""What must hold of a whole design. Vivado passes much of this with a warning, or with none."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from edgepinn.vivado.standin.netlist import LINES, OUTSIDE, BlockDesign, Window, cell_of
from edgepinn.vivado.standin.wiring import COUPLED, HEADERS

_GP0 = range(0x4000_0000, 0x8000_0000)
_PAGE = 0x1000


def design_faults(design: BlockDesign) -> list[str]:
    return [*_pin_faults(design), *_bus_faults(design), *_address_faults(design)]


def _pin_faults(design: BlockDesign) -> Iterator[str]:
    pins = design.pins()
    for path, pin in pins.items():
        if pin.output:
            continue
        if not (source := design.drivers.get(path)):
            yield f"{path} is not connected"
            continue
        if pins[source].role != pin.role:
            yield f"{path} takes {pin.role}, but {source} gives {pins[source].role}"
        # An address may lose its upper bits, and the interrupt controller grows to fit.
        if pins[source].width != pin.width and not path.endswith(("addr", "/intr")):
            yield f"{path} has {pin.width} bits, but {source} has {pins[source].width}"
        synchronizers = [design.cells[cell_of(end)].kind == "proc_sys_reset" for end in (path, source)]
        if pin.role == "reset" and sum(synchronizers) != 1:
            yield f"{path} must take its reset through a proc_sys_reset, and that from the Zynq"
    for source, count in Counter(design.drivers.values()).items():
        if count > 1 and pins[source].role not in ("clock", "reset"):
            yield f"{source} drives {count} inputs"


def _bus_faults(design: BlockDesign) -> Iterator[str]:
    linked = {*design.links, *design.links.values()}
    wired = {*design.drivers, *design.drivers.values()}
    for path, bus in design.buses().items():
        pins = {f"{cell_of(path)}/{pin}" for pin in bus.signals.values()}
        if path not in linked and not (bus.kind == "iic" and pins <= wired):
            yield f"{path} is not connected"


def _address_faults(design: BlockDesign) -> Iterator[str]:
    buses = design.buses()
    masters = [path for path, bus in buses.items() if bus.master and bus.addresses]
    needed = Counter((master, slave) for master in masters for slave in design.reached(master))
    given = Counter((window.master, window.slave) for window in design.windows)
    for master, slave in needed - given:
        yield f"{master} has no address for {slave}"
    for master, slave in given - needed:
        yield f"{master} has an address too many for {slave}"
    for window in design.windows:
        if fault := _misplaced(design, window):
            yield f"the address of {window.slave} {fault}"
    for one, other in combinations(sorted(design.windows, key=lambda window: window.offset), 2):
        if one.master == other.master and one.offset + one.size > other.offset:
            yield f"the addresses of {one.slave} and {other.slave} overlap"


def _misplaced(design: BlockDesign, window: Window) -> str | None:
    def reach(bus: str) -> int:
        return 1 << design.cells[cell_of(bus)].pins[design.buses()[bus].signals["araddr"]].width

    if window.size < _PAGE or window.size.bit_count() != 1 or window.offset % window.size:
        return "needs a range that is a power of two, 4K or more, and an offset that is a multiple of it"
    if window.size < reach(window.slave):
        return "does not cover it"
    if window.offset + window.size > reach(window.master) or (
        window.master.endswith("GP0") and window.offset not in _GP0
    ):
        return f"is beyond the reach of {window.master}"
    return None


def constraint_faults(design: BlockDesign) -> list[str]:
    faults = []
    ports: dict[str, str] = {}
    for port in design.ports():
        settings = design.pads.get(port, {})
        pin = settings.get("PACKAGE_PIN", "")
        if pin not in HEADERS.values() or settings.get("IOSTANDARD") != "LVCMOS33":
            faults.append(f"{port} needs a pin of the headers, at LVCMOS33")
        elif ports.setdefault(pin, port) != port:
            faults.append(f"{port} and {ports[pin]} share the pin {pin}")
    for pair in COUPLED:
        sharing = [ports.get(pin, "") for pin in pair]
        for port, beside in (sharing, sharing[::-1]):
            if port.endswith(tuple(f"_{line}_io" for line in LINES)) and not _held_low(design, beside):
                faults.append(f"the pin coupled to {port} must be held low")
    return faults


def _held_low(design: BlockDesign, port: str) -> bool:
    source = design.drivers.get(f"{OUTSIDE}/{port.partition('[')[0]}")
    return source is not None and design.cells[cell_of(source)].properties.get("CONST_VAL") == "0"
