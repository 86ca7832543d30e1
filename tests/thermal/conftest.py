"""A recording of the simulated rig, and videos warped from a simulated block."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import edgepinn
from benchmarks.warps import Warped, warp_views
from edgepinn.sim.block import HeatedBlock
from edgepinn.sim.rig import Rig, example_rig
from edgepinn.sim.rig_recording import record_rig
from edgepinn.thermal.calibration import Calibration
from edgepinn.thermal.fusing import Fused

ROOM = 295.0


@dataclass(frozen=True)
class Experiment:
    rig: Rig
    recording: Path
    calibration: Calibration
    fused: Fused


@pytest.fixture(scope="session")
def experiment(tmp_path_factory):
    folder, rig = tmp_path_factory.mktemp("rig"), example_rig(120)
    record_rig(rig, folder / "rig.mcap", rate=4)
    calibration = edgepinn.calibrate(folder / "rig.mcap", block="80x60x3mm", out=folder / "rig.json")
    fused = edgepinn.fuse(folder / "rig.mcap", calibration=folder / "rig.json", out=folder / "rig.nc")
    return Experiment(rig, folder / "rig.mcap", calibration, fused)


@dataclass(frozen=True)
class Videos:
    times: np.ndarray
    kelvin: np.ndarray
    """The face of 80 x 60 mm, in cells of 2 mm."""
    warped: Warped
    calibration: Path

    @property
    def paths(self):
        return self.warped.videos

    def edit(self, number, change):
        with np.load(self.paths[number]) as stored:
            arrays = dict(stored)
        np.savez(self.paths[number], **arrays | {"T": change(arrays["T"])})


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    folder, times = tmp_path_factory.mktemp("videos"), np.linspace(0, 200, 50)
    kelvin = ROOM + HeatedBlock(40, 30, 2e-3, 1.5e-5, 18.0, (0, 2e-3), (0.01, 0.03)).rises(times - 10)
    warped = warp_views(times, kelvin, folder, background=ROOM)
    edgepinn.calibrate(*warped.videos, block="80x60mm", out=folder / "videos.json")
    return Videos(times, kelvin, warped, folder / "videos.json")


@pytest.fixture
def videos(originals, tmp_path):
    """A copy that a test may spoil. Camera 3 is turned a quarter, and reads 70 K low."""
    copies = [Path(shutil.copy(path, tmp_path)) for path in originals.paths]
    warped = Warped(copies, originals.warped.homographies)
    return Videos(originals.times, originals.kelvin, warped, originals.calibration)
