"""The thermal half of the PDE benchmark: rods, strips and the simulated block."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.ndimage
import scipy.signal

import edgepinn
from benchmarks import fields
from benchmarks.pendulums import DATA
from benchmarks.results import run_peer, timed
from examples import simulated_block

Rows = Iterator[dict[str, Any]]

HEATERS = ("edge", "inside")
SMOOTHER_FRAMES = 51
RECIPES = {
    "as published": ("--seconds", "300"),
    "with a line search": ("--line-search", "--samples", "4608", "--collocation", "2000", "--seconds", "150"),
}


def rods() -> Rows:
    for name in fields.BRASS_RODS:
        seconds, run = timed(partial(fields.fit_rod, name))
        value, (low, high) = (
            run.parameters["alpha"].value * 1e6,
            np.multiply(run.parameters["alpha"].ci95, 1e6),
        )
        row = {"log": name, "seconds": seconds, "alpha_mm2_per_s": value, "ci95": f"{low:.1f} to {high:.1f}"}
        yield row | {"met": abs(value / 34 - 1) <= 0.05}


def strip(path: Path) -> dict[str, Any]:
    """Both residuals are over the same samples: those that are finite and within 10 sigma of a running median."""
    options = {"columns": ["T=:degC"], "rate": 1, "size": "32x24", "pitch": fields.STRIP_PITCH}
    seconds, run = timed(partial(edgepinn.fit, "heat-plate", path, **options))
    frames = np.fromfile(path, "<f4").reshape(-1, 24, 32)[1:] + 273.15
    median = scipy.ndimage.median_filter(np.nan_to_num(frames), (21, 1, 1), mode="mirror")
    sound = np.abs(frames - median) < 10 * np.nanquantile(np.abs(frames - median), 0.68)
    smooth = scipy.signal.savgol_filter(
        np.where(sound, frames, median).astype(float), SMOOTHER_FRAMES, 2, axis=0
    )
    fitted = fields.pictures(run, np.arange(len(frames)) + 1.0, fields.STRIP_PITCH, as_measured=True)
    ours, theirs = (float(np.sqrt(np.mean((frames - values)[sound] ** 2))) for values in (fitted, smooth))
    return {
        "recording": path.stem.split("-")[-1],
        "seconds": seconds,
        "rmse": ours,
        "smoother_rmse": theirs,
        "ratio": ours / theirs,
        "met": ours <= 1.3 * theirs,
        "diffusivity": "determined" if run.parameters["alpha"].identifiable else "not determined",
    }


def strips() -> Rows:
    return map(strip, sorted((DATA / "thermal-mlx90640-strip").glob("*.raw")))


def block(folder: Path) -> Rows:
    """Time and memory are those of the whole command, with start-up, reading and the report."""
    for heater in HEATERS:
        simulated = simulated_block.simulate(heater)
        simulated_block.save(simulated, folder / "block.npz")
        start = time.perf_counter()
        command = [
            sys.executable,
            "-m",
            "edgepinn",
            "fit",
            "heat-plate",
            folder / "block.npz",
            "--out",
            folder / "run",
        ]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        seconds, gigabytes = (
            time.perf_counter() - start,
            usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6),
        )
        if status:
            raise SystemExit("the fit of the block failed")
        run = edgepinn.load_run(folder / "run")
        error, off = (
            fields.block_rmse(run, simulated, stride=1),
            run.parameters["alpha"].value / simulated_block.ALPHA - 1,
        )
        row = {"heater": heater, "seconds": seconds, "peak_gb": gigabytes, "rmse": error, "alpha_off_by": off}
        yield row | {"met": error <= 0.1 and abs(off) <= 0.02 and gigabytes < 2}


def sparse_block() -> Rows:
    for heater in HEATERS:
        simulated = simulated_block.simulate(heater)
        ours, plain = (
            fields.block_rmse(fields.fit_block(simulated, every=500, method=method), simulated)
            for method in ("pinn", "network")
        )
        yield {
            "heater": heater,
            "rmse": ours,
            "no_physics": plain,
            "ratio": ours / plain,
            "met": ours <= plain / 3,
        }


def recipes(folder: Path, ours: dict[str, Any]) -> Rows:
    """A recipe that is still improving when its budget ends would take longer to reach its best."""
    simulated = simulated_block.simulate(ours["heater"])
    np.savez(
        folder / "recipe.npz", **fields.recipe_arrays(simulated.times, simulated.measured, simulated.truth)
    )
    for name, options in RECIPES.items():
        peer = run_peer(Path(sys.executable), "dissertation_heat.py", folder / "recipe.npz", *options)
        seconds, best = min(peer["history"], key=lambda entry: entry[1])
        yield {
            "recipe": name,
            "budget_seconds": int(options[-1]),
            "best_rmse": best,
            "at_seconds": seconds,
            "alphas_over_truth": " ".join(
                f"{alpha / simulated_block.ALPHA:.2f}" for alpha in peer["diffusivities"]
            ),
            "our_rmse": ours["rmse"],
            "speedup": seconds / ours["seconds"],
            "met": seconds >= 10 * ours["seconds"],
        }
