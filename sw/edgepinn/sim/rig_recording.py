"""The simulated rig, recorded by the simulated board."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from edgepinn.arrays import Floats
from edgepinn.sim.board import World, simulated_board
from edgepinn.sim.cameras import apparent
from edgepinn.sim.rig import Rig
from edgepinn.thermal.clocks import Clock

EMISSIVITY = 0.95
_TRUE_TIME = Clock()


@dataclass(frozen=True)
class _Scene:
    rig: Rig
    cameras: Sequence[int]
    clock: Clock

    def view(self, camera: int, times: Floats) -> Floats:
        return apparent(self.rig.readings(self.cameras[camera], self.clock.common(times)), EMISSIVITY)


def record_rig(
    rig: Rig,
    path: Path,
    rate: float = 8,
    cameras: Sequence[int] = range(5),
    clock: Clock = _TRUE_TIME,
    seed: int = 0,
) -> None:
    """One board records some of the rig's cameras, at `rate` subpages a second by a clock of its own."""
    dead = {index for index, number in enumerate(cameras) if rig.cameras[number].fault == "dead"}
    world = World(_Scene(rig, cameras, clock), pendulum=None, cameras=len(cameras), dead=dead, seed=seed)
    with simulated_board(world) as board:
        board.record(path, seconds=rig.seconds, emissivity=EMISSIVITY, rate=rate)
