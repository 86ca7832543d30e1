"""PDEs beside the PINN libraries and classical solvers; and thermal data, simulated and real."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

import edgepinn
from benchmarks import exact, pendulums, thermal
from benchmarks.fields import grid_of, relative_error
from benchmarks.peers import classical
from benchmarks.results import Results, peer_python, run_peer, timed

Rows = list[dict[str, Any]]

TOLERANCES = (1e-1, 1e-2, 1e-3, 1e-4, 1e-6, 1e-8, 1e-10)
TARGETS = {
    "burgers": 1e-4,
    "wave": 1e-6,
    "diffusion": 1e-6,
    "laplace": 1e-6,
    "kdv": 2e-4,
    "schroedinger": 2e-4,
}
REFERENCES = {"kdv": "KdV.mat", "schroedinger": "NLS.mat"}
PEERS = {
    "jinns, SSBroyden": ("jinns", "jinns_burgers.py", "--optimizer", "ssbroyden", "--seconds", "160"),
    "jinns, natural gradient": (
        "jinns",
        "jinns_burgers.py",
        "--optimizer",
        "natural-gradient",
        "--seconds",
        "120",
    ),
    "DeepXDE": ("deepxde", "deepxde_burgers.py", "--seconds", "240"),
}
USEFUL_ERROR = 0.5
"""Above this an answer is hardly better than zero, which an untrained network gives at once."""


def bundled() -> Iterator[dict[str, Any]]:
    for name in (*TARGETS, "poisson-l-shape"):
        seconds, run = timed(partial(edgepinn.fit, name), 3 if name in TARGETS else 1)
        grid, key = grid_of(run), name.replace("-", "_")
        if name in REFERENCES:
            arrays = scipy.io.loadmat(pendulums.DATA / "reference-raissi" / REFERENCES[name])
            grid, truth = [arrays["tt"].ravel(), arrays["x"].ravel()], arrays["uu"].T
        else:
            truth = getattr(exact, key)(*np.meshgrid(*grid, indexing="ij"))
        error = relative_error(run, lambda *_, truth=truth: truth, grid)
        peer_seconds, solved = timed(partial(getattr(classical, key), *grid), 3)
        known = np.isfinite(truth) & np.isfinite(solved)
        yield {
            "model": name,
            "seconds": seconds,
            "error": error,
            "estimated": run.report["error_estimate"],
            "target": TARGETS.get(name),
            "met": error <= TARGETS[name] if name in TARGETS else None,
            "classical_seconds": peer_seconds,
            "classical_error": float(np.linalg.norm((solved - truth)[known]) / np.linalg.norm(truth[known])),
        }


def burgers_ladder() -> Rows:
    fits = {
        tolerance: timed(partial(edgepinn.fit, "burgers", tolerance=tolerance), 5) for tolerance in TOLERANCES
    }
    return [
        {"tolerance": t, "seconds": s, "error": relative_error(run, exact.burgers)}
        for t, (s, run) in fits.items()
    ]


def against_peers(ladder: Rows, folder: Path) -> Iterator[dict[str, Any]]:
    """Each error that a peer reaches, against our quickest whole solve that is at least as good."""
    t, x = (
        values.ravel()
        for values in np.meshgrid(np.linspace(0, 1, 101), np.linspace(-1, 1, 256), indexing="ij")
    )
    np.savez(folder / "burgers.npz", test_t=t, test_x=x, test_u=exact.burgers(t, x))
    for name, (environment, script, *options) in PEERS.items():
        history = run_peer(peer_python(environment), script, folder / "burgers.npz", *options)["history"]
        ratios = [
            (seconds / min(row["seconds"] for row in ladder if row["error"] <= error), error)
            for seconds, error in history
            if error <= USEFUL_ERROR
        ]
        (seconds, best), (least, at) = (
            min(history, key=lambda entry: entry[1]),
            min(ratios, default=(None, None)),
        )
        yield {
            "peer": name,
            "budget_seconds": int(options[-1]),
            "best_error": best,
            "at_seconds": seconds,
            "speedup_at_its_best": seconds / min(row["seconds"] for row in ladder if row["error"] <= best),
            "least_speedup": least,
            "at_error": at,
            "met": least is None or least >= 10,
        }


def main() -> None:
    pendulums.require_data()
    results = Results("pde")
    edgepinn.fit("laplace")  # Imports are not timed, and some happen on first use.
    results.section(
        "bundled", "Bundled models with the defaults, beside classical solvers (relative L2)", [*bundled()]
    )
    results.section("burgers", "Burgers by tolerance, against Cole-Hopf", ladder := burgers_ladder())
    results.section("rods", "Brass rods (real); target 34 mm2/s within 5%", [*thermal.rods()])
    results.section(
        "strips", "MLX90640 strips (real); target 1.3 times a smoother's residual (K)", [*thermal.strips()]
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        results.section(
            "block", "The whole block (simulated), through the command", block := [*thermal.block(folder)]
        )
        results.section(
            "sparse", "One frame in 500 (simulated); target a third (K)", [*thermal.sparse_block()]
        )
        peers = [*against_peers(ladder, folder)]
        results.section("peers", "Burgers beside the PINN libraries; target 10 times", peers)
        recipes = [*thermal.recipes(folder, block[-1])]
        results.section(
            "recipe",
            "The dissertation's recipe on the block with the inside heater; target 10 times",
            recipes,
        )
    results.write(
        burgers_speedup_over_fastest_peer=min(row["least_speedup"] for row in peers if row["least_speedup"]),
        burgers_best_error=min(row["error"] for row in ladder),
    )


if __name__ == "__main__":
    main()
