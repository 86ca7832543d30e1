"""Learned laws on real logs and on simulated ones, and a neural ODE beside torchdiffeq."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.integrate import odeint
from scipy.optimize import least_squares
from scipy.signal import savgol_filter

import edgepinn
from benchmarks import laws, pendulums
from benchmarks.results import ROOT, Results, timed
from edgepinn.arrays import Floats

Row = dict[str, Any]
SPRING = "spring-disc-in-air/molla_durissima_discopieno_14.91945_0.2016_1.csv"
TARGETED = ("ferrucci", "multiarm", "molla_durissima")
SEEN = 0.6
SEEDS = range(100, 105)
SMOOTHING = 15  # samples


def _rms(errors: Any) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def _textbook(run: edgepinn.Run, times: Floats, readings: Floats, seen: int) -> Floats:
    """The model with constant viscous friction, fitted to the first samples by SciPy from `run`'s values."""
    found = {name: parameter.value for name, parameter in run.parameters.items()}
    stiffness, shape = (9.81 / found["L"], np.sin) if "L" in found else (found["omega"] ** 2, np.positive)

    def read(unknowns: Floats, count: int) -> Floats:
        def rates(y: Floats, _: float) -> list[float]:
            return [y[1], -unknowns[1] * y[1] - unknowns[0] * shape(y[0])]

        return odeint(rates, unknowns[3:], times[:count], rtol=1e-10, atol=1e-12)[:, 0] + unknowns[2]

    start = [stiffness, found["viscous"], found["zero"], *run.report["initial_states"][0].values()]
    best = least_squares(
        lambda unknowns: read(unknowns, seen) - readings[:seen], start, x_scale="jac", ftol=1e-4
    )
    return read(best.x, len(times))[seen:]


def forecast(name: str, times: Floats, readings: Floats, model: str) -> Row:
    sensor, unused = ("x", ["quadratic"]) if model == "spring" else ("phi", ["quadratic", "dry"])
    seen = int(np.searchsorted(times, times[0] + SEEN * np.ptp(times), side="right"))
    log, truth = {"t": times[:seen], sensor: readings[:seen]}, readings[seen:]
    viscous = edgepinn.fit(model, log, values=dict.fromkeys(unused, 0))
    seconds, run = timed(partial(edgepinn.fit, f"{model}-learned", log))
    ours = edgepinn.predict(run, {"t": times[seen:]}, as_measured=True)
    drifting = edgepinn.predict(viscous, {"t": times[seen:]}, as_measured=True, bands=False)
    error, textbook = _rms(ours[sensor] - truth), _rms(_textbook(viscous, times, readings, seen) - truth)
    return {
        "log": name,
        "neurons": sum(law["neurons"] for law in run.report["laws"].values()),
        "seconds": seconds,
        "rmse": error,
        "band_holds": float(np.mean((ours[f"{sensor}_low"] <= truth) & (truth <= ours[f"{sensor}_high"]))),
        "textbook_rmse": textbook,
        "gain": textbook / error,
        "gain_over_viscous_with_drift": _rms(drifting[sensor] - truth) / error,
    } | ({"met": textbook >= 2 * error} if name in TARGETED else {})


def recovery(name: str, case: laws.Case) -> list[Row]:
    fits, rows = [timed(partial(case.fit, seed)) for seed in SEEDS], []
    for law in case.laws:
        errors, held = np.transpose([case.judge(run, law) for _, run in fits])
        row = {"case": name, "law": law, "seconds": float(np.median([seconds for seconds, _ in fits]))}
        rows.append(
            row | {"worst_error": errors.max(), "band_holds": held.mean(), "met": errors.max() <= 0.05}
        )
    return rows


def against_torchdiffeq(log: pendulums.Log) -> Row:
    """Both forecast each gap from the same smoothed state, the last that no held-out sample enters."""
    times, angles = log.read()
    step, cut = float(np.median(np.diff(times))), pendulums.gaps(times)
    states = np.column_stack([savgol_filter(angles, SMOOTHING, 5, order, step) for order in (0, 1)])
    states[np.convolve(cut, np.ones(SMOOTHING), "same") > 0] = np.nan
    firsts = np.flatnonzero(np.diff(cut * 1) > 0) - SMOOTHING // 2
    ahead = firsts + np.arange(round(5 / step) + SMOOTHING // 2)[:, None]

    seen = {"t": times[~cut], "phi": angles[~cut]}
    seconds, run = timed(partial(edgepinn.fit, "pendulum", seen, method="node"), 3)
    ours = [
        edgepinn.predict(
            run, {"t": step * np.arange(len(ahead))}, initial={"phi": phi, "phi_dot": rate}, bands=False
        )
        for phi, rate in states[firsts]
    ]
    error = _rms(np.column_stack([table["phi"] for table in ours]) - angles[ahead])
    with tempfile.TemporaryDirectory() as folder:
        points = Path(folder) / "points.npz"
        np.savez(points, step=step, states=states, starts=states[firsts], truth=angles[ahead])
        command = [sys.executable, ROOT / "benchmarks/peers/torchdiffeq_pendulum.py", points]
        environment = os.environ | {"PYTHONPATH": str(ROOT / "build/peers/torchdiffeq")}
        peer = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, env=environment).stdout)
    peer_seconds, best = min(peer["history"], key=lambda entry: entry[1])
    return {
        "log": log.name,
        "seconds": seconds,
        "rmse": error,
        "torchdiffeq": peer["version"],
        "its_seconds": peer_seconds,
        "its_best_rmse": best,
        "its_last_rmse": peer["history"][-1][1],
        "speedup": peer_seconds / seconds,
        "met": error <= best and peer_seconds >= 10 * seconds,
    }


def sections(results: Results) -> dict[str, Any]:
    times, positions = np.loadtxt(
        pendulums.DATA / SPRING, delimiter=";", skiprows=1, usecols=(0, 1), unpack=True
    )
    ahead = [forecast(log.name, *log.read(), "pendulum") for log in pendulums.LOGS]
    ahead.append(forecast("molla_durissima", times, positions, "spring"))
    results.section(
        "learned_forecasts", f"Fitted on the first {SEEN:.0%}, the rest forecast; target gain 2", ahead
    )
    known = [row for name, case in laws.CASES.items() for row in recovery(name, case)]
    results.section("learned_laws", f"Known laws, {len(SEEDS)} simulated records each; target 0.05", known)
    node = against_torchdiffeq(pendulums.LOGS[0])
    results.section(
        "neural_ode", "A neural ODE, forecasting 5 s cut from every 30 s (rad); target 10", [node]
    )
    return {
        "learned_friction_forecast_gain": float(
            np.median([r["gain"] for r in ahead if r["log"] in TARGETED])
        ),
        "learned_law_worst_error": max(row["worst_error"] for row in known),
        "neural_ode_speedup": node["speedup"],
    }
