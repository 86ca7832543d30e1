"""The accelerator's driver: rows in SI through the DMA, and new weights without a new bitstream."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from edgepinn.arrays import Floats, Mask
from edgepinn.board.dma import Dma
from edgepinn.board.engine import Engine
from edgepinn.board.platform import Sleep, Window, stalled, wait_until
from edgepinn.board.registers.accelerator import CONTROL, ID, STATUS
from edgepinn.board.reload import check_loaded, reload_writes
from edgepinn.errors import BoardError
from edgepinn.runtime import Deployment, beats, load_deployment
from edgepinn.runtime.build import BUILD_FILE, Build
from edgepinn.runtime.widths import largest

KNOWN_VECTORS = 256
_DRAIN = 0.1  # s


class Accelerator:
    deployment: Deployment
    """The network that the hardware holds."""

    def __init__(self, registers: Window, dma: Dma, build: Build, clock_hz: int, sleep: Sleep) -> None:
        """It is of use once it has been given a `load`."""
        if (found := registers.read(ID.at())) != build.hardware_id:
            raise BoardError(
                f"the accelerator's hardware ID is {found:08x}, and {BUILD_FILE} describes {build.hardware_id:08x}: "
                "the bitstream is stale or another network's; copy all of one `make overlay`'s files together"
            )
        self.build = build
        self.engine = Engine(registers, build, clock_hz, sleep) if build.controls else None
        self._registers, self._dma, self._clock_hz, self._sleep = registers, dma, clock_hz, sleep

    def load(self, weights: Deployment | str | Path) -> None:
        """Take the weights and scales of a deployment, or of a run's folder, and check the answers."""
        deployment = weights if isinstance(weights, Deployment) else load_deployment(weights)
        writes = reload_writes(self.build, deployment.network)
        self._registers.write(CONTROL.at(), CONTROL.word(LOAD=1, CLEAR=1))
        wait_until(lambda: self._shows("IDLE"), self._sleep, _DRAIN, "rows are stuck in the accelerator")
        self.deployment = deployment
        for offset, value in writes:
            self._registers.write(offset, value)
        self.check()

    def check(self) -> None:
        """Hold the hardware to the integer reference, on inputs over their whole range and just beyond it."""
        limit = largest(self.build.input_bits)
        shape = KNOWN_VECTORS, self.build.shape[0]
        rng = np.random.default_rng(0)
        integers = rng.integers(-limit, limit + 1, shape, np.int64)
        integers[::4] = rng.choice(np.array([-limit - 1, -limit, 0, limit, limit + 1], np.int64), shape)[::4]
        question = beats.pack(self.build, integers)
        due = beats.respond(self.build, self.deployment.network, question)
        if wrong := int((self._exchange(question) != due).any(axis=1).sum()):
            raise BoardError(
                f"the accelerator gets {wrong} of {KNOWN_VECTORS} known vectors wrong; "
                "check that the overlay met its timing, and the board's power supply"
            )

    def run(self, inputs: ArrayLike, as_measured: bool = False) -> tuple[Floats, Mask]:
        """Outputs and out-of-range flags for rows in SI, as `Deployment.run` gives them."""
        evaluate = beats.evaluation(self.build, self.deployment, self._exchange)
        return self.deployment.run(np.asarray(inputs, np.float64), as_measured, evaluate)

    def _exchange(self, question: beats.Beats) -> beats.Beats:
        check_loaded(self._registers)
        if not self._shows("IDLE"):
            raise stalled("the accelerator still holds rows of a transfer that was cut off")
        return self._dma.exchange(
            question, self.build.output_width // 8, self.build.interval / self._clock_hz
        )

    def _shows(self, field: str) -> bool:
        return bool(STATUS[field].of(self._registers.read(STATUS.at())))
