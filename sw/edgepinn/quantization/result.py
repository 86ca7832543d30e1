"""What `quantize` reports. `dataclasses.asdict` of any of these is plain JSON."""

from dataclasses import dataclass

from edgepinn.runtime import InputPort


@dataclass(frozen=True)
class OutputError:
    """A predictor's step against SciPy, or a field against the fit. The errors are fractions of `magnitude`."""

    name: str
    unit: str
    magnitude: float
    """Half the span of the output, in SI: its largest magnitude, less any offset."""
    float_error: float
    """RMS, before quantization."""
    integer_error: float
    """RMS: what the tolerance limits."""
    worst_integer_error: float


@dataclass(frozen=True)
class Rollout:
    """The integer predictor fed its own output, against SciPy. The errors are fractions.

    A regular oscillation has a period error and an amplitude error; any other motion has a path error. One
    whose inputs change, or that starts anywhere in a stated range, has a driven error.
    """

    start: tuple[float, ...]
    """The state and then the inputs, in SI."""
    dt: float
    steps: int
    period_error: float | None = None
    amplitude_error: float | None = None
    path_error: float | None = None
    driven_error: float | None = None


@dataclass(frozen=True)
class Agreement:
    """Brevitas and qonnx against the integer reference."""

    rows: int
    brevitas_mismatches: int
    """Rows with any other output integer, or another flag."""
    qonnx_mismatches: int
    largest_difference: int
    """In counts of the last accumulator."""


@dataclass(frozen=True)
class QuantizeResult:
    tolerance: float
    shape: tuple[int, ...]
    weight_bits: int
    activation_bits: int
    phase_bits: int
    accumulator_bits: tuple[int, ...]
    """For each layer, with the sign, for the worst input."""
    exact_in_float32: bool
    """Every accumulator stays under 2^24."""
    multiplications: int
    fastest_period: float | None
    """In seconds; None for a field."""
    inputs: tuple[InputPort, ...]
    """With their valid ranges."""
    outputs: tuple[OutputError, ...]
    rollouts: tuple[Rollout, ...]
    """None are run for a field."""
    period_error: float | None
    """The worst over the rollouts, as are the next two; None if no rollout has one."""
    amplitude_error: float | None
    path_error: float | None
    agreement: Agreement
    warnings: tuple[str, ...]
    activation: str = "sine"
    """Or "tanh"."""
    driven_error: float | None = None
    fields: tuple[InputPort, ...] = ()
    """An operator's, with their valid ranges. Its errors are theirs, as an RMS over the domain."""
    pruned_from: tuple[int, ...] | None = None
    """The wider shape, if the network that was pruned from it beat the one trained directly."""
    meets_limits: bool = True
    """False only under `best_effort`."""
