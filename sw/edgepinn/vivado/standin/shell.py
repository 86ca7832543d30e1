"""Runs Tcl in tclsh, with commands that Python answers."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path

from edgepinn.compilation import tools

Words = list[str]
"""One argument of a command, as the list that Vivado takes it for."""

_RELAY = Path(__file__).parent / "assets" / "relay.tcl"


class RefusalError(Exception):
    """Becomes a Tcl error, at the command that caused it."""


def run_script(script: Path, answer: Callable[[str, list[Words]], str]) -> str:
    """What the script printed. If it fails, the `ToolError` holds Tcl's trace."""
    printed = []
    with subprocess.Popen(
        [tools.require("tclsh"), _RELAY, script.name],
        cwd=script.parent,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as shell:
        assert shell.stdin
        assert shell.stdout
        for line in shell.stdout:
            if not line.startswith("relay "):
                printed.append(line)
                continue
            (command,), *arguments = (
                [bytes.fromhex(word).decode() for word in argument]
                for argument in json.loads(line.removeprefix("relay "))
            )
            try:
                reply = f"ok\n{answer(command, arguments)}"
            except RefusalError as refusal:
                reply = f"error\n{command}: {refusal}"
            print(reply, file=shell.stdin, flush=True)
    if shell.returncode:
        raise tools.failure(script.name, "".join(printed))
    return "".join(printed)
