"""A fitted solution at the points that a user asks for."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from edgepinn.api.arguments import Place, Value
from edgepinn.api.outputs import joined
from edgepinn.data import read_points
from edgepinn.errors import DataError, RunError
from edgepinn.fitting.launch import launch_of
from edgepinn.fitting.pde.solution import FieldSolution
from edgepinn.fitting.prediction import Predictor
from edgepinn.fitting.threads import one_thread
from edgepinn.model.units import to_si
from edgepinn.run.fitted import Run
from edgepinn.run.storage import load_run
from edgepinn.writing import check_apart

if TYPE_CHECKING:
    import pandas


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
    check_apart(out, points)
    solution = (run if isinstance(run, Run) else load_run(run)).solution
    if isinstance(solution, FieldSolution):
        if initial or record != 1:
            raise DataError(
                "a field has one record and no state to start from; leave out --record and --initial"
            )
        variables = solution.pde.model.variables
        read = read_points(points, variables)
        return joined(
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
    with one_thread():
        launch = launch_of(solution, record - 1, times, read.values, start, warm_up) if len(times) else None
        columns = Predictor(solution, record - 1, launch).columns(times, as_measured, bands)
    return joined(read.table, columns, out)
