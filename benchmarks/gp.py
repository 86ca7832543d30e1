"""How often the Gaussian process's 95% bands hold the truth, and what pruning gains."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

import edgepinn
from benchmarks import linear, pruning
from benchmarks.pendulums import DATA
from benchmarks.results import Results
from edgepinn.arrays import NORMAL_95, Floats

CASES: dict[str, tuple[Callable[[int], linear.Case], int]] = {
    "spring": (linear.spring, 100),
    "spring, shaken at random": (partial(linear.spring, disturbance=0.05), 40),
    "diffusion": (linear.diffusion, 60),
    "diffusion, no conditions": (partial(linear.diffusion, conditions=False), 6),
    "diffusion, a term missing": (partial(linear.diffusion, forcing=0.3), 8),
}
"""With their numbers of seeds."""
PEER_SEEDS = 6
SPRING_LOG = DATA / "spring-disc-in-air/molla_durissima_discopieno_14.91945_0.2016_1.csv"


def ours(case: linear.Case) -> dict[str, float]:
    start = time.process_time()
    run = edgepinn.fit(case.model, case.samples, method="gp")
    table, found = edgepinn.predict(run, case.points), run.parameters
    seconds, mean = time.process_time() - start, table[case.field].to_numpy()
    intervals = [(found[name].ci95 or (np.nan, np.nan), value) for name, value in case.parameters.items()]
    held = float(np.mean([low <= value <= high for (low, high), value in intervals]))
    margin = table[f"{case.field}_high"].to_numpy() - mean
    return _scores(case, mean, margin) | {"intervals_hold": held, "cpu_s": seconds}


def scikit_learn(case: linear.Case) -> dict[str, float]:
    """A squared-exponential kernel with a length for each variable, by marginal likelihood. It has no physics."""
    *variables, values = case.samples.values()
    start, kernel = time.process_time(), ConstantKernel() * RBF([0.2] * len(variables)) + WhiteKernel(0.01)
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        process = GaussianProcessRegressor(kernel, normalize_y=True).fit(np.column_stack(variables), values)
    mean, deviation = process.predict(np.column_stack(list(case.points.values())), return_std=True)
    margin = NORMAL_95 * np.sqrt(deviation**2 - process.kernel_.k2.noise_level * values.var())
    seconds = time.process_time() - start
    return _scores(case, mean - case.parameters.get("zero", 0.0), margin) | {"cpu_s": seconds}


def _scores(case: linear.Case, mean: Floats, margin: Floats) -> dict[str, float]:
    errors, within = mean - case.truth, case.points["t"] <= next(iter(case.samples.values())).max()
    return {
        "bands_hold": float(np.mean(np.abs(errors) <= margin)),
        "rmse_in_record": float(np.sqrt(np.mean(errors[within] ** 2))),
    }


def simulated(name: str) -> dict[str, Any]:
    make, seeds = CASES[name]
    scores = pandas.DataFrame(ours(make(seed)) for seed in range(seeds))
    peer = pandas.DataFrame(scikit_learn(make(seed)) for seed in range(PEER_SEEDS)).mean()
    row = {"case": name, "seeds": seeds, **scores.mean(), "standard_error": scores["bands_hold"].sem()}
    return row | dict(peer.add_prefix("sklearn_")) | {"met": bool(0.9 <= row["bands_hold"] <= 0.99)}


def real_spring() -> list[dict[str, Any]]:
    """A real log has no truth but its readings, so the bands include the noise. The drag is taken as viscous."""
    log, rows = pandas.read_csv(SPRING_LOG, sep=";").dropna(subset="position"), []
    t, x = log["time"].to_numpy(), log["position"].to_numpy()
    splits = {
        "a fifth, at random": np.random.default_rng(0).random(len(t)) < 0.2,
        "2 s in every 10": (t - t[0]) % 10 > 8,
        "the last 40%": t > np.quantile(t, 0.6),
    }
    for name, out in splits.items():
        start = time.process_time()
        run = edgepinn.fit(
            "spring", {"t (s)": t[~out], "x (m)": x[~out]}, values={"quadratic": 0}, method="gp"
        )
        seconds, table = time.process_time() - start, edgepinn.predict(run, {"t": t[out]}, as_measured=True)
        held = np.mean((table["x_low"] <= x[out]) & (x[out] <= table["x_high"]))
        rmse = np.sqrt(np.mean((table["x"] - x[out]) ** 2))
        rows.append(
            {"held_out": name, "samples": (~out).sum(), "bands_hold": held, "rmse_m": rmse, "cpu_s": seconds}
        )
    return rows


def sections(results: Results) -> dict[str, Any]:
    rows = {name: simulated(name) for name in CASES}
    results.section("gp_simulated", "The Gaussian process on simulated data", list(rows.values()))
    results.section("gp_real_spring", "The Gaussian process on the real spring", real_spring())
    return {
        "gp_coverage_spring": rows["spring"]["bands_hold"],
        "gp_coverage_diffusion": rows["diffusion"]["bands_hold"],
    } | pruning.sections(results)
