"""Error against time, kept in the same way for every peer that runs in an environment of its own.

Standard output is one JSON object, whose `history` holds pairs of seconds and test error. The seconds leave
out imports and the time spent on the test error, and include setting up and compiling.
"""

import argparse
import json
import math
import sys
import time
from collections.abc import Callable

# Samples lie this far apart, so a peer is credited with an error at most 2% or 0.1 s late, or one step.
SPACING = 0.02
LEAST_GAP = 0.1  # s


def command_line(description: str | None, arrays: str, seconds: float = math.inf) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("points", help=f"an .npz file with {arrays}")
    parser.add_argument("--seconds", type=float, default=seconds, help="stop after (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    return parser


class History:
    """The clock starts when this is made."""

    def __init__(self, budget: float, clock: Callable[[], float] = time.perf_counter) -> None:
        self.budget, self.clock = budget, clock
        self.samples: list[tuple[float, float]] = []
        self.due = 0.0
        self.start = self.clock()

    @property
    def seconds(self) -> float:
        return self.clock() - self.start

    @property
    def spent(self) -> bool:
        return self.seconds >= self.budget

    def sample(self, error: Callable[[], float]) -> None:
        seconds = self.seconds
        value = float(error())
        if math.isfinite(value):  # JSON has no NaN
            self.samples.append((seconds, value))
        self.due = min(seconds + max(LEAST_GAP, SPACING * seconds), self.budget)
        self.start = self.clock() - seconds

    def sample_if_due(self, error: Callable[[], float]) -> None:
        if self.seconds >= self.due:
            self.sample(error)

    def report(self, version: str, **more: object) -> None:
        json.dump({"version": version, "history": self.samples, "spent": self.spent, **more}, sys.stdout)
        print()
