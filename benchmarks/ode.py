"""Time to accuracy on ODEs, beside DeepXDE and SciPy shooting."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import dissertation, pendulums
from benchmarks.peers import shooting
from benchmarks.pendulums import GRID, Log, fit_ideal, ideal, rmse
from benchmarks.results import Results, peer_python, run_peer, timed

SEEDS = 20


def exact_points() -> list[dict[str, Any]]:
    random = np.random.default_rng(0)
    cases = {
        "10 even": ([np.linspace(0, 6, 10)], dissertation.EVEN[10]),
        "5 even": ([np.linspace(0, 6, 5)], dissertation.EVEN[5]),
        "10 random": (
            [np.sort(random.choice(GRID, 10, replace=False)) for _ in range(SEEDS)],
            dissertation.RANDOM[10],
        ),
        "5 random": (
            [np.sort(random.choice(GRID, 5, replace=False)) for _ in range(SEEDS)],
            dissertation.RANDOM[5],
        ),
        "first 5 adjacent": ([GRID[:5]], dissertation.ADJACENT[5]),
    }
    rows = []
    for name, (draws, (published, _)) in cases.items():
        fits = [timed(partial(fit_ideal, times, ideal(times)), 1 if len(draws) > 1 else 5) for times in draws]
        worst = max(rmse(run, GRID, ideal(GRID)) for _, run in fits)
        plain = rmse(fit_ideal(draws[0], ideal(draws[0]), method="network"), GRID, ideal(GRID))
        seconds = float(np.median([seconds for seconds, _ in fits]))
        row = {"points": name, "draws": len(draws), "seconds": seconds, "worst_rmse": worst}
        rows.append(row | {"no_physics": plain, "dissertation": published, "met": worst <= 1e-6})
    return rows


def noisy_points() -> list[dict[str, Any]]:
    times, rows = np.linspace(0, 6, 100), []
    for noise, (published, _) in dissertation.NOISY.items():
        noises = (np.random.default_rng(seed).normal(0, noise, len(times)) for seed in range(SEEDS))
        mean = float(np.mean([rmse(fit_ideal(times, ideal(times) + n), GRID, ideal(GRID)) for n in noises]))
        ratio = mean / published
        rows.append(
            {
                "noise": noise,
                "mean_rmse": mean,
                "dissertation": published,
                "ratio": ratio,
                "met": ratio <= 0.6,
            }
        )
    return rows


def against_deepxde(ours: dict[str, Any]) -> dict[str, Any]:
    times = np.linspace(0, 6, 10)
    with tempfile.TemporaryDirectory() as folder:
        points = Path(folder) / "points.npz"
        np.savez(points, t=times, phi=ideal(times), test_t=GRID, test_phi=ideal(GRID))
        peer = run_peer(peer_python("deepxde"), "deepxde_pendulum.py", points)
    seconds, best = min(peer["history"], key=lambda entry: entry[1])
    speedup = seconds / ours["seconds"]
    return {
        "seconds": ours["seconds"],
        "rmse": ours["worst_rmse"],
        "deepxde": peer["version"],
        "deepxde_seconds": seconds,
        "deepxde_best_rmse": best,
        "speedup": speedup,
        "met": speedup >= 50 and ours["worst_rmse"] <= best,
    }


def against_shooting(log: Log) -> dict[str, Any]:
    times, angles = log.read()
    seconds, run = timed(partial(pendulums.fit_pendulum, times, angles), 7)
    peer_seconds, _ = timed(partial(shooting.fit_pendulum, times, angles), 3)
    hand_seconds, _ = timed(partial(shooting.fit_pendulum, times, angles, exact_jacobian=True), 3)
    cut = pendulums.gaps(times)
    ours = rmse(pendulums.fit_pendulum(times[~cut], angles[~cut]), times[cut], angles[cut])
    peer = shooting.fit_pendulum(times[~cut], angles[~cut]).predict(times[cut])
    theirs = float(np.sqrt(np.mean((peer - angles[cut]) ** 2)))
    return {
        "log": log.name,
        "L": f"{run.parameters['L'].value:.5f}",
        "seconds": seconds,
        "shooting_seconds": peer_seconds,
        "speedup": peer_seconds / seconds,
        "held_out_rmse": ours,
        "shooting_held_out_rmse": theirs,
        "met": peer_seconds / seconds >= 10 and ours <= theirs,
        "speedup_over_hand_derived_jacobian": hand_seconds / seconds,
    }


def main() -> None:
    pendulums.require_data()
    results = Results("ode")
    fit_ideal(GRID[::10], ideal(GRID[::10]))  # Imports are not timed, and some happen on first use.
    results.section(
        "exact", "Ideal pendulum from exact points (simulated); target 1e-6", exact := exact_points()
    )
    results.section("noisy", "Ideal pendulum from 100 noisy points (simulated); target 0.6", noisy_points())
    logs = [against_shooting(log) for log in pendulums.LOGS]
    results.section(
        "logs", "Whole real logs, beside SciPy shooting; target 10 times, no worse held out", logs
    )
    print("Running DeepXDE, which takes over a minute.")
    deepxde = against_deepxde(exact[0])
    results.section("deepxde", "10 even points, beside DeepXDE; target 50 times", [deepxde])
    results.write(
        speedup_over_deepxde=deepxde["speedup"], speedup_over_shooting=min(row["speedup"] for row in logs)
    )


if __name__ == "__main__":
    main()
