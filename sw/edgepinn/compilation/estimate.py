"""x"""

from collections.abc import Sequence

from edgepinn.compilation.resources import Resources
from edgepinn.runtime.built_layer import BuiltLayer


def layer_estimate(layer: BuiltLayer) -> Resources:
    a = layer.activation
    bram = -(-layer.pe // 2) * -(-((a.bits - 1) << a.address_bits) // 16384) if a else 0
    return Resources(
        40 * layer.pe + 20 * layer.stores * (layer.steps > 1), 30 * layer.stores, layer.pe * layer.simd, bram
    )


def shell_estimate(layers: Sequence[BuiltLayer]) -> Resources:
    return Resources(200, 200)
