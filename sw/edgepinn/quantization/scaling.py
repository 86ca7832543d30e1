"""The valid range and the time scale of a plant, and its equation in those units.

Each state and input is scaled to [-1, 1] over its valid range, and time is counted in ticks, a tenth of the
fastest period. Nothing after this module sees a unit, an offset or a difference in scale.
"""

from dataclasses import dataclass, replace

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.errors import QuantizeError
from edgepinn.fitting.plant import Plant
from edgepinn.quantization.ranges import MARGIN, stated_ends, valid_range, visited_points
from edgepinn.runtime import InputPort

TICKS_PER_PERIOD = 10
PROBES = 2048


@dataclass(frozen=True, eq=False)
class ScaledPlant:
    """A point is a row of scaled states and then scaled inputs."""

    plant: Plant
    centre: Floats
    half: Floats
    periodic: Mask
    tick: float
    """In seconds, as is `max_dt`."""
    max_dt: float

    @property
    def states(self) -> int:
        return len(self.plant.states)

    @property
    def controls(self) -> int:
        return len(self.plant.inputs) - len(self.plant.fitted)

    @property
    def roams(self) -> bool:
        """Whether it must serve motions unlike the record's."""
        return bool(self.periodic.any() or np.isfinite(stated_ends(self.plant)).any())

    @property
    def period(self) -> float:
        """The fastest, in seconds."""
        return self.tick * TICKS_PER_PERIOD

    @property
    def longest_step(self) -> float:
        """`max_dt` in ticks."""
        return self.max_dt / self.tick

    @property
    def ports(self) -> tuple[InputPort, ...]:
        ranges = zip(
            self.plant.states + self.plant.inputs, self.centre, self.half, self.periodic, strict=True
        )
        held = (
            InputPort(q.name, q.unit, float(c - h), float(c + h), 0.0, bool(p), self.plant.fitted.get(q.name))
            for q, c, h, p in ranges
        )
        return (*held, InputPort("dt", "s", 0.0, self.max_dt))

    @property
    def next_states(self) -> list[tuple[str, str]]:
        """The name and the unit of each output."""
        return [(f"{state.name}_next", state.unit) for state in self.plant.states]

    @property
    def rate_units(self) -> Floats:
        """A scaled rate of one, in SI, for each state."""
        return self.half[: self.states] / self.tick

    def to_si(self, points: Floats) -> Floats:
        return self.centre + self.half * points

    def from_si(self, values: Floats) -> Floats:
        """Scale rows of states, or of states and inputs."""
        columns = values.shape[-1]
        return (values - self.centre[:columns]) / self.half[:columns]

    def wrap(self, points: Floats) -> Floats:
        """Scaled rows, or their differences, with the angles that go round brought into [-1, 1]."""
        return points - 2 * self.periodic[: points.shape[-1]] * np.rint(points / 2)

    def rate(self, points: Floats) -> Floats:
        """Not finite where the equation is undefined."""
        values, n = self.to_si(points), self.states
        with np.errstate(all="ignore"):
            return self.plant.rate(values[..., :n], values[..., n:]) / self.rate_units

    def jacobian(self, points: Floats) -> Floats:
        """Zero where the equation has no finite derivative."""
        values, n = self.to_si(points), self.states
        with np.errstate(all="ignore"):
            slopes = self.plant.jacobian(values[..., :n], values[..., n:])
            slopes = slopes * (self.tick * self.half[:n] / self.half[:n, None])
        return np.where(np.isfinite(slopes), slopes, 0.0)

    def starts(
        self, count: int, least: float, rng: np.random.Generator, later: Floats | None = None
    ) -> Floats:
        """Visited points, from the farthest from the middle of the motion down to `least` of that distance.
        For an oscillation these are amplitudes, closer together where they are small and errors tell most.
        Of the points that the motion reaches `later`, those that are nearer than any visited one count too."""
        points = self.wrap(self.from_si(visited_points(self.plant))).clip(-1, 1)
        middle = np.median(points[:, : self.states], axis=0)
        distance = np.linalg.norm(points[:, : self.states] - middle, axis=1)
        if later is not None:
            further = np.linalg.norm(later[:, : self.states] - middle, axis=1)
            nearer = further < distance.min()
            points, distance = np.vstack([points, later[nearer]]), np.r_[distance, further[nearer]]
        levels = np.linspace(
            np.sqrt(distance.max()), np.sqrt(max(distance.min(), least * distance.max())), count
        )
        starts = points[[np.abs(distance - level**2).argmin() for level in levels]]
        starts[:, self.states + self.controls :] = rng.uniform(-1, 1, (count, len(self.plant.fitted)))
        return starts


def scale_plant(plant: Plant, max_dt: float | None, rng: np.random.Generator) -> ScaledPlant:
    visited, stated = visited_points(plant), stated_ends(plant)
    probes = visited[rng.integers(len(visited), size=PROBES)]
    for column in np.flatnonzero(~np.isnan(stated[0])):
        probes[:, column] = rng.uniform(stated[0, column], stated[1, column], PROBES)
    (lower, upper), periodic = valid_range(plant, probes)
    in_seconds = ScaledPlant(plant, (lower + upper) / 2, (upper - lower) / 2, periodic, tick=1.0, max_dt=1.0)
    _check_ports(in_seconds)
    speed = _fastest_speed(in_seconds, in_seconds.wrap(in_seconds.from_si(probes)), rng)
    if speed > 0:
        tick = 2 * np.pi / speed / TICKS_PER_PERIOD
    elif max_dt is not None:
        tick = max_dt
    else:
        raise QuantizeError(f"{plant.name}: no state ever changes, so it has no time scale; give max_dt")
    return replace(in_seconds, tick=float(tick), max_dt=float(max_dt or tick))


def _check_ports(scaled: ScaledPlant) -> None:
    plant = scaled.plant
    try:
        names = [port.name for port in scaled.ports] + [name for name, _ in scaled.next_states]
    except ValueError as error:
        raise QuantizeError(f"{plant.name}: {error}; model it as a difference from its usual value") from None
    if clashes := [name for name in names if names.count(name) > 1]:
        raise QuantizeError(
            f"{plant.name}: the predictor needs the name {clashes[0]}; rename it in the model"
        )


def _fastest_speed(scaled: ScaledPlant, probes: Floats, rng: np.random.Generator) -> float:
    """2 pi over the fastest period: the Jacobian's spectral radius, or the speed at which a state crosses
    its range if that is greater, as in free fall. For a harmonic oscillator both are its angular frequency;
    for a decay, they are one over its time constant.

    The probes are scattered and the fastest tenth is ignored, so that a thin stiff region, such as dry
    friction makes at rest, does not set the step everywhere.
    """
    scattered = np.clip(probes + rng.uniform(-MARGIN, MARGIN, probes.shape), -1, 1)
    spectral = np.abs(np.linalg.eigvals(scaled.jacobian(scattered))).max(axis=1)
    crossing = np.nan_to_num(np.abs(scaled.rate(probes)), posinf=0.0).max(axis=1)
    return float(np.quantile(np.maximum(spectral, crossing), 0.9))
