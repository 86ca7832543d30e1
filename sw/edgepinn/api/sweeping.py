"""From models, data and settings to vary, to one table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dask.system import CPU_COUNT

from edgepinn.api.arguments import Place, Value
from edgepinn.errors import SweepError
from edgepinn.fitting.threads import one_thread
from edgepinn.model import configure, load_model
from edgepinn.model.definition import Model, Quantity
from edgepinn.progress import Progress, silent
from edgepinn.run.fitting import read_data
from edgepinn.sweeping.grid import Axis, settings_of
from edgepinn.sweeping.problems import against_truth, held_out
from edgepinn.sweeping.running import Work
from edgepinn.sweeping.simulation import simulate
from edgepinn.sweeping.store import opened
from edgepinn.sweeping.table import Sweep, published

if TYPE_CHECKING:
    from distributed.deploy import Cluster

MOST_WORKERS = 256


def sweep(
    models: Model | Place | Sequence[Model | Place],
    *data: Any,
    out: Place,
    method: Axis = None,
    points: Axis = None,
    spacing: Axis = None,
    noise: Axis = None,
    seed: Axis = None,
    width: Axis = None,
    prune: Axis = None,
    weight_bits: Axis = None,
    activation_bits: Axis = None,
    phase_bits: Axis = None,
    hold_out: str | None = None,
    share: float | None = None,
    truth: Any = None,
    true: Mapping[str, Value] | None = None,
    initial: Mapping[str, Value] | None = None,
    columns: Sequence[str] | Mapping[str, str] = (),
    rate: Value | None = None,
    values: Mapping[str, Value] | None = None,
    guesses: Mapping[str, Value] | None = None,
    ranges: Mapping[str, Any] | None = None,
    cluster: "str | Cluster | None" = None,
    workers: int | None = None,
    progress: Progress = silent,
    **video: Any,
) -> Sweep:
    """Fit, and with widths, pruning or bit widths also quantize, every combination of the axes' values.

    Each is judged on a `share` of the data that is held out, or on `truth`, which is read as the data is. With
    no data the first model is simulated, with the values `true` and from the state `initial`.
    The jobs run on `cluster`, a Dask cluster or its address, or else on `workers` local processes. Those that
    `out` already holds are not run again. One that fails raises nothing, and is among the result's `failed`.
    """
    if workers is not None and (cluster or not 1 <= workers <= MOST_WORKERS):
        raise SweepError(f"--workers {workers}: give 1 to {MOST_WORKERS} local processes, or else --cluster")
    if video.get("smooth"):
        raise SweepError("smoothing would mix the held-out frames into the others; leave it out")
    if (true or initial) if data else truth is not None:
        raise SweepError("--true and --initial are for a simulation, and --truth is for data; keep one kind")
    if (hold_out, share) != (None, None) and (truth is not None or not data):
        raise SweepError("nothing is held out where the truth is known; leave out --hold-out and --share")
    named = _configured(models, values or {}, guesses or {}, ranges or {})
    axes = {"method": method, "points": points, "spacing": spacing, "noise": noise, "seed": seed}
    bits = {"weight_bits": weight_bits, "activation_bits": activation_bits, "phase_bits": phase_bits}
    settings = settings_of(list(named), axes | bits | {"width": width, "prune": prune})
    progress("reading the data" if data else "simulating the data")
    with one_thread():
        simulated = None if data else simulate(next(iter(named.values())), true or {}, initial or {})
        problems = {}
        for name, model in named.items():
            if simulated:
                problems[name] = against_truth(model, *simulated)
            elif truth is None:
                problems[name] = held_out(
                    model, read_data(model, data, columns, rate, video), hold_out, share
                )
            else:
                sources = data, truth if isinstance(truth, list | tuple) else [truth]
                problems[name] = against_truth(
                    model, *(read_data(model, s, columns, rate, video) for s in sources)
                )
            problems[name].check({setting.fitting.noise for setting in settings})
    with opened(Path(out)) as store:
        work = Work(problems, settings, store)
        published(work, settings)  # So that a kill leaves no table of other settings.
        try:
            work.run(cluster, workers or CPU_COUNT, progress)
        finally:
            result = published(work, settings)
    return result


def _configured(
    models: Model | Place | Sequence[Model | Place],
    values: Mapping[str, Value],
    guesses: Mapping[str, Value],
    ranges: Mapping[str, Any],
) -> dict[str, Model]:
    """By label."""
    listed = models if isinstance(models, Sequence) and not isinstance(models, str) else [models]
    if not (loaded := [model if isinstance(model, Model) else load_model(model) for model in listed]):
        raise SweepError("there is no model to sweep; give one, or several")
    options = (
        _shared_out(values, [(*model.constants, *model.unknowns) for model in loaded]),
        _shared_out(guesses, [model.unknowns for model in loaded]),
        _shared_out(ranges, [(*model.variables, *model.fields, *model.unknowns) for model in loaded]),
    )
    named: dict[str, Model] = {}
    for model, *own in zip(loaded, *options, strict=True):
        named[f"{model.name} ({len(named) + 1})" if model.name in named else model.name] = configure(
            model, *own
        )
    return named


def _shared_out(given: Mapping[str, Any], quantities: Sequence[Sequence[Quantity]]) -> list[dict[str, Any]]:
    """Each model gets the names that it has, and also those that none has, for `configure` to refuse."""
    names = [{quantity.name for quantity in own} for own in quantities]
    known = set[str]().union(*names)
    return [{name: value for name, value in given.items() if name not in known - own} for own in names]
