"""An estimator's noises, from what a fit left unexplained and from the predictor's measured error."""

from collections.abc import Iterator

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.controlling.estimation import Sensing, Sensor
from edgepinn.fitting.pde.solution import FieldSolution
from edgepinn.fitting.solution import Solution
from edgepinn.quantization import QuantizeResult
from edgepinn.runtime import Deployment

OPERATOR_PERIOD = 20
"""Steps: what stands for the period of a field, which has none."""
LINEARITY = 1e-8
PROBES = 64


def sensing_of(solution: Solution | FieldSolution, deployment: Deployment, result: QuantizeResult) -> Sensing:
    step, count = deployment.inputs[-1].upper, len(deployment.states)
    errors = np.array([output.integer_error * output.magnitude for output in result.outputs])
    if isinstance(solution, FieldSolution):
        assert deployment.trunk
        sensors = tuple(
            Sensor(name, unit, float(np.hypot(solution.noise.get(name, 0.0), error)))
            for (name, unit), error in zip(deployment.trunk.fields, errors, strict=True)
        )
        # The modes are orthonormal, so a field's error, as a share of its size, is that of all of them.
        # A field changes little in a step, so the rate's error lasts for a period.
        level = float(np.linalg.norm(errors / deployment.trunk.sizes) * np.sqrt(OPERATOR_PERIOD / step))
        # No equation is watched: near rest, any lasting error of a field looks like a rate that is too slow.
        return Sensing(sensors, (level,) * count, (), OPERATOR_PERIOD * step)
    ode, period = solution.ode, result.fastest_period or OPERATOR_PERIOD * step
    own = len(ode.states)
    unexplained = np.zeros(count)
    unexplained[:own] = np.r_[np.zeros(own), solution.disturbance][ode.rate_places]
    # The errors are over steps of any length up to the longest. A rate's lasts for about a radian of the motion.
    rounded = errors * np.sqrt(3) / step * np.sqrt(period / (2 * np.pi))
    return Sensing(
        tuple(_linear_sensors(solution, deployment, errors)),
        tuple(np.hypot(unexplained, rounded).tolist()),
        tuple((state,) for state, place in enumerate(ode.rate_places) if place >= own),
        period,
        ode.uses_time,
    )


def _linear_sensors(solution: Solution, deployment: Deployment, errors: Floats) -> Iterator[Sensor]:
    """Those that were read, or all if none was, as they stood at the end of the last record."""
    ode, record = solution.ode, len(solution.drives) - 1
    flow, own = solution.flow(record), len(ode.states)
    ports = {port.name: port for port in deployment.inputs}
    random = np.random.default_rng(0)
    varied = np.array([random.uniform(p.lower, p.upper, PROBES) for p in deployment.states[:own]])
    given = flow.given(solution.axis.extent(record)[1])
    for place, each in enumerate(ode.model.inputs, 2):
        given[place] = random.uniform(ports[each.name].lower, ports[each.name].upper, PROBES)
    design = np.column_stack([varied.T, np.ones(PROBES)])
    per_record = [unknown.symbol for unknown in ode.model.unknowns if unknown.per_record]
    for sensor in ode.model.sensors:
        if solution.noise and sensor.name not in solution.noise:
            continue
        with np.errstate(all="ignore"):
            read = ode.read(ode.kernel([sensor.reads]), varied, flow.unknowns, given)[0] + np.zeros(PROBES)
        if not np.isfinite(read).all():
            continue
        solved = np.linalg.lstsq(design, read, rcond=None)[0]
        if np.abs(design @ solved - read).max() < LINEARITY * np.ptp(read):
            row = np.zeros(len(errors))
            row[:own] = solved[:-1] * (
                np.abs(solved[:-1]) * np.ptp(varied, axis=1) > LINEARITY * np.ptp(read)
            )
            noise = np.hypot(solution.noise.get(sensor.name, 0.0), np.linalg.norm(row * errors))
            reading = tuple(row.tolist()), float(solved[-1]), bool(sensor.reads.has(*per_record))
            yield Sensor(sensor.name, sensor.unit, float(noise), *reading)
