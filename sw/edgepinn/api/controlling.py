"""Closing the loop. With the user's own plant it runs on the board too, so the rest is imported as it is needed."""

import os
import runpy
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from edgepinn import folder
from edgepinn.api.arguments import Place, Value, check_backend, in_si, place_of
from edgepinn.api.boards import open_board
from edgepinn.board.request import check_seconds
from edgepinn.controlling.controller import Controller
from edgepinn.controlling.estimation import load_sensing
from edgepinn.controlling.goal import Goal
from edgepinn.controlling.goal_file import read_goal_file, save_goal
from edgepinn.controlling.loop import Plant, drive
from edgepinn.controlling.outcome import LOG_MARK, Outcome, Stopped
from edgepinn.controlling.planning import HardwarePlanner, IntegerPlanner, Planner
from edgepinn.controlling.posing import in_order, pose
from edgepinn.errors import ControlError, DataError, ModelError
from edgepinn.progress import Progress, silent
from edgepinn.runtime import load_deployment
from edgepinn.writing import Kind, check_output, replacing

if TYPE_CHECKING:
    from edgepinn.run.fitted import Run

BACKENDS = ("integer", "rtl", "board")
HORIZONS = 10
"""How long a simulated plant is run, unless told."""
_LOG = Kind.log(LOG_MARK)


def control(
    run: "Run | Place",
    plant: Plant | Place | None = None,
    *,
    seconds: float | None = None,
    backend: str = "integer",
    board: Place | None = None,
    goal: Place | None = None,
    targets: Mapping[str, Value] | None = None,
    rollouts: int = 1000,
    initial: Mapping[str, Value] | None = None,
    values: Mapping[str, Value] | None = None,
    mismatch: float = 0.0,
    seed: int = 0,
    out: Place | None = None,
    report: Place | None = None,
    progress: Progress = silent,
) -> Outcome:
    """Drive a plant to the run's goal by model-predictive control, and end with the safe command.

    `plant` has `read` and `write`, or is a Python file that defines them. Without one the run's equation is
    simulated, from `initial`, with `values` for its parameters and the other fitted ones off by `mismatch`.
    `goal` is a file with a control block, which replaces the run's own; `targets` changes values for this call.
    `out` is a CSV log, and `report` a page. An early stop raises `ControlError`, with the `.outcome` so far.
    """
    check_backend(backend, BACKENDS, board)
    check_seconds(seconds)
    if seed < 0:
        raise ControlError(f"--seed {seed}: give a whole number from 0")
    if plant is not None and (initial or values or mismatch):
        raise ControlError(
            "--initial, --set and --mismatch describe a simulated plant; leave them out, or --plant"
        )
    if out is not None:
        check_output(Path(out), _LOG)
    if report is not None:
        from edgepinn.report.control import MARK, render_control

        check_output(Path(report), Kind.page(MARK))
    place = place_of(run)
    deployment, fitted = load_deployment(place), cache(partial(_fitted, place))
    stated = read_goal_file(place) if goal is None else _read_goal(fitted(), goal)
    aim = in_order(_retargeted(stated, targets or {}), deployment)
    problem = pose(aim, deployment, rollouts)
    steps = None if seconds is None else max(round(min(seconds / problem.dt, sys.maxsize)), 1)
    with ExitStack() as held:
        if plant is None:
            progress("setting up the simulated plant")
            plant = _simulate(fitted(), aim, problem.dt, initial or {}, values or {}, mismatch, seed)
            steps = steps or HORIZONS * problem.horizon
        if backend == "integer":
            planner: Planner = IntegerPlanner(deployment, problem)
        else:
            progress("opening the board")
            planner = HardwarePlanner(
                held.enter_context(open_board(board or "rtl", place)).accelerator, problem
            )
        controller, driven = Controller(aim, load_sensing(place), planner, seed), _load_plant(plant)
        if goal is not None:
            with folder.updating(place) as staging:
                save_goal(stated, staging)
        outcome = drive(controller, driven, steps, progress)
    try:
        if out is not None:
            with replacing(Path(out), _LOG) as draft:
                outcome.write_log(draft)
        if report is not None:
            with replacing(Path(report), Kind.page(MARK)) as draft:
                draft.write_text(render_control(outcome, backend), encoding="utf-8")
    except DataError as error:
        raise ControlError(f"{outcome.failure or 'the goal was reached'}. But {error}") from None
    if outcome.stop or outcome.unsafe:
        raise Stopped(outcome)
    return outcome


def _fitted(place: Path) -> "Run":
    from edgepinn.run.storage import load_run

    return load_run(place)


def _read_goal(run: "Run", file: Place) -> Goal:
    from edgepinn.model.loading import load_goal

    return load_goal(run.model, file)


def _retargeted(goal: Goal, values: Mapping[str, Value]) -> Goal:
    """A target goes by its label, as T(0.1), or by its name if no other has that."""
    targets = list(goal.targets)
    for name, value in values.items():
        found = [i for i, t in enumerate(targets) if name in (t.quantity.name, t.quantity.label)]
        if len(found) != 1:
            raise ControlError(f"--target {name}: name one of {', '.join(t.quantity.label for t in targets)}")
        try:
            targets[found[0]] = replace(
                targets[found[0]], value=in_si(value, targets[found[0]].quantity.unit)
            )
        except (ValueError, ModelError) as error:
            raise ControlError(f"--target {name}={value}: {error}") from None
    return replace(goal, targets=tuple(targets))


def _simulate(
    run: "Run",
    goal: Goal,
    step: float,
    initial: Mapping[str, Value],
    values: Mapping[str, Value],
    mismatch: float,
    seed: int,
) -> Plant:
    from edgepinn.fitting.solution import Solution
    from edgepinn.sim.plants import FieldPlant, OdePlant, altered

    if isinstance(solution := run.solution, Solution):
        return OdePlant(altered(solution, values, mismatch, seed), initial, seed)
    return FieldPlant(altered(solution, values, mismatch, seed), goal, step, initial, seed)


def _load_plant(plant: Any) -> Plant:
    if isinstance(plant, str | os.PathLike):
        sys.path.append(str(Path(plant).resolve().parent))  # As for a script, its neighbours can be imported.
        try:
            defined = SimpleNamespace(**runpy.run_path(os.fspath(plant)))
        except Exception as error:
            raise ControlError(
                f"--plant {plant}: running it raised {error!r}; nothing was commanded"
            ) from error
    else:
        defined = plant
    if not all(callable(getattr(defined, name, None)) for name in ("read", "write")):
        raise ControlError(f"the plant {plant} needs both read() and write(commands); see docs/control.md")
    return defined
