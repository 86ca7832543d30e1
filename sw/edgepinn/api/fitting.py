"""From a model and its logs to a quantized network, and running either."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import ThreadpoolController

from edgepinn import folder, quantization, runtime
from edgepinn.api.arguments import Place, Value, place_of
from edgepinn.arrays import Floats, Mask
from edgepinn.controlling.estimation import SENSING_FILE, save_sensing
from edgepinn.controlling.goal_file import GOAL_FILE, save_goal
from edgepinn.controlling.tracking.cameras import SIGHT_FILE
from edgepinn.data import VideoOptions, read_fields, read_measurements, read_points, write_table
from edgepinn.data.measurements import Measurements
from edgepinn.errors import DataError, RunError
from edgepinn.fitting.engine import TOLERANCES, FitOptions, Method, fit_model
from edgepinn.fitting.launch import launch_of
from edgepinn.fitting.pde.engine import fit_field
from edgepinn.fitting.pde.solution import FieldSolution
from edgepinn.fitting.prediction import Predictor
from edgepinn.model import configure, load_model
from edgepinn.model.definition import Model, Quantity
from edgepinn.model.units import to_si
from edgepinn.progress import Progress, silent
from edgepinn.quantization import QuantizeOptions, QuantizeResult
from edgepinn.quantization.backends import BACKENDS, run_backend
from edgepinn.quantization.likeness import read_likeness
from edgepinn.quantization.operators.evolution import Evolution
from edgepinn.quantization.operators.frames import forecast
from edgepinn.run import storage
from edgepinn.run.fitted import Run, field_run_of, run_of
from edgepinn.run.sensing import sensing_of
from edgepinn.run.storage import load_run, write_report, write_run
from edgepinn.runtime.build import BUILD_FILE, RTL_FOLDER

if TYPE_CHECKING:
    import pandas

PAGE = "report.html"
OWN_FILES = (PAGE, BUILD_FILE, GOAL_FILE, SENSING_FILE, SIGHT_FILE, *storage.FILES, *runtime.FILES)
DERIVED = (*runtime.FILES, SENSING_FILE, SIGHT_FILE, RTL_FOLDER)
"""What holds weights, and so goes with them. The build's description stays, so that a refit can keep to it."""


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
    tolerance = TOLERANCES[len(configured.variables)] if tolerance is None else tolerance
    options, camera = FitOptions(method, tolerance, seed, device), VideoOptions(**video)
    progress("reading the data")
    # Most of the solver's matrices are small, and threads only slow them.
    with _thread_pools().limit(limits=1):
        if len(configured.variables) > 1:
            measurements = read_fields(configured, data, columns, rate, camera)
            run = field_run_of(
                configured, measurements, options, fit_field(configured, measurements, options, progress)
            )
        elif unused := [
            name
            for name, value in (video | {"device": device}).items()
            if value is not getattr(VideoOptions, name, None)
        ]:
            raise DataError(
                f"{configured.name} has one variable, so --{unused[0]} does not apply; leave it out"
            )
        else:
            measurements = read_measurements(configured, data, columns, rate) if data else Measurements(())
            run = run_of(
                configured, measurements, options, fit_model(configured, measurements, options, progress)
            )
        if out is None:
            return run
        progress("writing the run")
        with folder.updating(out, replaces=(*DERIVED, GOAL_FILE)) as staging:
            write_run(run, staging)
            if configured.goal:
                save_goal(configured.goal, staging)
            _write_page(run, staging)
    return replace(run, path=Path(out))


def predict(
    run: Run | Place,
    points: Any,
    out: Place | None = None,
    *,
    as_measured: bool = False,
    record: int = 1,
    initial: Mapping[str, Value] | None = None,
    warm_up: int = 5,
    bands: bool = True,
) -> "pandas.DataFrame":
    """The points' table, with columns for each field, each rate and the 95% bands, in SI.

    `points` is a file, a DataFrame or an array of times. If it holds new inputs, or `initial` gives a state,
    the equation is simulated; the first `warm_up` readings among the points then set the initial state.
    """
    solution = (run if isinstance(run, Run) else load_run(run)).solution
    if isinstance(solution, FieldSolution):
        if initial or record != 1:
            raise DataError(
                "a field has one record and no state to start from; leave out --record and --initial"
            )
        variables = solution.pde.model.variables
        read = read_points(points, variables)
        return _joined(
            read.table, solution.columns([read.values[v.name] for v in variables], as_measured, bands), out
        )
    ode = solution.ode
    if not 1 <= record <= len(solution.drives):
        raise RunError(f"there is no record {record}; this run has {len(solution.drives)}, counted from 1")
    if warm_up < 1:
        raise DataError(f"a warm-up of {warm_up} readings sets no state; give 1 or more")
    units = {state.name: state.unit for state in ode.states}
    for name in set(initial or ()) - set(units):
        raise DataError(f"{name} is not a state of {ode.model.name}; its states are {', '.join(units)}")
    start = {name: to_si(value, units[name]) for name, value in (initial or {}).items()}
    sensors = [sensor for sensor in ode.model.sensors if sensor.name in solution.noise and ode.model.inputs]
    read = read_points(points, [ode.variable], [*ode.model.inputs, *sensors])
    times = read.values[ode.variable.name]
    with _thread_pools().limit(limits=1):
        launch = launch_of(solution, record - 1, times, read.values, start, warm_up) if len(times) else None
        columns = Predictor(solution, record - 1, launch).columns(times, as_measured, bands)
    return _joined(read.table, columns, out)


def quantize(
    run: Run | Place,
    *,
    like: Run | Place | None = None,
    vary: Sequence[str] | str = (),
    ranges: Mapping[str, Any] | None = None,
    operator: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> QuantizeResult:
    """Train the run's predictor, or a network of its field, quantize it, and add model.onnx to the run.

    The options are those of `QuantizeOptions`: tolerance, width, weight_bits, activation_bits, phase_bits,
    activation, max_dt and seed. A tolerance that cannot be met raises `QuantizeError` and changes nothing.
    `like` is a run, this one or another, whose build's shape and bit widths are kept, or else its network's.
    `vary` makes parameters into inputs of the predictor, and `ranges` overrules those that the model states.
    With `operator`, a PDE gives a predictor from the present field to the next.
    """
    if like is not None:
        options["like"] = read_likeness(place_of(like) if isinstance(like, Run) else like)
    if options.get("max_dt") is not None:
        options["max_dt"] = to_si(options["max_dt"], "s")
    chosen, place = QuantizeOptions(**options), place_of(run)
    # Reading inside the update keeps a refit from landing in between.
    with folder.updating(place, replaces=DERIVED) as staging:
        stored = load_run(place)
        if stored.report["method"] != "pinn":
            raise RunError(
                f"{place} has no equation to train a predictor on; fit it without --method network"
            )
        progress("loading torch and Brevitas")
        solution, names = stored.solution, [vary] if isinstance(vary, str) else vary
        if not isinstance(solution, FieldSolution):
            if operator:
                raise RunError(
                    f"{place} has no variable of space, so it needs no operator; leave out --operator"
                )
            result = quantization.quantize_plant(solution.plant(-1, names, ranges), staging, chosen, progress)
        elif operator:
            active = [name for name, source in stored.report["sources"].items() if source["share"]]
            evolution = Evolution(solution, active, names, ranges or {})
            result = quantization.quantize_operator(evolution, staging, chosen, progress)
        elif names or ranges:
            raise RunError(
                f"{place} is a field, which has no inputs; add --operator, or leave out --vary and --range"
            )
        else:
            result = quantization.quantize_surface(solution.surface(), staging, chosen, progress)
        if (deployment := runtime.load_deployment(staging)).is_predictor:
            save_sensing(sensing_of(solution, deployment, result), staging)
        stored = replace(stored, report=stored.report | {"quantization": asdict(result)})
        write_report(stored, staging)
        _write_page(stored, staging)
    return result


def infer(
    run: Run | Place,
    inputs: Any,
    out: Place | None = None,
    *,
    backend: str = "integer",
    board: Place | None = None,
    dt: Value | None = None,
    as_measured: bool = False,
) -> "pandas.DataFrame":
    """The inputs' table, with a column for each output of the quantized network and `out_of_range`.

    The back end "rtl" simulates the hardware that `compile` built, and "board" uses an overlay's folder, or "sim".
    A parameter with no column keeps its fitted value. An operator also takes a frame, with a row for each point.
    """
    if backend not in (choices := (*BACKENDS, "rtl", "board")):
        raise RunError(f"there is no back end {backend!r}; choose one of {', '.join(choices)}")
    if (backend == "board") != (board is not None):
        raise RunError("--backend board and --board go together; give both, as in --board sim, or neither")
    place = place_of(run)
    if backend in ("float", "onnx") and folder.imported_from(place):
        raise RunError(f"{place} was compiled from a QONNX file; choose the back end integer, rtl or board")
    deployment = runtime.load_deployment(place)
    if dt is not None and not deployment.is_predictor:
        raise DataError(f"{deployment.name} is a field, which takes no step; leave out --dt")

    def through(rows: Floats) -> tuple[Floats, Mask]:
        if board is not None:
            from edgepinn.api.boards import infer_on_board

            return infer_on_board(board, place, rows, as_measured)
        if backend == "rtl":
            from edgepinn.sim.accelerator import infer_in_rtl

            return infer_in_rtl(place, rows, as_measured)
        return run_backend(place, rows, backend, as_measured)

    def quantities(ports: Sequence[runtime.InputPort]) -> list[Quantity]:
        return [Quantity(port.name, port.unit) for port in ports]

    trunk, ports = deployment.trunk, deployment.inputs
    usual: dict[str, Any] = {port.name: port.fitted for port in deployment.parameters}
    usual |= {"dt": ports[-1].upper} if trunk else {}
    fixed: dict[str, Any] = {} if dt is None else {"dt": to_si(dt, "s")}
    optional = quantities([port for port in ports if port.name in usual and port.name not in fixed])
    if trunk and not read_points(inputs, [], quantities(deployment.states)).values:
        optional += [Quantity(*field) for field in trunk.fields]
        read = read_points(inputs, quantities([*trunk.variables, *deployment.controls]), optional)
        return _joined(
            read.table, forecast(deployment, trunk, {**usual, **read.values, **fixed}, through), out
        )
    read = read_points(
        inputs, quantities([port for port in ports if port.name not in usual | fixed]), optional
    )
    given: dict[str, Any] = {**usual, **read.values, **fixed}
    outputs, flags = through(np.column_stack(np.broadcast_arrays(*(given[port.name] for port in ports))))
    columns = {port.name: column for port, column in zip(deployment.outputs, outputs.T, strict=True)}
    return _joined(read.table, columns | {"out_of_range": flags.astype(int)}, out)


def _joined(table: "pandas.DataFrame", columns: Mapping[str, Any], out: Place | None) -> "pandas.DataFrame":
    """A column of the user's that has a result's name is kept, as NAME_given."""
    renamed, taken = {}, {*map(str, table.columns), *columns}
    for name in set(columns).intersection(table.columns):
        renamed[name] = next(
            new for n in range(1, len(taken) + 1) if (new := name + "_given" * n) not in taken
        )
    joined = table.rename(columns=renamed)
    for name, values in columns.items():
        joined[name] = values
    if out is not None:
        if Path(out).name in OWN_FILES and (Path(out).parent / folder.MANIFEST).exists():
            raise RunError(f"{out} is one of the run's own files; choose another --out, such as a .csv file")
        write_table(joined, out)
    return joined


def _write_page(run: Run, place: Path) -> None:
    from edgepinn.report import render_report

    (place / PAGE).write_text(render_report(run), encoding="utf-8")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
