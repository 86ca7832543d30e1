"""A run to its files and back. They hold JSON and plain arrays, so opening one never executes anything."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from edgepinn import folder
from edgepinn.model.definition import Bounded
from edgepinn.run.fitted import Run
from edgepinn.run.frames import Frames
from edgepinn.run.manifest import PLOTS, SOLUTION, model_of, readable, seal, unseal
from edgepinn.run.solutions import flattened, restored
from edgepinn.run.traces import Trace


def write_run(run: Run, place: Path) -> None:
    values, arrays = flattened(run.solution)
    plots = [*map(asdict, run.traces), *map(asdict, run.frames)]
    labels = [
        {key: value for key, value in plot.items() if not isinstance(value, np.ndarray)} for plot in plots
    ]
    manifest = {
        "model": {"name": run.model.name, "source": run.model.source},
        "method": run.report["method"],
        "solution": values,
        "traces": labels[: len(run.traces)],
        "frames": labels[len(run.traces) :],
    }
    np.savez(place / SOLUTION, **arrays)
    np.savez(
        place / PLOTS,
        **{f"{i}.{k}": v for i, plot in enumerate(plots) for k, v in plot.items() if k not in labels[i]},
    )
    seal(manifest, run.report, place)


def load_run(path: str | os.PathLike[str]) -> Run:
    """Open a folder that `fit` wrote."""
    place = folder.open_run(path)
    manifest, report = unseal(place)
    model = model_of(manifest, place)
    with readable(place):
        with np.load(place / SOLUTION) as stored:
            solution = restored(model, manifest["method"] != "network", manifest["solution"], dict(stored))
        plots = _plots(manifest, place)
        return Run(model, solution, report, lambda: plots, place)


def _plots(manifest: dict[str, Any], place: Path) -> tuple[tuple[Trace, ...], tuple[Frames, ...]]:
    plots = [*manifest["traces"], *manifest["frames"]]
    with np.load(place / PLOTS) as stored:
        for name, array in stored.items():
            number, key = name.split(".")
            plots[int(number)][key] = array
    for frames in manifest["frames"]:
        frames |= {key: frames[key] and Bounded(**frames[key]) for key in ("across", "down", "slider")}
    return tuple(Trace(**trace) for trace in manifest["traces"]), tuple(
        Frames(**one) for one in manifest["frames"]
    )
