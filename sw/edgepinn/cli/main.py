"""The command line. Nothing heavy is imported until a command runs."""

import signal
import sys

import typer

from edgepinn.cli import (
    boards,
    compiling,
    controlling,
    fitting,
    overlays,
    quantizing,
    recordings,
    sweeping,
    thermal,
    tracking,
)
from edgepinn.cli.process import prepare_process
from edgepinn.errors import EdgepinnError

app = typer.Typer(
    help="Fit a differential equation to sensor logs, and quantize it for an FPGA.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (
    fitting,
    sweeping,
    quantizing,
    compiling,
    overlays,
    boards,
    recordings,
    thermal,
    tracking,
    controlling,
):
    app.add_typer(commands.app)


def main() -> None:
    # Like Ctrl-C, so that drafts and child processes are cleared.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    prepare_process(sys.argv[1:])
    try:
        app(prog_name="edgepinn")
    except EdgepinnError as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(
            f"error: this command needs {error.name}, which is not installed; "
            "a board's installation leaves out whatever fits, trains or compiles"
        )
    except OSError as error:
        sys.exit(
            f"error: {error}; check that the disks, that of $TMPDIR too, have room and may be written to"
        )
    except MemoryError:
        sys.exit("error: out of memory; fit a part of the record with --range, or use a larger machine")
