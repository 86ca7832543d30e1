"""`make bench-capture`: five cameras and the IMU, simulated at the pins, then mutations and yosys's counts."""

import json
import tempfile
from pathlib import Path

from benchmarks.capture_mutations import MUTATIONS
from benchmarks.results import Results
from edgepinn.compilation.capture import capture_design
from edgepinn.compilation.iic import IIC
from edgepinn.compilation.resources import XC7Z020
from edgepinn.compilation.yosys import synthesize
from edgepinn.sim.runner import build
from tests.hw.capture.design import rig

CAMERAS = 5
RUNS = {
    "chess_32_hz": "Chess at 32 Hz",
    "interleaved_64_hz": "Interleaved at 64 Hz",
    "chess_64_hz_tuned": "Chess at 64 Hz, with SCL tuned to the wires' rise",
    "chess_64_hz": "Chess at 64 Hz, with the default timing",
}


def simulate(results: Results) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        simulation = build(rig(100_000_000, CAMERAS), optimization="-O2")
        simulation.run("benchmarks.capture_runs", folder=Path(scratch))
        runs = {name: json.loads(Path(scratch, f"{name}.json").read_text()) for name in RUNS}
    totals = {}
    for name, run in runs.items():
        cameras = run.pop("cameras")
        results.section(name, f"{RUNS[name]} (simulated)", cameras)
        sums = {key: sum(camera[key] for camera in cameras) for key in ("images_per_second", "lost", "torn")}
        errors = [camera["stamp_error_us"] for camera in cameras if camera["stamp_error_us"] is not None]
        totals[name] = {"run": name, **sums, "stamp_error_us": max(errors, default=0.0), **run}
    results.section("runs", "All cameras (simulated)", list(totals.values()))

    targets = totals["chess_32_hz"], totals["interleaved_64_hz"]
    return {
        **{key: totals["interleaved_64_hz"][key] for key in ("images_per_second", "lost", "torn")},
        "chess_images_per_second": totals["chess_32_hz"]["images_per_second"],
        "trigger_skew_us": max(run["trigger_skew_us"] for run in totals.values()),
        "stamp_error_us": max(run["stamp_error_us"] for run in totals.values()),
        "nothing_lost": not any(
            run[key] for run in targets for key in ("lost", "torn", "sets_lost", "imu_lost")
        ),
    }


def count(results: Results) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        block = capture_design(Path(scratch), CAMERAS)
        parts = {
            "capture block, with its guards": (1, synthesize(block)),
            "I2C controller": (CAMERAS + 1, synthesize(IIC)),
        }
    rows = [
        {"part": name, "copies": copies, **vars(found.resources), "delay_ns": found.delay_ns}
        for name, (copies, found) in parts.items()
    ]
    results.section("resources", "For the xc7z020, before routing (estimated by yosys)", rows)
    return {
        f"{name}_percent": 100 * sum(row["copies"] * row[key] for row in rows) / getattr(XC7Z020, key)
        for name, key in (("lut", "luts"), ("bram", "bram18"))
    }


def mutate(results: Results) -> dict:
    for one in {one.test: one for one in MUTATIONS}.values():
        one.check_unbroken()
    rows = [{"mutation": one.meaning, "bench": one.test, "caught": one.caught()} for one in MUTATIONS]
    results.section("mutation_runs", "The RTL broken on purpose", rows)
    return {"mutations": len(rows), "mutations_caught": sum(row["caught"] for row in rows)}


def main() -> None:
    results = Results("capture")
    found = simulate(results) | count(results) | mutate(results)
    met = (
        found["nothing_lost"]
        and found["trigger_skew_us"] <= 1
        and found["lut_percent"] <= 12
        and found["bram_percent"] <= 20
        and found["mutations_caught"] == found["mutations"]
    )
    results.write(**found, met=met)


if __name__ == "__main__":
    main()
