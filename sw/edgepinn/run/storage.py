"""A run's own files. They hold JSON and plain arrays, so opening one never executes anything.

run.json        the format and its version, the model's text, the fit's small values, and each file's SHA-256
solution.npz    windows, weights, draws and inputs
plots.npz       what the report plots
report.json     the results
"""

import hashlib
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from edgepinn import folder
from edgepinn.errors import RunError
from edgepinn.model import parse_model
from edgepinn.model.definition import Bounded
from edgepinn.run.fitted import Run
from edgepinn.run.frames import Frames
from edgepinn.run.solutions import flattened, restored
from edgepinn.run.traces import Trace
from edgepinn.runtime.files import digest

VERSION = 1
SOLUTION, PLOTS, REPORT = "solution.npz", "plots.npz", "report.json"
FILES = (folder.MANIFEST, SOLUTION, PLOTS, REPORT)


def write_run(run: Run, place: Path) -> None:
    values, arrays = flattened(run.solution)
    plots = [*map(asdict, run.traces), *map(asdict, run.frames)]
    labels = [
        {key: value for key, value in plot.items() if not isinstance(value, np.ndarray)} for plot in plots
    ]
    manifest = {
        "format": folder.FORMAT,
        "version": VERSION,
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
    _write_json(run.report, place / REPORT)
    _write_json(manifest | {"sha256": _digests(manifest, place)}, place / folder.MANIFEST)


def _digests(manifest: dict[str, Any], place: Path) -> dict[str, str]:
    """JSON is hashed by its content, so that line ends and indents may change."""
    arrays = {name: hashlib.sha256((place / name).read_bytes()).hexdigest() for name in (SOLUTION, PLOTS)}
    return {
        folder.MANIFEST: digest(manifest),
        REPORT: digest(json.loads((place / REPORT).read_bytes())),
    } | arrays


def _write_json(content: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def load_run(path: str | os.PathLike[str]) -> Run:
    """Open a folder that `fit` wrote."""
    place = folder.open_run(path)
    with _readable(place):
        manifest = json.loads((place / folder.MANIFEST).read_bytes())
        if folder.IMPORTED in manifest:
            raise RunError(
                f"{place} was compiled from a QONNX file and holds no fit; run it with `edgepinn infer`"
            )
        if manifest["version"] != VERSION:
            raise RunError(
                f"{place}: this run has format version {manifest['version']}, and this edgepinn reads version "
                f"{VERSION}; upgrade edgepinn"
            )
        stated = manifest.pop("sha256")
        for name, found in _digests(manifest, place).items():
            if found != stated[name]:
                raise ValueError(f"{name} was changed, or is another run's")
        model = parse_model(manifest["model"]["source"], manifest["model"]["name"])
        with np.load(place / SOLUTION) as stored:
            solution = restored(model, manifest["method"] != "network", manifest["solution"], dict(stored))
        plots = _plots(manifest, place)
        return Run(model, solution, json.loads((place / REPORT).read_bytes()), lambda: plots, place)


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


@contextmanager
def _readable(place: Path) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        EOFError,
        RecursionError,
        zipfile.BadZipFile,
    ) as failure:
        raise RunError(f"{place}: this run is damaged ({failure}); fit it again") from None
