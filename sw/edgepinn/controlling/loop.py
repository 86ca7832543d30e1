"""The control loop. At each tick it gives the command that was planned during the last step, and plans the next.

    tick k:    write u[k] | read the sensors | estimate x[k] | predict x[k+1] under u[k] | plan u[k+1]    :tick k+1

However it ends, the last thing that it writes is the safe command.
"""

import itertools
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Protocol, runtime_checkable

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.controlling.controller import Controller
from edgepinn.controlling.goal import Probe
from edgepinn.controlling.outcome import Outcome
from edgepinn.controlling.supervision import Supervisor
from edgepinn.errors import ControlError
from edgepinn.progress import Progress, silent

PATIENCE = 300.0
"""Wall seconds for one step of a simulated plant, whose own clock waits even for the RTL."""
SAFE_PATIENCE = 5.0
"""Wall seconds for the actuator to take the safe command."""
LATEST_TICK = 0.5
"""Of a step: a command is not given later than this."""
KEPT_STEPS = 100_000


class Plant(Protocol):
    """The sensors and the actuators of what is controlled. All values are in SI."""

    def read(self) -> tuple[float, Mapping[str, float]]:
        """When the newest sample was taken, by `time.monotonic`, and what each sensor read."""

    def write(self, commands: Mapping[str, float]) -> None:
        """Hold these until the next call."""


@runtime_checkable
class Simulation(Plant, Protocol):
    time: float

    def advance(self, step: float) -> None: ...

    def truth(self, probes: Sequence[Probe]) -> Floats: ...


def drive(controller: Controller, plant: Plant, steps: int | None, progress: Progress = silent) -> Outcome:
    """For so many steps, or else until something stops it. The outcome says what did."""
    goal, stop, unsafe = controller.goal, None, None
    rows: deque[Floats] = deque(maxlen=KEPT_STEPS)
    with Supervisor() as supervisor:
        loop = _Loop(controller, plant, supervisor)
        try:
            for row in itertools.islice(loop.rows(), steps):
                rows.append(row)
                # Even a terminal can block.
                supervisor.post("telling", partial(progress, f"controlling, at {row[0]:.4g} s"))
        except ControlError as error:
            stop = str(error)
        finally:
            supervisor.heeds_signals = False
            try:
                loop.write(controller.safe, SAFE_PATIENCE)
            except ControlError as error:
                unsafe = str(error)
    ends = np.cumsum([1, 1, len(goal.commands), len(goal.watched), len(goal.watched)])
    times, latencies, commands, estimates, truths = np.hsplit(np.reshape(rows, (-1, ends[-1])), ends[:-1])
    known = truths if loop.simulation else None
    course = times[:, 0], commands, estimates, known, latencies[:, 0]
    return Outcome(
        controller.name, goal, controller.readout, controller.step, *course, controller.doubt, stop, unsafe
    )


class _Loop:
    def __init__(self, controller: Controller, plant: Plant, supervisor: Supervisor) -> None:
        self.controller, self.plant, self.supervisor = controller, plant, supervisor
        self.simulation = plant if isinstance(plant, Simulation) else None

    def rows(self) -> Iterator[Floats]:
        """For each step: its time, its latency, its commands, the estimates, and the truths or else the estimates."""
        controller, call, simulation = self.controller, self.supervisor.call, self.simulation
        step, command = controller.step, controller.safe
        self.write(command, SAFE_PATIENCE)
        call("planning", "the planner", controller.warm_up, PATIENCE)
        start = self._now()
        for count in itertools.count():
            tick = start + count * step
            self.write(command, self._left(tick + step))
            began = time.perf_counter()
            sample = call("planning", "the sensor", self.plant.read, self._left(tick + step))
            deciding = partial(controller.decide, tick, self._now(), sample)
            following, estimate = call("planning", "the planner", deciding, self._left(tick + step))
            truth = simulation.truth(controller.goal.watched) if simulation else estimate
            yield np.r_[count * step, time.perf_counter() - began, command, estimate, truth]
            command = following
            self._reach(tick + step)

    def write(self, command: Floats, seconds: float) -> None:
        named = {each.name: float(x) for each, x in zip(self.controller.goal.commands, command, strict=True)}
        self.supervisor.call("acting", "the actuator", partial(self.plant.write, named), seconds)

    def _now(self) -> float:
        return self.simulation.time if self.simulation else time.monotonic()

    def _left(self, deadline: float) -> float:
        return PATIENCE if self.simulation else deadline - time.monotonic()

    def _reach(self, tick: float) -> None:
        step = self.controller.step
        if self.simulation:
            self.supervisor.call(
                "planning", "the simulation", partial(self.simulation.advance, step), PATIENCE
            )
            return
        self.supervisor.sleep(tick - time.monotonic())
        if (late := time.monotonic() - tick) > LATEST_TICK * step:
            raise ControlError(f"the loop missed its deadline by {1e3 * late:,.0f} ms; close other programs")
