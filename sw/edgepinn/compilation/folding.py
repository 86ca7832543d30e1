"""From a network to a build: widths with room for any refit, and the folding that fits the chip."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace

from edgepinn.compilation import pipeline
from edgepinn.compilation.estimate import layer_estimate, shell_estimate
from edgepinn.compilation.resources import XC7Z020, Resources
from edgepinn.errors import CompileError
from edgepinn.quantization.rounding import LEAST_SPAN
from edgepinn.runtime import IntegerNetwork, Layer
from edgepinn.runtime.build import Build
from edgepinn.runtime.built_layer import LEAST_SUM_BITS, BuiltActivation, BuiltLayer

CLOCK_HZ = 100e6
# An overlay stays under 70% of the logic and 90% of the DSPs; capture has 12% of the logic and 20% of the BRAM.
BUDGET = Resources(
    *((size * percent - 1) // 100 for size, percent in zip(XC7Z020.counts, (58, 58, 90, 80), strict=True))
)
NAMES = {"luts": "LUTs", "flip_flops": "flip-flops", "dsps": "DSPs", "bram18": "BRAM18s"}
SHIFTS = 13
"""From the finest step that `quantize` can choose, this many reach weights of 128 spans of a table."""
BIAS_ROOM = 6
"""Bits above an input's and a weight's together: the sum of 128 full-scale products."""


@dataclass(frozen=True)
class _Folded:
    layers: tuple[BuiltLayer, ...]
    cost: Resources


def plan_build(
    network: IntegerNetwork, accumulator_bits: Sequence[int], rate: float | None = None, controls: int = 0
) -> Build:
    """The fastest build that fits, or the smallest that takes `rate` rows a second at `CLOCK_HZ`.

    With `controls`, it holds a rollout engine for so many.
    """
    try:
        layers = list(map(_sized, network.layers, network.operand_bits, accumulator_bits))
        make_build(layers)
    except ValueError as error:
        raise CompileError(f"{error}; make the network narrower, or give it fewer bits") from None
    choices = [_foldings(layer) for layer in layers]
    intervals = sorted({option.layers[0].steps for options in choices for option in options})
    shell = _Folded((), shell_estimate(layers, controls))
    too_fast = bisect_left(intervals, True, key=lambda most: bool(_fitting(shell, choices, most)))
    if too_fast == len(intervals):
        raise CompileError(
            f"even at one multiplication a cycle in each layer it needs {_excess(_total(layers, controls))}; "
            "give it fewer phase bits (each halves the tables), fewer or narrower layers, or a looser tolerance"
        )
    fastest = intervals[too_fast]
    interval = fastest if rate is None else CLOCK_HZ / rate
    if interval < fastest:
        raise CompileError(
            f"{rate:.4g} rows a second is more than {_limit(layers, interval, controls)}; ask for at most "
            f"{math.floor(CLOCK_HZ / fastest):,}, or make the network smaller"
        )
    return make_build(_fitting(shell, choices, interval)[0].layers, controls)


def make_build(layers: Sequence[BuiltLayer], controls: int = 0) -> Build:
    return Build(tuple(layers), pipeline.latency(layers), asdict(_total(layers, controls)), controls)


def _total(layers: Sequence[BuiltLayer], controls: int) -> Resources:
    return sum(map(layer_estimate, layers), shell_estimate(layers, controls))


def _sized(layer: Layer, operand_bits: int, accumulator_bits: int) -> BuiltLayer:
    """The bit widths alone decide, unless the layer is one that `quantize` would not make."""
    product_bits, activation = operand_bits + layer.weight_bits, None
    if table := layer.table:
        finest = product_bits - 3 - int(math.log2(LEAST_SPAN)) - table.phase_bits
        lowest = min(finest - SHIFTS + 1, int(layer.shifts.min()))
        highest = max(finest, int(layer.shifts.max()), LEAST_SUM_BITS - table.phase_bits)
        activation = BuiltActivation(table.function, table.phase_bits, table.bits, lowest, highest)
    own = 0 if activation and activation.wraps else layer.accumulator_bound(operand_bits).bit_length() + 1
    bits = max(accumulator_bits + 1, product_bits + BIAS_ROOM, own)
    outputs, inputs = layer.weights.shape
    return BuiltLayer(inputs, outputs, operand_bits, layer.weight_bits, bits, activation)


def _foldings(layer: BuiltLayer) -> list[_Folded]:
    pes, simds = (
        {-(-size // folds) for folds in range(1, size + 1)} for size in (layer.outputs, layer.inputs)
    )
    layers = (replace(layer, pe=pe, simd=simd) for pe in sorted(pes) for simd in sorted(simds))
    return [_Folded((folded,), layer_estimate(folded)) for folded in layers]


def _fitting(shell: _Folded, choices: Sequence[list[_Folded]], interval: float) -> list[_Folded]:
    """The foldings that keep to an interval and to the budget, the smallest first."""
    found = [shell]
    for options in choices:
        quick = _unbeaten(option for option in options if option.layers[0].steps <= interval)
        found = _unbeaten(_Folded(a.layers + b.layers, a.cost + b.cost) for a in found for b in quick)
    return found


def _unbeaten(candidates: Iterable[_Folded]) -> list[_Folded]:
    """Those within the budget that no other matches in every resource."""
    kept: list[_Folded] = []
    for one in sorted((one for one in candidates if one.cost.within(BUDGET)), key=_share):
        if not any(other.cost.within(one.cost) for other in kept):
            kept.append(one)
    return kept


def _share(folded: _Folded) -> float:
    return sum(used / size for used, size in zip(folded.cost.counts, BUDGET.counts, strict=True))


def _excess(cost: Resources) -> str:
    name = max(NAMES, key=lambda name: getattr(cost, name) / getattr(BUDGET, name))
    used, size = getattr(cost, name), getattr(BUDGET, name)
    return f"{used:,} {NAMES[name]}, and the xc7z020 has {size:,} beside the capture logic"


def _limit(layers: Sequence[BuiltLayer], interval: float, controls: int) -> str:
    if interval < 1:
        return f"one a cycle at {CLOCK_HZ / 1e6:g} MHz"
    quick = (
        [option for option in _foldings(layer) if option.layers[0].steps <= interval] for layer in layers
    )
    smallest = [min(options, key=_share).layers[0] for options in quick]
    return f"fits: it needs {_excess(_total(smallest, controls))}"
