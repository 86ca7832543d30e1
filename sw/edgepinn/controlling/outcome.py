"""What a controller did, and whether that reached its goal."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.controlling.goal import Goal, amount
from edgepinn.controlling.posing import Readout
from edgepinn.errors import ControlError

LOG_MARK = "edgepinn control log"
HELD = 0.2
"""The last share of a run, throughout which a goal must be kept to count as reached."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """Its arrays have a row for each step. Quantities are `goal.watched`: the targets', then the limits'."""

    name: str
    goal: Goal
    readout: Readout
    step: float
    times: Floats
    commands: Floats
    """In force from each time."""
    estimates: Floats
    truths: Floats | None
    """Of a simulated plant."""
    latencies: Floats
    """Wall seconds to read, estimate and plan."""
    doubt: str | None
    """How the readings last disagreed with the model."""
    stop: str | None
    """Why it stopped early."""
    unsafe: str | None
    """Why the safe command, which ends every run, could not be given."""

    @property
    def values(self) -> Floats:
        """The truths where they are known, else the estimates. An angle is within half a turn of its target."""
        centres = [t.value for t in self.goal.targets] + [(e.lower + e.upper) / 2 for e in self.goal.limits]
        return self.readout.near(self.estimates if self.truths is None else self.truths, np.array(centres))

    @cached_property
    def errors(self) -> Floats:
        return self.values[:, : len(self.goal.targets)] - [target.value for target in self.goal.targets]

    @property
    def cost(self) -> float:
        """The goal's cost, integrated over the run."""
        targets, commands = self.goal.targets, self.goal.commands
        efforts = (self.commands - [c.safe for c in commands]) ** 2 @ [
            c.weight / c.reach**2 for c in commands
        ]
        return self.step * float(
            np.sum(self.errors**2 @ [t.weight / t.tolerance**2 for t in targets] + efforts)
        )

    @property
    def settled(self) -> float | None:
        """The time from which every target stayed within its tolerance."""
        outside = (np.abs(self.errors) > [target.tolerance for target in self.goal.targets]).any(axis=1)
        first = np.flatnonzero(outside).max(initial=-1) + 1
        return float(self.times[first]) if first < len(self.times) else None

    @property
    def worst(self) -> Floats:
        """Each target's largest error at the end of the run."""
        return np.abs(self.errors[int((1 - HELD) * len(self.times)) :]).max(axis=0, initial=0.0)

    @property
    def failure(self) -> str | None:
        safe = ", ".join(f"{c.name} = {amount(c.safe, c.unit)}" for c in self.goal.commands)
        stop = f"the controller stopped after {self.duration:.4g} s: {self.stop}. " if self.stop else ""
        if self.unsafe:
            return f"{stop}THE SAFE COMMAND WAS NOT GIVEN: {self.unsafe}. Switch the plant off yourself"
        if stop:
            return f"{stop}It gave the safe command, {safe}"
        for target, worst in zip(self.goal.targets, self.worst, strict=True):
            if worst > target.tolerance:
                off, allowed = (amount(x, target.quantity.unit, 3) for x in (worst, target.tolerance))
                return (
                    f"the goal was not reached: in the last {HELD:.0%} of the run {target.quantity.label} was up to "
                    f"{off} off, and {allowed} is allowed; try more --seconds, or the remedies in docs/control.md"
                )
        return None

    @property
    def reached(self) -> bool:
        return self.failure is None

    @property
    def duration(self) -> float:
        return float(self.times[-1]) + self.step if len(self.times) else 0.0

    def lines(self) -> list[str]:
        if not len(self.times):
            return []
        plant = "a simulated plant" if self.truths is not None else "your plant, judged by the estimates"
        lines = [f"Controlled {self.name} for {self.duration:.4g} s, on {plant}"]
        for target, worst in zip(self.goal.targets, self.worst, strict=True):
            value, off = amount(target.value, target.quantity.unit), amount(worst, target.quantity.unit, 2)
            lines.append(f"  {target.quantity.label} ended within {off} of {value}")
        for command, given in zip(self.goal.commands, self.commands.T, strict=True):
            lines.append(
                f"  {command.name} was from {given.min():.3g} to {amount(given.max(), command.unit, 3)}"
            )
        typical, most = 1e3 * np.median(self.latencies), 1e3 * self.latencies.max()
        lines.append(f"  A step of {self.step:.4g} s took {typical:,.1f} ms to plan, and at most {most:,.1f}")
        if self.doubt:
            lines.append(f"  The plant is not quite the model: {self.doubt}")
        if self.reached:
            lines.append(
                f"The goal was reached after {self.settled:.4g} s and held, at a cost of {self.cost:.4g}."
            )
        return lines

    def write_log(self, path: Path) -> None:
        titles = ["t (s)", *(f"{command.name} ({command.unit})" for command in self.goal.commands)]
        kinds = {"estimated": self.estimates} | ({} if self.truths is None else {"true": self.truths})
        titles += [f"{kind} {each.label} ({each.unit})" for kind in kinds for each in self.goal.watched]
        with path.open("w", encoding="utf-8", newline="") as file:
            file.write(f"# {LOG_MARK}{'' if self.truths is None else ', simulated'}\n")
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(titles)
            rows = np.column_stack([self.times, self.commands, *kinds.values()])
            writer.writerows([f"{value:.9g}" for value in row] for row in rows)


class Stopped(ControlError):
    """A controller stopped early, or could not give the safe command."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.failure)
        self.outcome = outcome
