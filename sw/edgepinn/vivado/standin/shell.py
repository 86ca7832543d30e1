"""Runs Tcl in tclsh, with commands that an object answers.

Each command is the public method of its name, and its options are that method's keyword arguments.
"""

import inspect
import json
import subprocess
from pathlib import Path

from edgepinn.compilation import tools

Words = list[str]
"""One argument of a command, as the list that Vivado takes it for."""

_RELAY = Path(__file__).parent / "assets" / "relay.tcl"


class RefusalError(Exception):
    """Becomes a Tcl error, at the command that caused it."""


def run_script(script: Path, tool: object) -> str:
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
                reply = f"ok\n{_call(tool, command, arguments)}"
            except RefusalError as refusal:
                reply = f"error\n{command}: {refusal}"
            print(reply, file=shell.stdin, flush=True)
    if shell.returncode:
        raise tools.failure(script.name, "".join(printed))
    return "".join(printed)


def _call(tool: object, command: str, arguments: list[Words]) -> str:
    method = getattr(tool, command, None)
    if command.startswith("_") or not inspect.ismethod(method):
        raise RefusalError("no such command")
    signature = inspect.signature(method)
    plain: list[str | Words] = []
    options: dict[str, str | Words | bool] = {}
    rest = iter(arguments)
    for words in rest:
        word = " ".join(words)
        if not word.startswith("-"):
            plain.append(word)
        elif not (option := signature.parameters.get(word[1:]) or signature.parameters.get(word[1:] + "_")):
            raise RefusalError(f"no such option as {word}")
        elif option.annotation is bool:
            options[option.name] = True
        else:
            options[option.name] = next(rest) if word == "-dict" else " ".join(next(rest))
    try:
        signature.bind(*plain, **options)
    except TypeError as error:
        raise RefusalError(str(error)) from None
    return method(*plain, **options) or ""
