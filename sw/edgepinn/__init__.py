"""Fit a differential equation to sensor logs, and quantize it for an FPGA.

The public names load on first use, so that the board, which has only NumPy, can import `edgepinn.runtime`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edgepinn.errors import (
    BoardError,
    CalibrationError,
    CompileError,
    ControlError,
    DataError,
    EdgepinnError,
    FitError,
    ModelError,
    QuantizeError,
    RunError,
    SweepError,
    ToolError,
)

if TYPE_CHECKING:
    from edgepinn.api.boards import open_board, record, selftest
    from edgepinn.api.compiling import compile
    from edgepinn.api.controlling import control
    from edgepinn.api.fitting import fit
    from edgepinn.api.inferring import infer
    from edgepinn.api.overlays import overlay
    from edgepinn.api.planning import plan
    from edgepinn.api.predicting import predict
    from edgepinn.api.quantizing import quantize
    from edgepinn.api.recordings import convert, view
    from edgepinn.api.sweeping import sweep
    from edgepinn.api.thermal import calibrate, fuse
    from edgepinn.api.tracking import track
    from edgepinn.model import check_file as check
    from edgepinn.model import load_model, parse_model
    from edgepinn.run.fitted import Run
    from edgepinn.run.storage import load_run

__all__ = [
    "BoardError",
    "CalibrationError",
    "CompileError",
    "ControlError",
    "DataError",
    "EdgepinnError",
    "FitError",
    "ModelError",
    "QuantizeError",
    "Run",
    "RunError",
    "SweepError",
    "ToolError",
    "calibrate",
    "check",
    "compile",
    "control",
    "convert",
    "fit",
    "fuse",
    "infer",
    "load_model",
    "load_run",
    "open_board",
    "overlay",
    "parse_model",
    "plan",
    "predict",
    "quantize",
    "record",
    "selftest",
    "sweep",
    "track",
    "view",
]

_HOMES = {
    "fit": "api.fitting:fit",
    "predict": "api.predicting:predict",
    "quantize": "api.quantizing:quantize",
    "infer": "api.inferring:infer",
    **{name: f"api.recordings:{name}" for name in ("convert", "view")},
    **{name: f"api.thermal:{name}" for name in ("calibrate", "fuse")},
    "plan": "api.planning:plan",
    "sweep": "api.sweeping:sweep",
    "compile": "api.compiling:compile",
    "control": "api.controlling:control",
    "track": "api.tracking:track",
    "overlay": "api.overlays:overlay",
    **{name: f"api.boards:{name}" for name in ("open_board", "record", "selftest")},
    **{name: f"model:{name}" for name in ("load_model", "parse_model")},
    "check": "model:check_file",
    "Run": "run.fitted:Run",
    "load_run": "run.storage:load_run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, attribute = _HOMES[name].split(":")
    return getattr(import_module(f"{__name__}.{module}"), attribute)


def __dir__() -> list[str]:
    return __all__
