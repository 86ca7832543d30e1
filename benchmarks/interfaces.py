"""Every command, its Python call and the make targets, from a cold process, beside what the work needs.

Give names, such as `fit infer make`, to run a part. docs/benchmarks-interfaces.md has the method.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.interface_cases import CASES, TARGETS, Case
from benchmarks.interface_inputs import provide
from benchmarks.results import ROOT, Results, timed

OVER_NEED = 2
GROWTH = 12
# No Vivado may be found, since its hour is not ours to time.
ENVIRONMENT = {**os.environ, "PATH": os.defpath}


def stopwatch(folder: Path, *arguments: str) -> dict[str, Any]:
    command = [sys.executable, ROOT / "benchmarks" / "stopwatch.py", *arguments]
    output = subprocess.check_output(command, cwd=folder, env=ENVIRONMENT, text=True)
    return json.loads(output.splitlines()[-1])


def run(folder: Path, *command: str, refusal: str | None = None) -> dict[str, Any]:
    figures = stopwatch(folder, "command", *command)
    if (failure := figures.pop("failure")) and not (refusal and refusal in failure.rpartition("error: ")[2]):
        sys.exit(f"{' '.join(command)} failed:\n{failure}")
    return figures


@cache
def importing(libraries: str) -> float:
    """Seconds for a process that only imports these, and the library of the command line."""
    code = f"import {', '.join(libraries.split())}, typer; typer.run(lambda seed=0: None)"
    return run(ROOT, sys.executable, "-c", code)["wall"]


def moving(inputs: list[Path], outputs: Path) -> float:
    """Seconds for pandas or NumPy alone to read the inputs, and to write the same outputs."""
    readers = {".csv": partial(pd.read_csv, comment="#"), ".npz": lambda file: dict(np.load(file))}
    seconds = sum(
        timed(partial(readers.get(file.suffix, Path.read_bytes), file))[0] for file in _files(inputs)
    )
    for file in list(_files([outputs])):
        if file.suffix == ".csv":
            table = pd.read_csv(file, comment="#")
            seconds += timed(partial(table.to_csv, file, index=False))[0]
        else:
            seconds += timed(partial(file.write_bytes, file.read_bytes()))[0]
    return seconds


def _files(paths: list[Path]) -> Iterator[Path]:
    return (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def measure(case: Case, size: int, folder: Path) -> dict[str, Any]:
    line, code = case.command.format(n=size), f"edgepinn.{case.call.format(n=size)}"
    inputs = [provide(folder / name) for name in re.findall(r"in/\S+", line)]
    if case.refusal:
        code = f"try: {code}\nexcept edgepinn.ToolError: pass"
    _emptied(folder / "out")
    python = stopwatch(folder, "call", case.name, code, *case.solver.split())
    outputs = _emptied(folder / "out")
    command = run(folder, sys.executable, "-m", "edgepinn", *line.split(), refusal=case.refusal)
    needs = {"imports": importing(case.libraries), "files": moving(inputs, outputs)}
    needs["solving"] = python.pop("solving")
    over = command["wall"] / sum(needs.values())
    return {
        "command": case.name,
        "input": f"{size:,} {case.unit}",
        **command,
        **python,
        **needs,
        "ratio": over,
    }


def rows_of(case: Case, folder: Path) -> list[dict[str, Any]]:
    small, *larger = rows = [measure(case, size, folder) for size in case.sizes]
    for large in larger:
        large["growth"] = max(large[figure] / small[figure] for figure in ("wall", "call", "peak"))
    return [row | {"met": row["ratio"] <= OVER_NEED and row.get("growth", 1) <= GROWTH} for row in rows]


def make_rows(folder: Path) -> Iterator[dict[str, Any]]:
    """In a folder of links, so that the checkout's own runs and overlays stay as they are."""
    for name in ("Makefile", ".venv", "examples"):
        (folder / name).symlink_to(ROOT / name)
    make = "make", "--old-file=.venv/.installed", "--old-file=.venv/tools/.installed"
    for target in TARGETS:
        yield {
            "target": target,
            **run(folder, *make, target, refusal="Vivado" if target == "overlay" else None),
        }


def main() -> None:
    known = [*dict.fromkeys(case.name for case in CASES), "make"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help=", ".join(known))
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"there is no {unknown.pop()}; choose from {', '.join(known)}")
    results = Results("interfaces")
    with tempfile.TemporaryDirectory() as temporary:
        (folder := Path(temporary)).joinpath("in").mkdir()
        rows = [row for case in CASES if case.name in names for row in rows_of(case, folder)]
        results.section("commands", "Commands and calls, in seconds and MB", rows)
        if "make" in names:
            results.section("targets", "Targets of make, in seconds and MB", list(make_rows(folder)))
    results.write(
        worst_ratio=max((row["ratio"] for row in rows), default=None),
        worst_growth=max((row["growth"] for row in rows if "growth" in row), default=None),
    )


if __name__ == "__main__":
    main()
