"""A calibration and a fused field, scored against the simulated rig that they came from."""

import itertools
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import netCDF4
import numpy as np
from scipy.interpolate import RectBivariateSpline

import edgepinn
from benchmarks import warps
from edgepinn.sim.rig import Rig
from edgepinn.thermal.calibration import Calibration
from edgepinn.thermal.fusing import Fused

_STRETCHES = 10


class Field:
    """Without a probe the scale is relative, so one gain and one offset are taken out of its errors."""

    def __init__(self, path: Path, rig: Rig, origin: tuple[int, int]) -> None:
        with netCDF4.Dataset(path) as file:
            names = "t", "x", "y", "T", "uncertainty"
            self.t, self.x, self.y, self.kelvin, self.uncertainty = (
                np.array(file[name][:]) for name in names
            )
        x, y = (
            np.abs(along - side * end)
            for along, side, end in zip((self.x, self.y), rig.size, origin, strict=True)
        )
        self.truth = rig.truth(self.t, x, y)
        line = np.polyfit(self.truth.ravel(), self.kelvin.ravel(), 1)
        errors = self.kelvin - np.polyval(line, self.truth)
        self.error = float(np.sqrt(np.mean(errors**2)))
        self.coverage = float(np.mean(np.abs(errors) < 1.96 * self.uncertainty))

    def averaged(self, like: "Field") -> np.ndarray:
        """Over each tenth of the other field's time, at its cells. The truth is taken off, as the ticks differ."""
        edges = np.linspace(like.t[0], like.t[-1], _STRETCHES + 1)
        stretch, errors = np.digitize(self.t, edges[1:-1]), self.kelvin - self.truth
        means = [errors[stretch == index].mean(axis=0) for index in range(_STRETCHES)]
        return np.array([RectBivariateSpline(self.y, self.x, mean)(like.y, like.x) for mean in means])


def differences(singles: list[Field], like: Field) -> tuple[float, float]:
    """Of the pair of cameras that differ most: their mean in its worst tenth, and their mean absolute difference."""
    pairs = np.array([a - b for a, b in itertools.combinations([each.averaged(like) for each in singles], 2)])
    return float(np.abs(pairs.mean(axis=(2, 3))).max()), float(np.abs(pairs).mean(axis=(1, 2, 3)).max())


def alignment(calibration: Calibration, rig: Rig) -> tuple[float, tuple[int, int]]:
    projections = [lambda shares, each=each: each.optics.project(shares * rig.size) for each in rig.cameras]
    return warps.alignment(calibration, projections)


def fuse_alone(recording: Path, calibration: Calibration, number: int, folder: Path) -> Path:
    """One camera's field, with all the benefit of the joint calibration."""
    others = dict.fromkeys(calibration.cameras.keys() - {number}, "set aside")
    alone = replace(
        calibration, cameras={number: calibration.cameras[number]}, left_out=calibration.left_out | others
    )
    alone.save(folder / "alone.json")
    return edgepinn.fuse(recording, calibration=folder / "alone.json", out=folder / "alone.nc").path


def faults_are_named(fused: Fused, rig: Rig) -> bool:
    """The dead camera alone is left out, and the low one alone is said to be corrected."""
    dead, low = ([camera.fault for camera in rig.cameras].index(fault) for fault in ("dead", "low"))
    corrected = [warning for warning in fused.warnings if "corrected and used" in warning]
    return (
        list(fused.left_out) == [dead]
        and fused.left_out[dead].startswith("dead")
        and low in fused.clocks
        and [text.startswith(f"Camera {low} reads") and "K low and is rotated" in text for text in corrected]
        == [True]
    )


def cost(command: list) -> tuple[float, float]:
    """The CPU seconds and the peak gigabytes of a command on one thread."""
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    _, status, usage = os.wait4(
        subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | threads).pid, 0
    )
    if status:
        raise SystemExit(f"{' '.join(map(str, command))} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
