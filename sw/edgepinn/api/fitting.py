"""From a model and its logs to a run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from edgepinn import folder
from edgepinn.api.arguments import Place, Value
from edgepinn.api.outputs import DERIVED, write_page
from edgepinn.controlling.goal_file import GOAL_FILE, save_goal
from edgepinn.fitting.engine import Method
from edgepinn.fitting.threads import one_thread
from edgepinn.model import configure, load_model
from edgepinn.model.definition import Model
from edgepinn.progress import Progress, silent
from edgepinn.run.fitted import Run
from edgepinn.run.fitting import fit_run, read_data
from edgepinn.run.storage import write_run


def fit(
    model: Model | Place,
    *data: Any,
    out: Place | None = None,
    columns: Sequence[str] | Mapping[str, str] = (),
    rate: Value | None = None,
    values: Mapping[str, Value] | None = None,
    guesses: Mapping[str, Value] | None = None,
    ranges: Mapping[str, Any] | None = None,
    tolerance: float | None = None,
    method: Method = "pinn",
    seed: int = 0,
    device: str | None = None,
    progress: Progress = silent,
    **video: Any,
) -> Run:
    """Fit a model, a bundled one's name or a file, to logs: paths, DataFrames, arrays or dicts of arrays.

    `video` takes the fields of `VideoOptions`: pitch, size, region, mask, smooth and every, and for a
    recording camera, emissivity and reflected.
    With `out`, the run is saved in that folder, in place of any earlier run and of what was built from it.
    A fit that failed raises `FitError` and changes nothing.
    """
    if out is not None:
        folder.check_destination(out)
    configured = configure(model if isinstance(model, Model) else load_model(model), values, guesses, ranges)
    progress("reading the data")
    with one_thread():
        measurements = read_data(configured, data, columns, rate, video)
        run = fit_run(configured, measurements, method, tolerance, seed, device, progress)
        if out is None:
            return run
        progress("writing the run")
        with folder.updating(out, replaces=(*DERIVED, GOAL_FILE)) as staging:
            write_run(run, staging)
            if configured.goal:
                save_goal(configured.goal, staging)
            write_page(run, staging)
    return replace(run, path=Path(out))
