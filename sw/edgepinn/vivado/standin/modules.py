"""What Vivado makes of a module reference: a cell, from the header of a plain Verilog module."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from edgepinn.vivado.standin.netlist import Bus, Cell, Pin
from edgepinn.vivado.standin.shell import RefusalError

_PORT = re.compile(r"((?:\(\*[^*]*\*\)\s*)*)(input|output)\s+wire\s*(?:\[\s*(\d+)\s*:\s*0\s*\])?\s*(\w+)")
_ATTRIBUTE = re.compile(r'(\w+)\s*=\s*"([^"]*)"')
_PARAMETER = re.compile(r"parameter\s+integer\s+(\w+)\s*=\s*(\w+)")
_INTERFACE = re.compile(
    r"xilinx\.com:(?:signal:(clock|reset|interrupt)|interface:(aximm|axis|iic)):1\.0 (\w+) (\w+)"
)
_LEADING = {"aximm": "arvalid", "axis": "tvalid", "iic": "scl_t"}  # A signal that the master drives.
_DECLARED = {"reset": ("POLARITY", "ACTIVE_LOW"), "interrupt": ("SENSITIVITY", "LEVEL_HIGH")}


def module_cell(file: Path, settings: Mapping[str, str]) -> Cell:
    """Stricter than Vivado, which guesses from names whatever a header does not declare."""
    text = re.sub(r"//.*|/\*(?s:.*?)\*/", "", file.read_text())
    header = text[: text.index(";")]
    ports = _PORT.findall(header)
    if len(ports) != len(re.findall(r"\b(?:input|output|inout)\b", header)):
        raise RefusalError(f"{file.name}: each port must be a wire, in or out, with a width in figures")
    defaults = dict(_PARAMETER.findall(header))
    if unknown := settings.keys() - defaults.keys():
        raise RefusalError(f"{file.stem} has no parameter {min(unknown)}")

    pins: dict[str, Pin] = {}
    signals: dict[tuple[str, str], dict[str, str]] = {}
    clocks: dict[str, str] = {}
    for attributes, direction, top, name in ports:
        pins[name] = Pin(direction == "output", int(top or 0) + 1)
        found = dict(_ATTRIBUTE.findall(attributes))
        if "X_INTERFACE_INFO" not in found:
            continue
        if not (info := _INTERFACE.fullmatch(found["X_INTERFACE_INFO"])):
            raise RefusalError(f"{file.name}: {name} is of an unknown interface")
        role, kind, bus, signal = info.groups()
        declared = dict(re.findall(r"(\w+) ([\w:]+)", found.get("X_INTERFACE_PARAMETER", "")))
        if "FREQ_HZ" in declared:
            raise RefusalError(f"{file.name}: {name} fixes FREQ_HZ, which must come from the clock")
        if role in _DECLARED and _DECLARED[role] not in declared.items():
            raise RefusalError(f"{file.name}: {name} must declare {' '.join(_DECLARED[role])}")
        if role:
            pins[name] = replace(pins[name], role=role)
            clocks |= dict.fromkeys(declared.get("ASSOCIATED_BUSIF", "").split(":"), name)
        else:
            signals.setdefault((bus, kind), {})[signal.lower()] = name

    buses = {}
    for (bus, kind), members in signals.items():
        if kind != "iic" and bus not in clocks:
            raise RefusalError(f"{file.name}: no clock names {bus} in its ASSOCIATED_BUSIF")
        master = pins[members[_LEADING[kind]]].output
        addresses = bus if master else f"{bus}/reg0"
        buses[bus] = Bus(kind, master, members, clocks.get(bus), addresses if kind == "aximm" else None)
    return Cell(f"xilinx.com:module_ref:{file.stem}:1.0", defaults | dict(settings), pins, buses)
