"""What a controller is to reach, and what it may do to get there: a model's `control` block, in SI."""

import math
from dataclasses import dataclass

Point = tuple[float, ...]
"""A place in space; empty in a model of time alone."""
_LARGEST = 1e30
"""In SI. Costs square a span over a tolerance, which has to stay finite."""


def _is_span(amount: float) -> bool:
    return 1 / _LARGEST < amount < _LARGEST


@dataclass(frozen=True)
class Probe:
    """A state, or a field at one place."""

    name: str
    unit: str
    point: Point

    @property
    def label(self) -> str:
        return f"{self.name}({', '.join(f'{x:g}' for x in self.point)})" if self.point else self.name


@dataclass(frozen=True)
class Target:
    """Each step costs weight * ((quantity - value) / tolerance)**2. Within the tolerance it is reached."""

    quantity: Probe
    value: float
    tolerance: float
    weight: float

    def __post_init__(self) -> None:
        if not (abs(self.value) < _LARGEST and _is_span(self.tolerance) and 0 <= self.weight < _LARGEST):
            raise ValueError("a target is finite, its tolerance above zero, and its weight not negative")


@dataclass(frozen=True)
class Limit:
    """Plans keep clear of these ends, and passing one stops the controller."""

    quantity: Probe
    lower: float
    upper: float

    def __post_init__(self) -> None:
        if not _is_span(self.upper - self.lower):
            raise ValueError("a limit has two finite ends, the lower first")


@dataclass(frozen=True)
class Command:
    """Each step costs weight * ((command - safe) / the limit furthest from safe)**2."""

    name: str
    unit: str
    lower: float
    upper: float
    safe: float
    weight: float

    def __post_init__(self) -> None:
        if not (_is_span(self.upper - self.lower) and self.lower <= self.safe <= self.upper):
            raise ValueError("a command's limits are finite, and its safe value lies within them")
        if not 0 <= self.weight < _LARGEST:
            raise ValueError("a weight is finite, and not negative")

    @property
    def reach(self) -> float:
        return max(self.upper - self.safe, self.safe - self.lower)


@dataclass(frozen=True)
class Goal:
    targets: tuple[Target, ...]
    commands: tuple[Command, ...]
    limits: tuple[Limit, ...] = ()
    probes: tuple[Probe, ...] = ()
    """Where a field is measured."""
    step: float | None = None
    horizon: float | None = None

    def __post_init__(self) -> None:
        if not (self.commands and any(target.weight for target in self.targets)):
            raise ValueError("a goal needs a command, and a target with a weight")
        if not all(time is None or 0 < time < math.inf for time in (self.step, self.horizon)):
            raise ValueError("the step and the horizon are above zero")

    @property
    def watched(self) -> tuple[Probe, ...]:
        return (*(each.quantity for each in self.targets), *(each.quantity for each in self.limits))

    @property
    def sensed(self) -> tuple[Probe, ...]:
        """Of a field: its probes, or else the places of its targets and limits."""
        return self.probes or tuple(dict.fromkeys(self.watched))

    def lines(self) -> list[str]:
        targets = [
            f"{t.quantity.label} to {amount(t.value, t.quantity.unit)}, within "
            f"{amount(t.tolerance, t.quantity.unit)}, weight {t.weight:g}"
            for t in self.targets
        ]
        limits = [
            f"{each.quantity.label} from {each.lower:g} to {amount(each.upper, each.quantity.unit)}"
            for each in self.limits
        ]
        commands = [
            f"{c.name} from {c.lower:g} to {amount(c.upper, c.unit)}, safe at {c.safe:g}, weight {c.weight:g}"
            for c in self.commands
        ]
        return targets + limits + commands


def amount(value: float, unit: str, digits: int = 6) -> str:
    return f"{value:.{digits}g} {unit}".removesuffix(" 1")
