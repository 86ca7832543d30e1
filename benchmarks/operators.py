"""The plate's operator, from five simulated cameras to a forecast, against the finite volumes of the simulated block.

One recording is calibrated, fused, fitted and quantized. A second, with the heater at another power and at other
times, gives the frames that forecasts start from. Forecasts begin every 5 s, so some span a switching.
"""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

import edgepinn
from benchmarks.results import Results
from edgepinn.runtime import load_deployment
from edgepinn.sim.rig import Rig, example_rig
from edgepinn.sim.rig_recording import record_rig

AHEAD = 10  # s, in steps of one
POWER = 0.7  # of the fitted recording's
HEATING = (18.0, 87.0)  # s
SECONDS = 140.0
PROBE_NOISE = 0.1  # K RMS. With no probe, the error that all the cameras share would stay in every frame.
LIMIT = 0.01


def plate_forecast() -> dict[str, Any]:
    """Errors are shares of the unseen run's range, in the worst forecast. An RMS is over the plate."""
    with tempfile.TemporaryDirectory() as scratch:
        unseen = _prepare(Path(scratch))
        return _judge(Path(scratch), unseen)


def _prepare(folder: Path) -> Rig:
    rig = example_rig()
    block = replace(rig.block, power=POWER * rig.block.power)
    unseen = replace(rig, block=block, heating=HEATING, seconds=SECONDS)
    record_rig(rig, folder / "fitted.mcap")
    record_rig(unseen, folder / "unseen.mcap", seed=1)
    # Corners clicked in one camera tell which is the block's origin.
    corners = {
        1: rig.cameras[1].optics.project(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * rig.size).round()
    }
    calibration, probe = folder / "calibration.json", folder / "probe.csv"
    times = np.arange(rig.seconds)
    readings = np.random.default_rng(0).normal(rig.truth(times, [0.02], [0.03]).ravel(), PROBE_NOISE)
    np.savetxt(
        probe, np.column_stack([times, readings]), delimiter=",", header="t (s),probe (K)", comments=""
    )
    edgepinn.calibrate(
        folder / "fitted.mcap",
        block=(*rig.size, rig.thickness),
        corners=corners,
        probe=probe,
        probe_columns=["T@20mm,30mm=probe"],
        out=calibration,
    )
    for name in ("fitted", "unseen"):
        edgepinn.fuse(folder / f"{name}.mcap", calibration=calibration, out=folder / f"{name}.nc")
    edgepinn.fit("heat-plate", folder / "fitted.nc", out=folder / "run")
    edgepinn.quantize(folder / "run", operator=True, max_dt=1.0)
    return unseen


def _judge(folder: Path, rig: Rig) -> dict[str, Any]:
    deployment = load_deployment(folder / "run")
    assert deployment.trunk
    with netCDF4.Dataset(folder / "unseen.nc") as file:
        times, x, y, fused = (np.ma.filled(file[name][:], np.nan) for name in ("t", "x", "y", "T"))
    chosen = np.searchsorted(times, np.arange(5, SECONDS - AHEAD, 5))
    starts, points = times[chosen], np.column_stack([grid.ravel() for grid in np.meshgrid(x, y)])
    now, later = (rig.truth(starts + ahead, x, y).reshape(len(starts), -1) for ahead in (0, AHEAD))
    frames, span = fused[chosen].reshape(now.shape), np.ptp(later)

    def forecast(frames: np.ndarray) -> np.ndarray:
        assert deployment.trunk
        states = np.array([deployment.trunk.project(points, {"T": frame}) for frame in frames])
        for step in range(AHEAD):
            heater = POWER * np.diff(np.clip([starts + step, starts + step + 1], *HEATING), axis=0)[0]
            states = deployment.run(np.column_stack([states, heater, np.ones(len(starts))]))[0]
        return deployment.trunk.values(states, points, "T")

    def rms(errors: np.ndarray) -> float:
        return float(np.sqrt(np.nanmean(errors**2, axis=1)).max() / span)

    errors = forecast(frames) - later
    return {
        "branch": "-".join(map(str, deployment.network.shape)),
        "range_K": float(span),
        "forecast_rms": rms(errors),
        "worst_point": float(np.abs(errors).max() / span),
        "from_true_frames_rms": rms(forecast(now) - later),
        "fused_frames_own_rms": rms(frames - now),
        "no_change_rms": rms(frames - later),
        "met": rms(errors) <= LIMIT,
    }


def main() -> None:
    results, figures = Results("operators"), plate_forecast()
    results.section("plate", f"The plate {AHEAD} s ahead, on unseen heating (simulated)", [figures])
    results.write(plate_forecast_error=figures["forecast_rms"])


if __name__ == "__main__":
    main()
