"""A quantized network's outputs, from any back end."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from edgepinn import folder, runtime
from edgepinn.api.arguments import Place, Value, check_backend, place_of
from edgepinn.api.outputs import joined
from edgepinn.arrays import Floats, Mask
from edgepinn.data import read_points
from edgepinn.errors import DataError, RunError
from edgepinn.model.definition import Quantity
from edgepinn.model.units import to_si
from edgepinn.quantization.backends import BACKENDS, run_backend
from edgepinn.quantization.operators.frames import forecast
from edgepinn.writing import check_apart

if TYPE_CHECKING:
    import pandas

    from edgepinn.run.fitted import Run


def infer(
    run: "Run | Place",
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
    check_backend(backend, (*BACKENDS, "rtl", "board"), board)
    check_apart(out, inputs)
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
        return joined(
            read.table, forecast(deployment, trunk, {**usual, **read.values, **fixed}, through), out
        )
    read = read_points(
        inputs, quantities([port for port in ports if port.name not in usual | fixed]), optional
    )
    given: dict[str, Any] = {**usual, **read.values, **fixed}
    outputs, flags = through(np.column_stack(np.broadcast_arrays(*(given[port.name] for port in ports))))
    columns = {port.name: column for port, column in zip(deployment.outputs, outputs.T, strict=True)}
    return joined(read.table, columns | {"out_of_range": flags.astype(int)}, out)
