"""The board's software: conversion against Melexis's example and Adafruit's library, recording, and reading back."""

import multiprocessing
import resource
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import edgepinn
from benchmarks.peers.adafruit import Adafruit
from benchmarks.results import ROOT, Results
from edgepinn.sensors.mlx90640 import Mlx90640
from edgepinn.sensors.recording import Recording
from edgepinn.sensors.samples import ZERO_CELSIUS, Fault, Subpage, Subpages
from edgepinn.sim.board import WarmSpot, World
from edgepinn.sim.board.model import Model
from edgepinn.sim.cameras import SimulatedCamera

MELEXIS = ROOT.parent / "shared/data/mlx90640-melexis"
BATCHES = (1, 32, 256)  # subpages a call; a recording is read in blocks of about the last
DURATIONS = (60, 900)  # s


def example():
    """An EEPROM, two subpages of 834 words, and Melexis's temperatures; without those, a simulated camera's."""
    if MELEXIS.is_dir():
        eeprom, *frames = (
            np.loadtxt(MELEXIS / f"{name}.csv", np.uint16, delimiter=",", skiprows=1, usecols=2)
            for name in ("eeprom", "subpage0", "subpage1")
        )
        return (
            eeprom,
            frames,
            np.loadtxt(MELEXIS / "expected_after_subpage1.csv", delimiter=",") + ZERO_CELSIUS,
        )
    print(
        f"Melexis's example is not in {MELEXIS}, so the error is not measured and a simulated camera is timed."
    )
    camera = SimulatedCamera(0)
    words = camera.words(WarmSpot().view(0, np.zeros(2)), [0, 1], 0x1901)
    return camera.eeprom, [np.array([*words[number], 0x1901, number], np.uint16) for number in (0, 1)], None


def conversion(results):
    eeprom, frames, expected = example()
    ours, theirs, lists = Mlx90640(eeprom), Adafruit(eeprom), [frame.tolist() for frame in frames]
    pair = [Subpage(0, 0, 0, Fault.NONE, int(frame[833]), int(frame[832]), frame[:832]) for frame in frames]
    works = {
        0: lambda: [theirs.convert(frame, 1.0) for frame in lists],
        1: lambda: [ours.convert_one(one.words, one.number, one.control, 1.0) for one in pair],
        **{size: partial(ours.convert, Subpages.stack(pair * (size // 2)), 1.0) for size in BATCHES[1:]},
    }
    # In turns, and the best of each, so that other load on the machine favours neither.
    timers = {size: timeit.Timer(work, timer=time.process_time) for size, work in works.items()}
    calls = {0: 5, 1: 200, 32: 25, 256: 5}  # about 10 ms of each
    rounds = [[timers[size].timeit(n) / n / max(size, 2) for size, n in calls.items()] for _ in range(60)]
    peer, *own = np.min(rounds, axis=0)
    images = [theirs.kelvin, *(np.fmax(*works[size]()[:2]) for size in BATCHES)]
    errors = [None if expected is None else float(np.abs(image - expected).max()) for image in images]
    rows = [
        {"library": "Adafruit", "subpages_a_call": 1, "us_a_subpage": peer * 1e6, "error_kelvin": errors[0]}
    ]
    for size, seconds, error in zip(BATCHES, own, errors[1:], strict=True):
        row = {
            "library": "edgepinn",
            "subpages_a_call": size,
            "us_a_subpage": seconds * 1e6,
            "error_kelvin": error,
        }
        rows.append(row | {"speedup": peer / seconds, "met": peer / seconds >= 50 and (error or 0) <= 0.005})
    results.section("conversion", "Conversion, in CPU time; the error is against Melexis's example", rows)
    return {
        "melexis_max_error_kelvin": None if expected is None else max(errors[1:]),
        "conversion_speedup_over_adafruit": peer / own[-1],
        "single_subpage_speedup_over_adafruit": peer / own[0],
    }


class TimedModel(Model):
    """The simulated sensors and logic work while the driver sleeps, which on a board costs nothing."""

    simulating = 0.0

    def sleep(self, seconds):
        start = time.thread_time()
        super().sleep(seconds)
        self.simulating += time.thread_time() - start


def record(path, seconds):
    model = TimedModel(World())
    with model.board() as board:
        survey = board.record(path, seconds, emissivity=0.95).survey
    subpages = sum(camera.count for camera in survey.cameras)
    return {"subpages": subpages, "lost_sets": survey.lost, "simulation_cpu_s": model.simulating}


def read(path, _):
    return {"subpages": sum(len(readings.times) for readings in Recording(path).temperatures())}


def convert(path, _):
    return {"subpages": sum(one.count for one in edgepinn.convert(path, path.with_suffix("")).survey.cameras)}


def measure(work, path, seconds):
    start = time.process_time()
    row = work(path, seconds)
    appending = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    cpu = time.process_time() - start + appending - row.get("simulation_cpu_s", 0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {
        "work": work.__name__,
        "seconds": seconds,
        "cpu_s": cpu,
        "speedup": seconds / cpu,
        "peak_mb": peak,
    } | row


def recording(results):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for work in (record, read, convert):
            for seconds in DURATIONS:
                # A process of its own, for its peak of memory.
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                    rows.append(
                        process.submit(measure, work, Path(folder, f"{seconds}.mcap"), seconds).result()
                    )
    short, long = rows[:2]
    growth = long["peak_mb"] - short["peak_mb"]
    long["met"] = long["speedup"] >= 30 and growth < 0.25 * short["peak_mb"] and not long["lost_sets"]
    results.section("recording", "Five simulated cameras at 32 Hz and the IMU, through the drivers", rows)
    return {"recording_speedup_over_real_time": long["speedup"], "recording_memory_growth_mb": growth}


def main():
    results = Results("board")
    results.write(**conversion(results), **recording(results))


if __name__ == "__main__":
    main()
