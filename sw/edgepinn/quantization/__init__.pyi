from .lookup import QuantSine, QuantTanh
from .options import QuantizeOptions
from .pipeline import quantize_operator, quantize_plant, quantize_surface
from .result import QuantizeResult

__all__ = [
    "QuantSine",
    "QuantTanh",
    "QuantizeOptions",
    "QuantizeResult",
    "quantize_operator",
    "quantize_plant",
    "quantize_surface",
]
