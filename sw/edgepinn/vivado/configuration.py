"""An overlay's configuration: overlay.json in its folder."""

import json
from dataclasses import dataclass
from pathlib import Path

from edgepinn.errors import CompileError
from edgepinn.sources import OVERLAYS

CONFIGURATION_FILE = "overlay.json"
VERSION = 1
CONTROLLERS = ("xilinx", "edgepinn")
CLOCKS_MHZ = (25, 40, 50, 100, 125)
"""Whole megahertz for the time base, which divide the board's 1 GHz, from the least that AXI IIC takes."""


@dataclass(frozen=True)
class Configuration:
    """Each value is one of a few known ones, so it can be written into Tcl as it is."""

    name: str
    accelerator: bool
    iic: str
    clock_mhz: int

    def __post_init__(self) -> None:
        _check("the overlay", self.name, overlay_names())
        _check("accelerator", self.accelerator, (True, False))
        _check("the I2C controller", self.iic, CONTROLLERS)
        _check("the clock, in MHz,", self.clock_mhz, CLOCKS_MHZ)


def overlay_names() -> tuple[str, ...]:
    return tuple(sorted(file.parent.name for file in OVERLAYS.glob(f"*/{CONFIGURATION_FILE}")))


def shipped_configuration(name: str) -> Configuration:
    _check("the overlay", name, overlay_names())
    return read_configuration(OVERLAYS / name)


def read_configuration(folder: Path) -> Configuration:
    path = folder / CONFIGURATION_FILE
    try:
        content = json.loads(path.read_bytes())
        if (version := content.pop("version")) != VERSION:
            raise CompileError(
                f"its format is {version!r}, and this edgepinn reads {VERSION}; upgrade edgepinn"
            )
        return Configuration(**content)
    except CompileError as error:
        raise CompileError(f"{path}: {error}") from None
    except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise CompileError(
            f"{path}: cannot be read ({error}); it must hold version, name, accelerator, iic and clock_mhz, as JSON"
        ) from None


def _check(what: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices or type(value) is not type(choices[0]):
        raise CompileError(f"{what} cannot be {value!r}; choose one of {', '.join(map(json.dumps, choices))}")
