"""A hardware handoff file (.hwh) for a recorded design, so that pynq binds its drivers as on a board."""

from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

from edgepinn.vivado.standin.netlist import OUTSIDE, BlockDesign, cell_of

_LABEL = " SIMULATED: recorded by edgepinn's stand-in, not written by Vivado. It describes no bitstream. "


def handoff(design: BlockDesign) -> str:
    root = Element("EDKSYSTEM", EDWVERSION="1.2", VIVADOVERSION="simulated")
    root.append(Comment(_LABEL))
    SubElement(
        root, "SYSTEMINFO", ARCH="zynq", DEVICE="7z020", NAME="overlay", PACKAGE="clg400", SPEEDGRADE="-1"
    )
    SubElement(root, "EXTERNALPORTS")
    SubElement(root, "MODULES").extend(_module(design, name) for name in design.cells if name != OUTSIDE)
    indent(root)
    return tostring(root, encoding="unicode") + "\n"


def _module(design: BlockDesign, name: str) -> Element:
    cell = design.cells[name]
    module = Element("MODULE", FULLNAME=f"/{name}", INSTANCE=name, MODTYPE=cell.kind, VLNV=cell.vlnv)
    if cell.kind == "processing_system7":
        module.set("IS_PL", "FALSE")
    parameters, ports, buses, addresses = (
        SubElement(module, part) for part in ("PARAMETERS", "PORTS", "BUSINTERFACES", "MEMORYMAP")
    )
    for key, value in cell.properties.items():
        SubElement(parameters, "PARAMETER", NAME=key, VALUE=value)

    # pynq follows the interrupts' wires, and needs no others.
    wires = [*design.drivers.items(), *((source, sink) for sink, source in design.drivers.items())]
    for key, pin in cell.pins.items():
        if pin.role == "interrupt":
            port = SubElement(ports, "PORT", DIR="O" if pin.output else "I", NAME=key, SIGIS="INTERRUPT")
            connections = SubElement(port, "CONNECTIONS")
            for instance, mate in (far.split("/") for near, far in wires if near == f"{name}/{key}"):
                SubElement(connections, "CONNECTION", INSTANCE=instance, PORT=mate)

    for key, bus in cell.buses.items():
        if bus.kind == "aximm":
            side = "MASTER" if bus.master else "SLAVE"
            SubElement(buses, "BUSINTERFACE", NAME=key, TYPE=side, VLNV="xilinx.com:interface:aximm:1.0")

    for window in design.windows:
        if cell_of(window.master) == name:
            instance, slave = window.slave.split("/")
            SubElement(
                addresses,
                "MEMRANGE",
                ADDRESSBLOCK=str(design.buses()[window.slave].addresses).partition("/")[2],
                BASEVALUE=f"0x{window.offset:08X}",
                HIGHVALUE=f"0x{window.offset + window.size - 1:08X}",
                INSTANCE=instance,
                MASTERBUSINTERFACE=window.master.partition("/")[2],
                MEMTYPE="MEMORY" if design.cells[instance].kind == "processing_system7" else "REGISTER",
                SLAVEBUSINTERFACE=slave,
            )
    return module
