"""A fitted system of ODEs in first-order form: what a predictor is trained on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from edgepinn.arrays import Floats
from edgepinn.model.definition import Quantity


@dataclass(frozen=True)
class Plant:
    """d(state)/dt = rate(state, inputs), in SI. The functions broadcast over leading axes.

    An equation that uses time explicitly has time as its last state, with a rate of one.
    """

    name: str
    states: tuple[Quantity, ...]
    inputs: tuple[Quantity, ...]
    rate: Callable[[Floats, Floats], Floats]
    """(..., states), (..., inputs) to (..., states)."""
    jacobian: Callable[[Floats, Floats], Floats]
    """(..., states), (..., inputs) to (..., states, states): d rate[i] / d state[j]."""
    visited_states: Floats
    """(samples, states) along the fitted records."""
    visited_inputs: Floats
    """(samples, inputs), at the same times."""
    zeros: Mapping[str, float]
    """What each state's sensor reads when the state is zero, for sensors that only add an offset."""
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Those that are stated, by the name of a state or an input."""
    fitted: Mapping[str, float] = field(default_factory=dict)
    """Of the last inputs, which are parameters of the model."""
