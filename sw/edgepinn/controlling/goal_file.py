"""A run's goal as data, so that the board needs no parser."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from edgepinn.controlling.goal import Command, Goal, Limit, Probe, Target
from edgepinn.errors import RunError
from edgepinn.runtime.files import read_document, write_document

GOAL_FILE = "goal.json"


def save_goal(goal: Goal, folder: Path) -> None:
    write_document(folder / GOAL_FILE, asdict(goal))


def read_goal_file(folder: Path) -> Goal:
    if not (folder / GOAL_FILE).exists():
        raise RunError(
            f"{folder} has no goal, since its model has no control block; write one in a file, and give --goal FILE.nt"
        )
    return read_document(folder / GOAL_FILE, _parse, "control --goal FILE.nt")


def _parse(content: Any) -> Goal:
    return Goal(
        tuple(
            Target(_probe(each["quantity"]), *_floats(each, "value", "tolerance", "weight"))
            for each in content["targets"]
        ),
        tuple(
            Command(str(each["name"]), str(each["unit"]), *_floats(each, "lower", "upper", "safe", "weight"))
            for each in content["commands"]
        ),
        tuple(
            Limit(_probe(each["quantity"]), *_floats(each, "lower", "upper")) for each in content["limits"]
        ),
        tuple(map(_probe, content["probes"])),
        *(None if content[key] is None else float(content[key]) for key in ("step", "horizon")),
    )


def _probe(each: Any) -> Probe:
    return Probe(str(each["name"]), str(each["unit"]), tuple(map(float, each["point"])))


def _floats(each: Any, *keys: str) -> list[float]:
    return [float(each[key]) for key in keys]
