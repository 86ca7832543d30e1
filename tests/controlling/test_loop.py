"""Whatever goes wrong, the plant is left with the safe command, and the outcome says why. NumPy alone."""

import json
import math
import os
import shutil
import signal
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import edgepinn
from edgepinn.controlling import loop
from edgepinn.controlling.controller import Controller
from edgepinn.controlling.estimation import load_sensing
from edgepinn.controlling.goal import Limit
from edgepinn.controlling.goal_file import GOAL_FILE, read_goal_file, save_goal
from edgepinn.controlling.planning import IntegerPlanner, Plan
from edgepinn.controlling.posing import pose
from edgepinn.errors import ControlError, RunError
from edgepinn.runtime import load_deployment

STORED = Path(__file__).with_name("stored") / "pendulum-motor"
GOAL = read_goal_file(STORED)
SAFE = 0.03
"""Unlike anything that a plan or an oversight would give."""
CAUTIOUS = replace(GOAL, commands=(replace(GOAL.commands[0], lower=-0.1, upper=0.15, safe=SAFE),))
ZERO = load_sensing(STORED).sensor("phi").offset


class Pendulum:
    """Simulated by small symplectic steps. From its fourth sample on, `fault` gives the samples."""

    def __init__(self, fault=None, length=0.3, speed=0.0):
        self.time, self.phi, self.speed, self.length, self.fault, self.torques = (
            0.0,
            0.0,
            speed,
            length,
            fault,
            [],
        )

    def write(self, commands):
        self.torques.append(commands["torque"])

    def read(self):
        sample = self.time, {"phi": math.remainder(self.phi + ZERO, math.tau)}
        return self.fault(*sample) if self.fault and len(self.torques) > 4 else sample

    def advance(self, step):
        for _ in range(100):
            push = self.torques[-1] / (0.2 * self.length**2) - 9.81 / self.length * math.sin(self.phi)
            self.speed += (push - 0.15 * self.speed) * step / 100
            self.phi += self.speed * step / 100
        self.time += step

    def truth(self, probes):
        return np.array([{"phi": self.phi, "phi_dot": self.speed}[probe.name] for probe in probes])


class Still:
    """A plant in real time."""

    def __init__(self):
        self.torques = []

    def write(self, commands):
        self.torques.append(commands["torque"])

    def read(self):
        return time.monotonic(), {"phi": ZERO}


def controller(goal=CAUTIOUS, rollouts=32, plan=None):
    deployment = load_deployment(STORED)
    planner = IntegerPlanner(deployment, pose(goal, deployment, rollouts))
    if plan:
        planner.plan = plan
    return Controller(goal, load_sensing(STORED), planner, seed=0)


def constant(torque):
    return lambda state, nominal, seed: Plan(np.full_like(nominal, torque), 0.0, 0)


def stop_of(controlling, plant):
    outcome = loop.drive(controlling, plant, 60)
    assert plant.torques[0] == plant.torques[-1] == SAFE
    assert all(-0.1 <= torque <= 0.15 for torque in plant.torques)
    assert not outcome.reached
    assert outcome.failure.endswith("It gave the safe command, torque = 0.03 N*m")
    return outcome.stop


@pytest.fixture
def run(tmp_path):
    run = shutil.copytree(STORED, tmp_path / "run")
    (run / "run.json").write_text('{"format": "edgepinn-run"}')
    return run


@pytest.fixture
def hang():
    """It blocks until the test ends."""
    ended = threading.Event()
    yield lambda *_: ended.wait(60)
    ended.set()


@pytest.mark.parametrize(
    ("length", "goal", "steps"), [(0.315, GOAL, 120), (0.285, replace(GOAL, step=None, horizon=None), 150)]
)
def test_it_swings_up_from_rest_and_holds(length, goal, steps):
    plant = Pendulum(length=length)
    outcome = loop.drive(controller(goal, 1000), plant, steps)
    assert outcome.reached
    assert abs(math.remainder(plant.phi - math.pi, math.tau)) < math.radians(5)
    assert max(map(abs, plant.torques)) <= 0.2 < 0.2 * 9.81 * length
    assert plant.torques[1:-1] == outcome.commands[:, 0].tolist()
    assert plant.torques[-1] == 0


def test_it_holds_against_a_constant_load():
    plant = Pendulum()
    plant.write = lambda commands: plant.torques.append(commands["torque"] - 0.04)
    assert loop.drive(controller(GOAL, 400), plant, 100).reached


def test_plans_start_from_where_the_command_in_flight_leads():
    starts, plant = [], Pendulum(speed=5.0)
    spy = controller(plan=lambda state, *rest: starts.append(state) or constant(0.1)(state, *rest))
    truths = loop.drive(spy, plant, 20).truths
    assert np.abs(np.array(starts[10:-1]) - truths[10:]).max(axis=0) == pytest.approx([0, 0], abs=0.1)
    assert np.abs(np.diff(truths[10:, 1])).max() > 1


def test_a_goal_that_was_missed_is_said_so():
    outcome = loop.drive(controller(), Pendulum(), 10)
    assert (outcome.stop, outcome.reached, outcome.settled) == (None, False, None)
    assert "the goal was not reached" in outcome.failure


def test_the_cost_is_the_goals():
    outcome = loop.drive(controller(plan=constant(0.1)), Pendulum(), 5)
    phi, speed = outcome.truths.T
    each = ((math.pi - abs(phi)) / math.radians(5)) ** 2 + 4 * speed**2
    efforts = 0.1 * ((outcome.commands - SAFE) / 0.13) ** 2
    assert efforts.sum() > 0.1
    assert outcome.cost == pytest.approx(0.05 * (each.sum() + efforts.sum()))


@pytest.mark.parametrize(("planned", "given"), [(9.0, 0.15), (-9.0, -0.1)])
def test_no_plan_takes_a_command_past_its_limits(planned, given):
    loop.drive(controller(plan=constant(planned)), plant := Pendulum(), 3)
    assert plant.torques == [SAFE, SAFE, given, given, SAFE]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda time, read: (0.15, read), "the newest sample is stale"),
        (lambda time, read: (time + 1e9, read), "stamp it with time.monotonic()"),
        (lambda time, read: (math.nan, read), "stamp it with time.monotonic()"),
        (lambda time, read: (time, {"phi": math.nan}), "the sensor phi read nan"),
        (lambda time, read: (time, {"phi": -math.inf}), "the sensor phi read -inf"),
        (lambda time, read: (time, {"angle": 0.0}), "must give time.monotonic(), {'phi': VALUE}"),
        (lambda time, read: None, "read() gave None"),
        (lambda time, read: 1 / 0, "the sensor raised ZeroDivisionError"),
        (lambda time, read: exit(), "the sensor raised SystemExit"),
    ],
)
def test_a_bad_sample_stops_it(fault, words):
    assert words in stop_of(controller(), Pendulum(fault))


def test_a_state_beyond_the_predictor_stops_it():
    assert "outside the predictor's range of -16 to 16" in stop_of(controller(), Pendulum(speed=20.0))


def test_plans_keep_a_limit_and_passing_it_stops_it():
    fenced = replace(CAUTIOUS, limits=(Limit(GOAL.targets[0].quantity, -0.5, 0.4),))
    outcome = loop.drive(controller(fenced, 256), Pendulum(), 60)
    assert outcome.stop is None
    assert 0.25 < np.abs(outcome.truths[:, 0]).max() < 0.5
    assert "outside its limits of -0.5 to 0.4" in stop_of(controller(fenced), Pendulum(speed=6.0))


def test_a_limit_that_could_never_act_is_refused():
    with pytest.raises(ControlError, match="phi wraps"):
        controller(replace(GOAL, limits=(Limit(GOAL.targets[0].quantity, -math.tau, math.tau),)))


def test_a_planner_that_fails_stops_it(hang, monkeypatch):
    assert "not a number" in stop_of(controller(plan=constant(math.nan)), Pendulum())
    assert "the planner raised KeyError" in stop_of(controller(plan=lambda *_: {}[0]), Pendulum())
    monkeypatch.setattr(loop, "PATIENCE", 0.1)
    assert "the planner missed its deadline" in stop_of(controller(plan=hang), Pendulum())


@pytest.mark.parametrize("who", ["sensor", "planner"])
def test_a_hang_in_real_time_stops_it(hang, who):
    plant, calls = Still(), []
    slow = controller(plan=lambda *given: hang() if calls else calls.append(0) or constant(0.1)(*given))
    slow.step = 0.5  # A busy machine must not be the one to miss the deadline.
    if who == "sensor":
        plant.read = hang
    assert f"the {who} missed its deadline" in stop_of(slow, plant)


def test_a_loop_that_wakes_late_stops(monkeypatch):
    monkeypatch.setattr(loop.Supervisor, "sleep", lambda self, seconds: time.sleep(seconds + 0.3))
    slow = controller(plan=constant(0.1))
    slow.step = 0.5
    assert "the loop missed its deadline" in stop_of(slow, plant := Still())
    assert 0.1 not in plant.torques


@pytest.mark.parametrize("hangs", [False, True])
def test_a_safe_command_that_could_not_be_given_is_said_so(hang, monkeypatch, hangs):
    monkeypatch.setattr(loop, "SAFE_PATIENCE", 0.1)
    plant = Pendulum()
    plant.write = hang if hangs else lambda commands: 1 / 0
    assert "THE SAFE COMMAND WAS NOT GIVEN: the actuator" in loop.drive(controller(), plant, 5).failure


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_it_and_a_second_does_not_stop_the_safe_command(hang, number):
    class Interrupted(Pendulum):
        def write(self, commands):
            if len(self.torques) > 4:
                os.kill(os.getpid(), number)
                time.sleep(0.05)
            super().write(commands)

    earlier = signal.signal(number, handler := lambda *_: None)
    try:
        assert "interrupted by" in stop_of(
            controller(), Interrupted(lambda *_: os.kill(os.getpid(), number) or hang())
        )
        assert signal.getsignal(number) is handler
    finally:
        signal.signal(number, earlier)


def test_a_log_that_cannot_be_written_hides_no_failure(run, tmp_path):
    plant = Pendulum()
    plant.write = lambda commands: (tmp_path / "logs").touch() or 1 / 0
    with pytest.raises(ControlError, match=r"THE SAFE COMMAND WAS NOT GIVEN.*cannot write it"):
        edgepinn.control(run, plant, seconds=1e300, out=tmp_path / "logs" / "log.csv")


def test_a_plant_in_a_file_needs_no_parser_and_a_stop_is_raised_with_its_log(run, tmp_path):
    (plant := tmp_path / "plant.py").write_text(
        "def read(): raise OSError('unplugged')\n"
        f"def write(commands): print(commands, file=open({str(tmp_path / 'said')!r}, 'a'), flush=True)\n"
    )
    with pytest.raises(ControlError, match="It gave the safe command") as caught:
        edgepinn.control(run, plant, targets={"phi": "3.0"}, out=tmp_path / "log.csv")
    assert caught.value.outcome.goal.targets[0].value == 3.0
    assert set((tmp_path / "said").read_text().splitlines()) == {"{'torque': 0.0}"}
    assert "estimated phi_dot (rad/s)" in (tmp_path / "log.csv").read_text()


def test_a_goal_file_comes_back_and_a_later_or_a_changed_one_is_refused(tmp_path):
    assert (GOAL.targets[0].value, GOAL.commands[0].upper, GOAL.step) == (math.pi, 0.2, 0.05)
    save_goal(fenced := replace(CAUTIOUS, limits=(Limit(GOAL.targets[1].quantity, -9.0, 9.0),)), tmp_path)
    assert read_goal_file(tmp_path) == fenced
    text = (tmp_path / GOAL_FILE).read_text()
    later = json.dumps(json.loads(text) | {"format_version": 2})
    for wrong, words in ((later, "is later than"), (text.replace("0.15", "15"), "checksum")):
        (tmp_path / GOAL_FILE).write_text(wrong)
        with pytest.raises(RunError, match=words):
            read_goal_file(tmp_path)
