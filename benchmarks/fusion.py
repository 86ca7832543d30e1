"""Five cameras to one field: alignment, error, diffusivity, clocks, real frames and speed.

All recordings are simulated, and go through the simulated board. No seed of `SEEDS` was used in development.
"""

import itertools
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import edgepinn
from benchmarks import rigs, warps
from benchmarks.pendulums import DATA
from benchmarks.results import Results
from edgepinn.sim.rig import example_rig, random_rig
from edgepinn.sim.rig_recording import record_rig
from edgepinn.thermal.clocks import Clock
from edgepinn.thermal.geometry import SQUARE

Rows = Iterator[dict[str, Any]]

SEEDS = range(5001, 5011)
CLOCK_SEEDS = range(6001, 6004)
SHARP = 4  # times the heater's usual power: the block rises by 120 to 280 K, as under a soldering iron
LONG_SECONDS, LONG_RATE = 900, 32


def ten_rigs(folder: Path) -> Rows:
    for seed in SEEDS:
        rig, recording = random_rig(seed), folder / f"{seed}.mcap"
        record_rig(rig, recording, seed=seed)
        calibration = edgepinn.calibrate(recording, block=(*rig.size, rig.thickness), out=folder / "all.json")
        alignment, origin = rigs.alignment(calibration, rig)
        fused = edgepinn.fuse(recording, calibration=folder / "all.json", out=folder / "all.nc")
        field = rigs.Field(fused.path, rig, origin)
        singles = [
            rigs.Field(rigs.fuse_alone(recording, calibration, number, folder), rig, origin)
            for number in calibration.cameras
        ]
        difference, absolute = rigs.differences(singles, field)
        ratio = field.error / min(single.error for single in singles)
        alpha = edgepinn.fit("heat-plate", fused.path).parameters["alpha"]
        off, named = abs(alpha.value / rig.block.alpha - 1), rigs.faults_are_named(fused, rig)
        recording.unlink()
        yield {
            "seed": seed,
            "alignment_pixels": alignment,
            "difference_K": difference,
            "absolute_K": absolute,
            "error_K": field.error,
            "over_best_single": ratio,
            "within_95": field.coverage,
            "faults_named": named,
            "alpha_off_by": off,
            "alpha_in_interval": bool(alpha.ci95) and alpha.ci95[0] <= rig.block.alpha <= alpha.ci95[1],
            "met": alignment <= 0.25 and difference < 0.3 and ratio <= 0.75 and named and off <= 0.02,
        }


def clocks(folder: Path) -> Rows:
    """A board for each camera. The error is the worst over the whole recording, and over the boards."""
    for seed, scene in itertools.product(CLOCK_SEEDS, ("sharp", "mild", "smooth")):
        rig, random = random_rig(seed), np.random.default_rng(seed)
        if scene == "sharp":
            rig = replace(rig, block=replace(rig.block, power=SHARP * rig.block.power))
        elif scene == "smooth":
            rig = replace(rig, heating=(-30.0, 2 * rig.seconds))
        live = [number for number, camera in enumerate(rig.cameras) if camera.fault != "dead"]
        offsets = random.permutation(np.linspace(-3, 3, len(live)))
        true = [Clock(offset, random.uniform(-3e-3, 3e-3)) for offset in offsets]
        files = [folder / f"{seed}-{scene}-{number}.mcap" for number in live]
        for number, clock, file in zip(live, true, files, strict=True):
            record_rig(rig, file, cameras=[number], clock=clock, seed=seed + 100 * number)
        edgepinn.calibrate(*files, block=(*rig.size, rig.thickness), out=folder / "boards.json")
        found = edgepinn.fuse(*files, calibration=folder / "boards.json", out=folder / "boards.nc").clocks
        row = {"seed": seed, "scene": scene, "undetermined": sum(c.error is None for c in found.values())}
        if scene == "smooth" or row["undetermined"]:
            yield row | {"met": scene == "smooth" and row["undetermined"] == len(live) - 1}
            continue
        ends = np.array([0, rig.seconds])
        common = [clock.common(true[number].own(ends)) for number, clock in found.items()]
        error = float(np.ptp(common, axis=0).max())
        row |= {"error_s": error, "stated_sd_s": max(clock.error for clock in found.values())}
        yield row | ({"met": error <= 0.1 and len(found) == len(live)} if scene == "sharp" else {})


def flir(folder: Path) -> Rows:
    """The frames are the face of a block before a wall at 288 K, or a part of them is marked by rough corners."""
    times, frames = warps.flir_frames(DATA / "thermal-flir-laser-spot")
    cases = {
        "whole frames": (frames, None),
        "64x48 around the spot": (frames[:, 22:70, 34:98], None),
        "no outline, corners 0.4 pixel off": (frames, (34, 22, 64, 48)),
    }
    for seed, (name, (kelvin, face)) in enumerate(cases.items(), SEEDS[0]):
        warped, random = warps.warp_views(times, kelvin, folder, seed, face), np.random.default_rng(seed)
        corners = {n: random.normal(each(SQUARE), 0.4) for n, each in enumerate(warped.homographies) if face}
        calibration = edgepinn.calibrate(
            *warped.videos, block="80x60mm", out=folder / "flir.json", corners=corners
        )
        error, mutual = (
            warps.alignment(calibration, warped.homographies)[0],
            warps.mismatch(calibration, warped),
        )
        row = {
            "face": name,
            "cameras": len(calibration.cameras),
            "to_truth_pixels": error,
            "mutual_pixels": mutual,
        }
        yield row | {
            "met": (mutual if face else error) <= 0.25 and len(calibration.cameras) == len(warped.videos)
        }


def long_recording(folder: Path) -> Rows:
    """Of the whole commands on one thread, with start-up and the report. All five cameras work."""
    rig, recording = example_rig(LONG_SECONDS), folder / "long.mcap"
    record_rig(
        replace(rig, cameras=tuple(replace(each, fault=None) for each in rig.cameras)), recording, LONG_RATE
    )
    commands = {
        "calibrate": ["--block", "80x60x3mm", "--out", folder / "long.json"],
        "fuse": ["--calibration", folder / "long.json", "--out", folder / "long.nc"],
    }
    for name, options in commands.items():
        seconds, gigabytes = rigs.cost([sys.executable, "-m", "edgepinn", name, recording, *options])
        row = {
            "command": name,
            "cpu_seconds": seconds,
            "times_real_time": LONG_SECONDS / seconds,
            "peak_gb": gigabytes,
        }
        yield row | {"met": seconds <= LONG_SECONDS / 30 and gigabytes < 1}


def _announced(row: dict[str, Any]) -> dict[str, Any]:
    print(
        "...",
        *(
            f"{key}={value:.3g}" if isinstance(value, float) else f"{key}={value}"
            for key, value in row.items()
        ),
    )
    return row


def main() -> None:
    results = Results("fusion")
    sections = {
        # First, since a child reports no less memory than this process had when it started it.
        "long": ("Fifteen simulated minutes of five cameras at 32 Hz", long_recording),
        "rigs": ("Ten simulated rigs", ten_rigs),
        "clocks": ("Simulated boards up to 6 s apart, drifting by up to 0.3%", clocks),
        "flir": ("Views warped from real FLIR frames", flir),
    }
    if not DATA.is_dir():
        print(f"Skipping the FLIR frames: {DATA} is absent.")
        del sections["flir"]
    with tempfile.TemporaryDirectory() as folder:
        for key, (title, rows) in sections.items():
            results.section(key, title, list(map(_announced, rows(Path(folder)))))
    ten, fuse = results.content["rigs"], results.content["long"][-1]
    results.write(
        alignment_rms_pixels=max(row["alignment_pixels"] for row in ten),
        alpha_relative_error=max(row["alpha_off_by"] for row in ten),
        mean_difference_kelvin=max(row["difference_K"] for row in ten),
        fused_over_best_single=max(row["over_best_single"] for row in ten),
        times_real_time=fuse["times_real_time"],
        peak_gb=fuse["peak_gb"],
        met=all(row.get("met", True) for key in sections for row in results.content[key]),
    )


if __name__ == "__main__":
    main()
