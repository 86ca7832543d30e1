"""What one fit in several variables is asked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.data.measurements import Cloud, Measurements, Record, Stack
from edgepinn.errors import FitError
from edgepinn.fitting.devices import Device
from edgepinn.fitting.drive import Drive
from edgepinn.fitting.pde.geometry import Domain
from edgepinn.fitting.pde.screening import Screen
from edgepinn.fitting.pde.system import Pde
from edgepinn.fitting.unknowns import Unknowns
from edgepinn.model.definition import Model


@dataclass(frozen=True, eq=False)
class FieldTask:
    pde: Pde
    domain: Domain
    drive: Drive
    stacks: tuple[Stack, ...]
    clouds: tuple[Cloud, ...]
    tolerance: float
    device: Device
    has_physics: bool = True

    @property
    def model(self) -> Model:
        return self.pde.model

    @property
    def samples(self) -> tuple[Stack | Cloud, ...]:
        return *self.stacks, *self.clouds

    @cached_property
    def screens(self) -> dict[str, Screen]:
        return {cloud.name: Screen(cloud, self.domain.lengths) for cloud in self.clouds}

    @cached_property
    def levels(self) -> dict[str, tuple[float, float]]:
        """The mean and the spread of each sensor's samples, less the plain spikes."""
        usual = {s.name: s.values for s in self.stacks} | {name: s.usual for name, s in self.screens.items()}
        return {name: (float(values.mean()), float(values.std())) for name, values in usual.items()}

    @cached_property
    def unknowns(self) -> Unknowns:
        return Unknowns(self.pde.unknowns, 1)

    @cached_property
    def missing_conditions(self) -> list[tuple[str, int, int]]:
        """Each variable along which the conditions do not determine the fields: how many it has, and needs."""
        missing, laws, plane = [], self.pde.laws, self.domain.plane
        for axis, variable in enumerate(self.model.variables):
            needed = sum(self.model.order(f.name, axis) for f in self.model.fields) * (not variable.periodic)
            stated = sum(law.axis == axis for law in laws)
            if stated < needed and not (
                plane.start <= axis < plane.stop and any(law.on_outline for law in laws)
            ):
                missing.append((variable.name, stated, needed))
        return missing

    def marks(self, axis: int) -> Floats:
        """Where windows must have edges: also under each condition, and where a held input jumps."""
        low, high = self.domain.bounds[axis]
        faces = np.array(
            [self.pde.place(law.at, axis, (low, high)) for law in self.pde.laws if law.axis == axis]
        )
        slack = 1e-9 * (high - low)
        if len(outside := faces[(faces < low - slack) | (faces > high + slack)]):
            name = self.model.variables[axis].name
            raise FitError(
                f"a condition at {name} = {outside[0]:g} lies outside the range; widen --range {name}="
            )
        extra = np.r_[faces, self.drive.jumps if axis == 0 else []]
        marks = np.unique(
            np.r_[self.domain.marks(axis), extra[(extra > low + slack) & (extra < high - slack)]]
        )
        return marks[np.r_[np.diff(marks) > slack, True]]


def record_of(measurements: Measurements) -> Record:
    return measurements.records[0] if measurements.records else Record("no data", {}, {})


def domain_of(model: Model, record: Record) -> Domain:
    """The stated bounds; and where an end is open, the data's. A picture reaches to its pixels' outer edges."""
    reach: list[list[float]] = [[] for _ in model.variables]
    for stack in record.stacks:
        reach[0] += stack.extent
        for axis, values in enumerate(stack.positions.T, start=1):
            centres = values if stack.image is None else (stack.image.x, stack.image.y)[axis - 1]
            margin = 0.0 if stack.image is None or len(centres) < 2 else abs(centres[1] - centres[0]) / 2
            # A picture that starts at zero does so only to rounding.
            low = centres.min() - margin
            reach[axis] += [low * (abs(low) > 1e-9 * margin), centres.max() + margin]
    for cloud in record.clouds:
        for axis, values in enumerate(cloud.coordinates.T):
            reach[axis] += [values.min(), values.max()]
    if not reach[0]:
        reach[0] += [series.times[end] for series in record.inputs.values() for end in (0, -1)]
    bounds = []
    for variable, values in zip(model.variables, reach, strict=True):
        values += [float(c.at) for c in model.conditions if c.variable == variable.name and c.at.is_number]
        low = variable.lower if np.isfinite(variable.lower) else min(values, default=0.0)
        high = variable.upper if np.isfinite(variable.upper) else max(values, default=low)
        if not high > low:
            raise FitError(
                f"neither {model.name} nor the data spans a stretch of {variable.name}; give data that does, "
                f"or the range to solve over: --range {variable.name}=FROM:TO"
            )
        bounds.append((low, high))
    return Domain(model, np.array(bounds))
