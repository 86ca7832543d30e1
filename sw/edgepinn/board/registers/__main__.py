"""`make registers`: write each map's SystemVerilog package and its page of the manual."""

import pkgutil
from importlib import import_module
from pathlib import Path

from edgepinn.board import registers
from edgepinn.sources import HW
from edgepinn.templating import render


def generated() -> dict[Path, str]:
    """The text of every file that comes from a module's `MAP`, by its path in the checkout."""
    files: dict[Path, str] = {}
    for module in pkgutil.iter_modules(registers.__path__, f"{registers.__name__}."):
        if found := getattr(import_module(module.name), "MAP", None):
            places = {
                "package.sv.j2": HW / "registers" / f"{found.name}_pkg.sv",
                "page.md.j2": HW.parent / "docs" / "registers" / f"{found.name}.md",
            }
            files |= {path: render(registers.__name__, name, map=found) for name, path in places.items()}
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
