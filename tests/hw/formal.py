"""Proofs by SymbiYosys, with the yosys that `make tools` installs and z3."""

import os
import subprocess
import sys
from pathlib import Path

from edgepinn.compilation import tools

SCRIPTS = Path(sys.executable).parent


def prove(design, folder, depth):
    """Whether every assertion holds for ever, by induction over `depth` cycles. Returns that, and the log."""
    return _solve(design, folder, "prove", depth)


def cover(design, folder, depth):
    """Whether every cover statement can be reached within `depth` cycles. Returns that, and the log."""
    return _solve(design, folder, "cover", depth)


def reading(design, folder):
    """Copies the design to `folder`, and gives the commands for yosys to read it there."""
    parameters = [f"-G{name}={value}" for name, value in design.parameters.items()]
    return [
        " ".join(["read_slang -j 1 --top", design.top, *parameters, *design.copy_to(folder)]),
        f"prep -flatten -top {design.top}",
    ]


def _solve(design, folder, mode, depth):
    sections = {
        "options": [f"mode {mode}", f"depth {depth}"],
        "engines": ["smtbmc z3"],
        "script": reading(design, folder),
        "files": [file.name for file in design.files],
    }
    (folder / f"{mode}.sby").write_text(
        "".join("\n".join([f"[{name}]", *lines, ""]) for name, lines in sections.items())
    )
    native = ["--yosys", "yosys", "--smtbmc", "yosys-smtbmc", "--witness", "yosys-witness"]
    done = subprocess.run(
        [SCRIPTS / "yowasp-sby", "-f", *native, f"{mode}.sby"],
        cwd=folder,
        env=os.environ | {"PATH": os.pathsep.join([str(SCRIPTS), tools.search_path()])},
        capture_output=True,
        text=True,
        timeout=1200,
        check=False,
    )
    # A design that cannot be read must not pass for one that was refuted.
    assert "DONE (ERROR" not in done.stdout, done.stdout
    assert "DONE (" in done.stdout, done.stdout + done.stderr
    return done.returncode == 0, done.stdout
