"""From a fitted equation to a quantized network: training, Brevitas layers, the tables and QONNX.

The names that need torch are imported on first use, so that the options and the back ends load quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edgepinn.quantization.options import QuantizeOptions
from edgepinn.quantization.result import QuantizeResult

if TYPE_CHECKING:
    from edgepinn.quantization.lookup import QuantSine, QuantTanh
    from edgepinn.quantization.pipeline import quantize_operator, quantize_plant, quantize_surface

__all__ = [
    "QuantSine",
    "QuantTanh",
    "QuantizeOptions",
    "QuantizeResult",
    "quantize_operator",
    "quantize_plant",
    "quantize_surface",
]

_LAZY = {
    "quantize_operator": "pipeline",
    "quantize_plant": "pipeline",
    "quantize_surface": "pipeline",
    "QuantSine": "lookup",
    "QuantTanh": "lookup",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
