"""What a fit reports, in SI, as plain values."""

from dataclasses import dataclass, field

from edgepinn.fitting.laws.fitted import LawFit


@dataclass(frozen=True)
class Parameter:
    value: float
    unit: str
    ci95: tuple[float, float] | None
    """None where the data does not determine the parameter."""
    identifiable: bool
    held: bool = False
    """An optional unknown that the data did not ask for."""
    written: str = ""
    """The unit that the model declares it in, where that is not SI."""


@dataclass(frozen=True)
class Combination:
    """What the data does determine of parameters that it does not determine alone."""

    expression: str
    value: float
    ci95: tuple[float, float]


@dataclass(frozen=True)
class SensorFit:
    unit: str
    samples: int
    rmse: float
    """Of the fit against the samples that count."""
    free_run_rmse: float | None
    """The same, if the equation were held strictly from end to end; None for a field."""
    noise: float
    """The standard deviation of the white part of the residuals."""
    widening: float
    """How many times wider the residuals' correlation makes an interval."""
    spikes: int
    clipped: int


@dataclass(frozen=True)
class Span:
    record: int
    """From 1."""
    start: float
    end: float


@dataclass(frozen=True)
class Findings:
    parameters: dict[str, Parameter]
    correlations: dict[str, dict[str, float]]
    combinations: tuple[Combination, ...]
    initial_states: tuple[dict[str, float], ...]
    """For each record."""
    sensors: dict[str, SensorFit]
    physics_weight: float
    equation_error: float
    """The RMS of the equation's residual, as a share of the highest derivative's."""
    equation_fits: bool
    windows: int
    unexplained: tuple[Span, ...]
    """Where the equation was set aside."""
    warnings: tuple[str, ...]
    laws: dict[str, LawFit] = field(default_factory=dict)
