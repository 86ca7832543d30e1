"""Takes Vivado's place on the PATH, in a test's own folder. It runs the real build.tcl, and builds nothing.

VIVADO_OUTCOME names what goes wrong, if anything does.
"""

import os
import sys
from pathlib import Path

from edgepinn.errors import ToolError
from edgepinn.vivado.standin.recorder import Recorder
from edgepinn.vivado.standin.shell import run_script

OUTCOME = os.environ["VIVADO_OUTCOME"]
CHECKS = ("no_clock", "unconstrained_internal_endpoints", "loops", "latch_loops")


class Flow(Recorder):
    def version(self, *, short: bool):
        return "2022.1" if OUTCOME == "old" else "2024.1.2"

    def set_msg_config(self, *, id_, new_severity):
        assert new_severity == "ERROR"

    def launch_runs(self, run, *, to_step, jobs):
        for name in ("runs/impl_1/overlay_wrapper.bit", "gen/sources_1/bd/overlay/hw_handoff/overlay.hwh"):
            file = Path(f"work/overlay.{name}")
            file.parent.mkdir(parents=True)
            file.write_bytes(b"A test's, and no bitstream: " + os.urandom(8))

    def wait_on_run(self, run):
        assert run == "impl_1"

    def open_run(self, run):
        assert run == "impl_1"

    def get_runs(self, name):
        return f"run:{name}"

    def get_property(self, name, target):
        if (name, target) == ("PROGRESS", "run:impl_1"):
            return "40%" if OUTCOME == "unrouted" else "100%"
        return super().get_property(name, target)

    def report_utilization(self, *, file):
        Path(file).touch()

    def report_timing_summary(self, *, file):
        lines = [f"1. checking {check} ({10 * (check == OUTCOME)})" for check in CHECKS]
        met = (
            "Timing constraints are not met."
            if OUTCOME == "slow"
            else "All user specified timing constraints are met."
        )
        Path(file).write_text("\n".join([*lines, met, ""]))


if __name__ == "__main__":
    assert sys.argv[1:4] == ["-mode", "batch", "-source"]
    Path("vivado.log").touch()
    try:
        if OUTCOME != "silent":
            print(run_script(Path(sys.argv[4]).resolve(), Flow(Path.cwd())))
    except ToolError as error:
        sys.exit(str(error))
