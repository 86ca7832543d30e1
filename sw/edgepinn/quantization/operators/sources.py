"""A source that the fit found, as an input: its shape stays as it was fitted, and its strength is free."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.errors import QuantizeError
from edgepinn.fitting.pde.solution import FieldSolution
from edgepinn.fitting.pde.system import Law
from edgepinn.quantization.operators.spectral import Face, Spectral

TIMES = 32
OVERSAMPLING = 3
"""A source has sharper edges than the field that it drives."""
TOGETHER = 0.9


@dataclass(frozen=True, eq=False)
class Shape:
    values: dict[Face | None, Floats]
    """At the nodes of the domain, or of each face that it enters by, for a strength of one."""
    course: Floats
    """Its strength through the record: about one while it is on."""
    explained: float
    """The share of its mean square that has this shape."""


def leaders(shapes: Mapping[str, Shape]) -> dict[str, str]:
    """For each source, the first that comes on and goes off with it. A fit shares a heater at an edge out
    between the equation and the boundary, and it is still one heater."""
    courses = {name: shape.course / np.linalg.norm(shape.course) for name, shape in shapes.items()}
    found: dict[str, str] = {}
    for name, course in courses.items():
        found[name] = next((other for other in found.values() if course @ courses[other] > TOGETHER), name)
    return found


def face_of(solution: FieldSolution, law: Law) -> Face | None:
    """None for an equation."""
    if law.axis is None:
        return None
    lower, upper = solution.domain.bounds[law.axis]
    side = 2 * (solution.pde.place(law.at, law.axis, (lower, upper)) - lower) / (upper - lower) - 1
    if abs(abs(side) - 1) > 1e-9:
        model = solution.pde.model
        raise QuantizeError(
            f"{model.name}: a condition lies inside the range of {model.variables[law.axis].name}, and an "
            "operator takes them at its ends only; end the range there, or leave out --operator"
        )
    return law.axis - 1, round(side)


def given(solution: FieldSolution, time: Floats | float, points: Floats, face: Face | None) -> list:
    """What a formula takes after its jets and unknowns, short of the inputs."""
    normals = [float(face[1]) if face and face[0] == axis else 0.0 for axis in range(-1, points.shape[1])]
    return [time, *points.T, *solution.domain.bounds.T.ravel(), *normals]


def source_shape(solution: FieldSolution, grid: Spectral, name: str) -> Shape:
    """The first singular pair of what the source must have been, over time and space."""
    fine = Spectral.over(grid.space, OVERSAMPLING)
    start, end = solution.domain.bounds[0]
    times = start + (end - start) * (np.arange(TIMES) + 0.5) / TIMES
    parts = {}
    for law in solution.pde.laws:
        if law.needed and law.source and law.source.name == name:
            face = face_of(solution, law)
            points = np.tile(fine.points(face), (TIMES, 1))
            at = np.repeat(times, len(points) // TIMES)
            jets = [solution.jet(jet, [at, *points.T]) for jet in law.needed.jets]
            arguments = [
                *jets,
                *solution.unknowns,
                *given(solution, at, points, face),
                *solution.drive.given(at)[2:],
            ]
            with np.errstate(all="ignore"):
                needed = law.needed.kernel.values(*arguments)[0]
            parts[face] = fine.coefficients(needed.reshape(TIMES, -1), face)
    whole = np.hstack(list(parts.values()))
    if not np.isfinite(whole).all():
        raise QuantizeError(
            f"{solution.pde.model.name}: the factor of the source {name} is zero at times, so it has no one "
            "shape; write its shape out in the model, or take the factor away"
        )
    courses, sizes, _ = np.linalg.svd(whole, full_matrices=False)
    course = courses[:, 0] / (courses[:, 0] ** 3).sum()
    values = {face: grid.on_face(course @ part / (course @ course), face) for face, part in parts.items()}
    return Shape(values, course, float(sizes[0] ** 2 / (sizes**2).sum()))
