"""An integer network with its ports: SI in, SI out.

The steps on either side of the network are single float32 operations, in the order that the QONNX graph
has them, so that the two agree to the last bit, ties included:

    x        = the input less its origin, saturated to the range; a NaN goes to the lower end
    integer  = round_half_even((x - centre) * gain * 2^(input_bits - 1)), saturated to narrow range
    value    = accumulator * scale + offset
    output   = value                        for a field
             = x[state] + x[dt] * value     for a predictor, whose value is the mean rate over the step
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from edgepinn.arrays import Floats, Ints, Mask
from edgepinn.errors import DataError
from edgepinn.runtime.network import IntegerNetwork
from edgepinn.runtime.widths import largest

Singles = NDArray[np.float32]
Evaluation = Callable[[Floats], tuple[NDArray[np.floating], Mask]]
"""A back end: rows of inputs in SI, to their outputs in SI and their out-of-range flags."""

BLOCK_ROWS = 8192
KINDS = ("predictor", "field")
_LARGEST_SINGLE = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class InputPort:
    name: str
    unit: str
    lower: float
    upper: float
    origin: float = 0.0
    """Taken off in float64, before anything else: float32 holds seconds since 1970 only to two minutes."""

    def __post_init__(self) -> None:
        lower, upper = self.lower - self.origin, self.upper - self.origin
        held = -_LARGEST_SINGLE < lower < upper - 2 / _LARGEST_SINGLE < _LARGEST_SINGLE
        if not held or np.float32(lower) == np.float32(upper):
            raise ValueError(f"float32 cannot hold the range of {self.name}, {self.lower} to {self.upper}")


@dataclass(frozen=True)
class OutputPort:
    name: str
    unit: str
    scale: float
    """SI for one count of the accumulator; for a predictor, per second."""
    offset: float = 0.0

    def __post_init__(self) -> None:
        if not (0 < self.scale < _LARGEST_SINGLE and abs(self.offset) < _LARGEST_SINGLE):
            raise ValueError(f"float32 cannot hold the scale and the offset of {self.name}")


@dataclass(frozen=True, eq=False)
class Edge:
    """The float32 constants on either side of the integer network, one for each port."""

    lower: Singles
    upper: Singles
    centre: Singles
    gain: Singles
    scale: Singles
    offset: Singles


@dataclass(frozen=True, eq=False)
class Deployment:
    name: str
    kind: str
    """A "predictor" takes the states first and dt last, and gives the next states. A "field" is any map."""
    inputs: tuple[InputPort, ...]
    outputs: tuple[OutputPort, ...]
    network: IntegerNetwork
    zeros: Mapping[str, float] = field(default_factory=dict)
    """What a sensor reads when its quantity is zero, by the name of the input, or of a field's output."""

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"the kind {self.kind!r} is neither {' nor '.join(KINDS)}")
        if (len(self.inputs), len(self.outputs)) != (self.network.shape[0], self.network.shape[-1]):
            raise ValueError("the ports do not match the network's shape")
        if self.is_predictor and len(self.inputs) <= len(self.outputs):
            raise ValueError("a predictor needs an input for each state, and one for dt")
        if self.is_predictor and self.origins.any():
            raise ValueError("a predictor's inputs have no origins, since its outputs are added to them")
        names = [port.name for port in self.inputs] + [port.name for port in self.outputs]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two ports are named {repeated[0]}")
        if not all(math.isfinite(zero) for zero in self.zeros.values()):
            raise ValueError("a sensor's zero is not finite")

    @property
    def is_predictor(self) -> bool:
        return self.kind == "predictor"

    @cached_property
    def origins(self) -> Floats:
        return np.array([port.origin for port in self.inputs], dtype=np.float64)

    @cached_property
    def edge(self) -> Edge:
        lower, upper = np.array([(port.lower, port.upper) for port in self.inputs]).T - self.origins
        scale, offset = np.array([(port.scale, port.offset) for port in self.outputs]).T
        constants = (lower, upper, (lower + upper) / 2, 2 / (upper - lower), scale, offset)
        return Edge(*(constant.astype(np.float32) for constant in constants))

    def to_single(self, inputs: Floats) -> Singles:
        """SI rows as the QONNX graph takes them. What is too large becomes infinite, and so out of range."""
        with np.errstate(over="ignore"):
            return (inputs - self.origins).astype(np.float32)

    def saturate(self, inputs: Floats) -> tuple[Singles, Mask]:
        """The nearest valid rows, less the origins, and which rows were outside the range or held a NaN."""
        single = self.to_single(inputs)
        inside = np.minimum(np.fmax(single, self.edge.lower), self.edge.upper)
        return inside, (inside != single).any(axis=-1)

    def encode(self, inside: Singles) -> Ints:
        """Saturated SI inputs to the integers that the network takes."""
        limit = largest(self.network.input_bits)
        counts = np.rint((inside - self.edge.centre) * self.edge.gain * np.float32(limit + 1))
        return np.minimum(np.maximum(counts, -limit), limit).astype(np.int64)

    def decode(self, inside: Singles, accumulators: Ints) -> Singles:
        """The network's integers to SI outputs."""
        values = accumulators.astype(np.float32) * self.edge.scale + self.edge.offset
        return self.complete(inside, values)

    def complete(self, inside: Singles, values: NDArray[np.floating]) -> NDArray:
        """The outputs that the network's values, in SI, stand for."""
        return inside[:, : len(self.outputs)] + inside[:, -1:] * values if self.is_predictor else values

    def evaluate(self, inputs: Floats) -> tuple[Singles, Mask]:
        """The integer reference, on one block of rows."""
        inside, out_of_range = self.saturate(inputs)
        return self.decode(inside, self.network(self.encode(inside))), out_of_range

    def run(
        self,
        inputs: Floats,
        as_measured: bool = False,
        evaluate: Evaluation | None = None,
        block_rows: int = BLOCK_ROWS,
    ) -> tuple[Floats, Mask]:
        """Outputs (rows, outputs) and out-of-range flags (rows,), by the integer reference or `evaluate`.

        A flagged row gets the outputs of the nearest row in the valid range. With `as_measured`, inputs
        and outputs are what the sensors read, with their zeros.
        """
        inputs = np.asarray(inputs, dtype=np.float64)
        if inputs.ndim != 2 or inputs.shape[1] != len(self.inputs):
            names = ", ".join(port.name for port in self.inputs)
            raise DataError(f"{self.name} takes rows of {names}, but the inputs' shape is {inputs.shape}")
        zeros = self.zeros if as_measured else {}
        sensed = self.inputs[: len(self.outputs)] if self.is_predictor else self.outputs
        before = np.array([zeros.get(port.name, 0.0) for port in self.inputs])
        after = np.array([zeros.get(port.name, 0.0) for port in sensed])
        outputs = np.empty((len(inputs), len(self.outputs)))
        out_of_range = np.empty(len(inputs), dtype=np.bool_)
        for start in range(0, len(inputs), block_rows):
            block = slice(start, start + block_rows)
            values, out_of_range[block] = (evaluate or self.evaluate)(inputs[block] - before)
            outputs[block] = values + after
        return outputs, out_of_range
