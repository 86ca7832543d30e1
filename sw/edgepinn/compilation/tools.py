"""The outside programs: those that `make tools` put in the environment come before those on the PATH."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from edgepinn.errors import ToolError

_LOG_LINES = 40


def search_path() -> str:
    return os.pathsep.join([str(Path(sys.prefix, "tools", "bin")), *os.get_exec_path()])


def find(name: str) -> str | None:
    return shutil.which(name, path=search_path())


def require(name: str) -> str:
    if path := find(name):
        return path
    raise ToolError(f"{name} is not on the PATH; run `make tools`, or install it from conda-forge")


def run(name: str, arguments: Sequence[str | Path], folder: Path) -> str:
    """What the program printed. A failure is a `ToolError` that quotes the end of it."""
    done = subprocess.run(
        [require(name), *arguments],
        cwd=folder,
        env=os.environ | {"PATH": search_path()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise failure(name, done.stdout)
    return done.stdout


def failure(what: str, log: str) -> ToolError:
    return ToolError("\n".join([f"{what} failed:", *log.splitlines()[-_LOG_LINES:]]))
