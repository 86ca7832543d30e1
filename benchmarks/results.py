"""Timing, tables and the JSON file that every benchmark leaves."""

import json
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console
from rich.table import Table
from sympy.core.cache import clear_cache

ROOT = Path(__file__).resolve().parents[1]
Result = TypeVar("Result")


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The median wall time in seconds. SymPy's cache is emptied first, so no repeat profits from another."""
    seconds = []
    for _ in range(repeats):
        clear_cache()
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def peer_python(environment: str) -> Path:
    return ROOT / "build/peers" / environment / "bin/python"


def run_peer(python: Path, script: str, data: Path, *options: str) -> dict[str, Any]:
    """What a script in benchmarks/peers prints as its `History`."""
    print(f"Running {script} {' '.join(options)}", file=sys.stderr)
    command = [python, ROOT / "benchmarks/peers" / script, data, *options]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, cwd=data.parent).stdout)


class Results:
    """Sections of rows. A row's `met` says whether it reaches its target."""

    def __init__(self, name: str) -> None:
        self.path = ROOT / "build" / "bench" / f"{name}.json"
        machine = f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
        self.content: dict[str, Any] = {"machine": machine}

    def section(self, key: str, title: str, rows: list[dict[str, Any]]) -> None:
        self.content[key] = rows
        columns = list(dict.fromkeys(column for row in rows for column in row))
        table = Table(*(column.replace("_", " ") for column in columns), title=title, title_justify="left")
        for row in rows:
            table.add_row(*(_cell(row.get(column)) for column in columns))
        Console(width=150, markup=False).print(table)

    def write(self, **headlines: Any) -> None:
        """And then exit non-zero if a row, or the headlines' own `met`, misses its target."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(headlines | self.content, indent=2, default=lambda value: value.item())
        self.path.write_text(text + "\n")
        print(*(f"{key}: {_cell(value)}" for key, value in headlines.items()), f"Wrote {self.path}", sep="\n")
        sections = {key: rows for key, rows in self.content.items() if isinstance(rows, list)}
        sections["the headlines"] = [headlines]
        if missed := [key for key, rows in sections.items() if False in [row.get("met") for row in rows]]:
            sys.exit(f"A target was missed in: {', '.join(missed)}")


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 1000 else f"{value:.0f}"
    return {"True": "yes", "False": "NO"}.get(str(value), str(value))
