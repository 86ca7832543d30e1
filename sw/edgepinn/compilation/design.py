"""HDL sources with a top module, as the simulators and yosys take them."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

_HDL = (".v", ".sv")


@dataclass(frozen=True)
class Design:
    top: str
    files: Sequence[Path]
    """Verilog and SystemVerilog, packages first, and any files that they read or include by name."""
    parameters: Mapping[str, int] = field(default_factory=dict)

    def copy_to(self, folder: Path) -> list[str]:
        """The HDL's names there. Tools then see no path of the user's, whose spaces they could not take."""
        for file in self.files:
            shutil.copyfile(file, folder / file.name)
        return [file.name for file in self.files if file.suffix in _HDL]
