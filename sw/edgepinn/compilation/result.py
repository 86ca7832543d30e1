"""What `compile` made, and how it is told."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edgepinn.board.engine import plan_cycles
from edgepinn.compilation.folding import BUDGET, CLOCK_HZ, NAMES
from edgepinn.compilation.yosys import Synthesis
from edgepinn.runtime.build import BUILD_FILE, RTL_FOLDER, Build


@dataclass(frozen=True)
class Difference:
    """Of the hardware's integers from qonnx, in the worst output, as a fraction of half that output's span."""

    rows: int
    rms: float
    worst: float


@dataclass(frozen=True)
class CompileResult:
    folder: Path
    build: Build
    difference: Difference | None
    """For a file that came with no deployment file. A run's hardware is that file's network exactly."""
    synthesis: Synthesis | None

    def lines(self) -> Iterator[str]:
        build = self.build
        every = "cycle" if build.interval == 1 else f"{build.interval} cycles"
        yield f"Compiled a {'-'.join(map(str, build.shape))} network, hardware ID {build.hardware_id:08x}"
        yield (
            f"  a row every {every} ({CLOCK_HZ / build.interval:,.0f} a second at {CLOCK_HZ / 1e6:g} MHz), "
            f"answered {build.latency} cycles later"
        )
        for number, layer in enumerate(build.layers, start=1):
            kind = f"{layer.activation.function} neurons" if layer.activation else "outputs"
            yield f"  layer {number}: {layer.outputs} {kind}, folded to PE {layer.pe} and SIMD {layer.simd}"
        if build.controls:
            cycles = plan_cycles(build, rollouts=1000, horizon=30, terms=2)
            yield f"  a rollout engine, which plans with 1,000 rollouts of 30 steps in {cycles:,} cycles at best"
        yield f"  {'xc7z020':12}{'estimated':>10}{'by yosys' if self.synthesis else '':>10}{'available':>11}"
        for name, label in NAMES.items():
            counted = f"{getattr(self.synthesis.resources, name):,}" if self.synthesis else ""
            yield f"  {label:12}{build.estimate[name]:>10,}{counted:>10}{getattr(BUDGET, name):>11,}"
        if self.synthesis:
            yield f"  longest path by yosys, with no routing: {self.synthesis.delay_ns:.2f} ns"
        if found := self.difference:
            yield f"On {found.rows:,} random rows the integers " + (
                f"differ from qonnx by {found.rms:.1e} of half an output's span (RMS), and {found.worst:.1e} at worst"
                if found.worst
                else "equal qonnx's outputs"
            )
        yield f"Wrote {self.folder / RTL_FOLDER} and {self.folder / BUILD_FILE}"
