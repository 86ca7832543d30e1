"""An integer network with its ports: SI in, SI out.

The steps on either side of the network are single float32 operations, in the order that the QONNX graph
has them, so that the two agree to the last bit, ties included:

    x        = the input less its origin, saturated to the range; a NaN goes to the lower end
    integer  = round_half_even((x - centre) * gain * 2^(input_bits - 1)), saturated to narrow range
    value    = accumulator * scale + offset
    output   = value                        for a field
             = x[state] + x[dt] * value     for a predictor, whose value is the mean rate over the step

An angle that goes all the way round is wrapped before it is saturated, and again as an output:

    wrapped  = angle - turn * round_half_even((angle - centre) / turn)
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
from edgepinn.runtime.ports import InputPort, OutputPort
from edgepinn.runtime.trunk import Trunk
from edgepinn.runtime.widths import largest

Singles = NDArray[np.float32]
Evaluation = Callable[[Floats], tuple[NDArray[np.floating], Mask]]
"""A back end: rows of inputs in SI, to their outputs in SI and their out-of-range flags."""

BLOCK_ROWS = 8192
KINDS = ("predictor", "field")
WRAP_SLACK = 2.0**-10
"""Of a turn: how far float32 may leave a wrapped angle outside its range before the row is flagged."""


@dataclass(frozen=True, eq=False)
class Edge:
    """The float32 constants on either side of the integer network, one for each port."""

    lower: Singles
    upper: Singles
    centre: Singles
    gain: Singles
    scale: Singles
    offset: Singles
    turn: Singles
    slack: Singles


@dataclass(frozen=True, eq=False)
class Deployment:
    name: str
    kind: str
    """A "predictor" takes states, controls, parameters and dt, and gives the next states. A "field" is any map."""
    inputs: tuple[InputPort, ...]
    outputs: tuple[OutputPort, ...]
    network: IntegerNetwork
    zeros: Mapping[str, float] = field(default_factory=dict)
    """What a sensor reads when its quantity is zero, by the name of the input, or of a field's output."""
    trunk: Trunk | None = None
    """An operator's: its states are then a field's modes."""

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"the kind {self.kind!r} is neither {' nor '.join(KINDS)}")
        if (len(self.inputs), len(self.outputs)) != (self.network.shape[0], self.network.shape[-1]):
            raise ValueError("the ports do not match the network's shape")
        if self.is_predictor and len(self.inputs) <= len(self.outputs):
            raise ValueError("a predictor needs an input for each state, and one for dt")
        if self.is_predictor and self.origins.any():
            raise ValueError("a predictor's inputs have no origins, since its outputs are added to them")
        if self.periodic[len(self.states) :].any():
            raise ValueError("only a predictor's states can wrap")
        if self.trunk and len(self.trunk.spreads) != len(self.states):
            raise ValueError("the trunk's modes are not the predictor's states")
        names = [port.name for port in self.inputs] + [port.name for port in self.outputs]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two ports are named {repeated[0]}")
        if not all(math.isfinite(zero) for zero in self.zeros.values()):
            raise ValueError("a sensor's zero is not finite")

    @property
    def is_predictor(self) -> bool:
        return self.kind == "predictor"

    @property
    def states(self) -> tuple[InputPort, ...]:
        return self.inputs[: len(self.outputs)] if self.is_predictor else ()

    @property
    def controls(self) -> tuple[InputPort, ...]:
        """The model's own inputs, which are held over a step."""
        held = self.inputs[len(self.outputs) : -1] if self.is_predictor else ()
        return tuple(port for port in held if port.fitted is None)

    @property
    def parameters(self) -> tuple[InputPort, ...]:
        return tuple(port for port in self.inputs if port.fitted is not None)

    @cached_property
    def periodic(self) -> Mask:
        return np.array([port.periodic for port in self.inputs], dtype=np.bool_)

    @cached_property
    def origins(self) -> Floats:
        return np.array([port.origin for port in self.inputs], dtype=np.float64)

    @cached_property
    def edge(self) -> Edge:
        lower, upper = np.array([(port.lower, port.upper) for port in self.inputs]).T - self.origins
        scale, offset = np.array([(port.scale, port.offset) for port in self.outputs]).T
        span = upper - lower
        slack = self.periodic * WRAP_SLACK * span
        constants = (lower, upper, (lower + upper) / 2, 2 / span, scale, offset, span, slack)
        return Edge(*(constant.astype(np.float32) for constant in constants))

    def to_single(self, inputs: Floats) -> Singles:
        """SI rows as the QONNX graph takes them. What is too large becomes infinite, and so out of range."""
        with np.errstate(over="ignore"):
            return (inputs - self.origins).astype(np.float32)

    def wrap(self, rows: NDArray[np.floating]) -> NDArray:
        """Rows of states, or of all the inputs, with each angle that goes round brought into its range."""
        return self._unwound(rows, self.edge.centre)

    def difference(self, states: Floats, others: Floats) -> Floats:
        """`states - others`, the short way round."""
        return self._unwound(states - others, np.zeros_like(self.edge.centre))

    def _unwound(self, rows: NDArray[np.floating], centre: Singles) -> NDArray:
        if not self.periodic.any():
            return rows
        given = slice(rows.shape[-1])
        turn = self.edge.turn[given]
        with np.errstate(invalid="ignore", over="ignore"):
            return np.where(self.periodic[given], rows - turn * np.rint((rows - centre[given]) / turn), rows)

    def saturate(self, inputs: Floats) -> tuple[Singles, Mask]:
        """The nearest valid rows, less the origins, and which rows were outside the range or held a NaN."""
        single = self.wrap(self.to_single(inputs))
        inside = np.minimum(np.fmax(single, self.edge.lower), self.edge.upper)
        return inside, ~(np.abs(inside - single) <= self.edge.slack).all(axis=-1)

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
        if not self.is_predictor:
            return values
        return self.wrap(inside[:, : len(self.outputs)] + inside[:, -1:] * values)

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
        sensed = self.states or self.outputs
        before = np.array([zeros.get(port.name, 0.0) for port in self.inputs])
        after = np.array([zeros.get(port.name, 0.0) for port in sensed])
        outputs = np.empty((len(inputs), len(self.outputs)))
        out_of_range = np.empty(len(inputs), dtype=np.bool_)
        for start in range(0, len(inputs), block_rows):
            block = slice(start, start + block_rows)
            values, out_of_range[block] = (evaluate or self.evaluate)(inputs[block] - before)
            outputs[block] = values + after
        return outputs, out_of_range
