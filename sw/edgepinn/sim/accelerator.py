"""The accelerator's RTL in a simulator. It is generated afresh from the build, never read from a run."""

import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from edgepinn import sources
from edgepinn.arrays import Floats, Ints, Mask
from edgepinn.board.registers.accelerator import CONTROL
from edgepinn.board.reload import reload_writes
from edgepinn.compilation.design import Design
from edgepinn.compilation.folding import make_build
from edgepinn.compilation.resources import XC7Z020, Resources
from edgepinn.compilation.rtl import write_rtl
from edgepinn.errors import ToolError
from edgepinn.runtime import IntegerNetwork, load_deployment
from edgepinn.runtime.beats import Beats, evaluation
from edgepinn.runtime.build import BUILD_FILE, Build, load_build
from edgepinn.runtime.files import damaged
from edgepinn.sim import runner

_HARNESS = sources.HW / "accelerator/models/accelerator_harness.sv"
_ROWS_A_LAUNCH = 1 << 20
_ALWAYS = 1 << 16


@dataclass(frozen=True, eq=False)
class Answers:
    beats: Beats
    cycles: Ints
    """When each was taken, counted from the first input beat."""

    @property
    def latency(self) -> int:
        return int(self.cycles[0])

    @property
    def interval(self) -> int:
        return int(np.diff(self.cycles).max())


class SimulatedAccelerator:
    """`design` is by default the build with zeros for weights, so that one compiled simulation serves every refit."""

    def __init__(self, build: Build, simulator: str | None = None, design: Design | None = None) -> None:
        self.build, self.simulator = build, simulator
        self._scratch = tempfile.TemporaryDirectory()
        self.design = design or write_rtl(build, None, Path(self._scratch.name))

    @cached_property
    def _simulation(self) -> runner.Simulation:
        widths = {"INPUT_BITS": self.build.input_width, "OUTPUT_BITS": self.build.output_width}
        return runner.build(Design(_HARNESS.stem, [*self.design.files, _HARNESS], widths), self.simulator)

    def run(
        self,
        network: IntegerNetwork | None,
        beats: Beats,
        offered: float = 1,
        taken: float = 1,
        false_start: int = 0,
    ) -> Answers:
        """Load the network, if one is given, and stream the beats. Each side is willing in its share of cycles.

        Before the beats come `false_start` cycles of other rows, which a reset cuts off.
        """
        writes = (
            [(CONTROL.at(), CONTROL.word(LOAD=1)), *reload_writes(self.build, network)] if network else []
        )
        settings = {
            "rows": len(beats),
            "patience": 8 * len(writes) + false_start + 2 * self.build.latency + 100,
            "false_start": false_start,
            "offered": round(offered * _ALWAYS),
            "taken": round(taken * _ALWAYS),
        }
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "writes.hex").write_text("".join(f"{offset:x} {value:x}\n" for offset, value in writes))
            (folder / "rows.hex").write_text(beats[:, ::-1].tobytes().hex("\n", beats.shape[1]) + "\n")
            plusargs = [f"+{name}={value}" for name, value in settings.items()]
            self._simulation.run("edgepinn.sim.finishing", folder=folder, plusargs=plusargs)
            lines = np.frombuffer(bytes.fromhex((folder / "answers.hex").read_text()), dtype=np.uint8)
        lines = lines.reshape(-1, 8 + self.build.output_width // 8)
        if len(lines) != len(beats):
            raise ToolError(f"the simulated accelerator answered {len(lines)} of {len(beats)} rows")
        return Answers(lines[:, :7:-1].copy(), lines[:, :8].copy().view(">i8")[:, 0].astype(np.int64))


def infer_in_rtl(folder: Path, inputs: Floats, as_measured: bool) -> tuple[Floats, Mask]:
    """A run's present weights, loaded into the hardware that was last built for it, as the board's driver does."""
    build, deployment = load_build(folder), load_deployment(folder)
    planned = make_build(build.layers, build.controls)
    if planned.latency != build.latency or not Resources(**planned.estimate).within(XC7Z020):
        raise damaged(folder / BUILD_FILE, "this is not hardware that `compile` builds", "compile")
    accelerator = SimulatedAccelerator(build)
    evaluate = evaluation(build, deployment, lambda beats: accelerator.run(deployment.network, beats).beats)
    return deployment.run(inputs, as_measured, evaluate, _ROWS_A_LAUNCH)
