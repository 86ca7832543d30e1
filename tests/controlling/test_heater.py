"""A first-order heater, with every default. Its range begins at the room's 20 degC, and its limit is 70 degC."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from edgepinn.controlling.controller import Controller
from edgepinn.controlling.estimation import load_sensing
from edgepinn.controlling.goal_file import read_goal_file
from edgepinn.controlling.loop import drive
from edgepinn.controlling.planning import IntegerPlanner
from edgepinn.controlling.posing import pose
from edgepinn.runtime import load_deployment

STORED = Path(__file__).with_name("stored") / "heater"
GOAL = read_goal_file(STORED)
ROOM, GAIN, TAU, NOISE = 293.15, 6.0, 40.0, 0.05


class Heater:
    def __init__(self, sensor=lambda time, kelvin: kelvin, gain=GAIN, room=ROOM):
        self.time, self.kelvin, self.powers = 0.0, ROOM, []
        self.gain, self.room = gain, room
        self.sensor, self.random = sensor, np.random.default_rng(0)

    def write(self, commands):
        self.powers.append(commands["power"])

    def read(self):
        return self.time, {"T": self.sensor(self.time, self.random.normal(self.kelvin, NOISE))}

    def advance(self, step):
        settled = self.room + self.gain * self.powers[-1]
        self.time, self.kelvin = self.time + step, settled + (self.kelvin - settled) * math.exp(-step / TAU)

    def truth(self, probes):
        return np.full(len(probes), self.kelvin)


def driven(plant, steps, goal=GOAL, rollouts=32):
    deployment = load_deployment(STORED)
    planner = IntegerPlanner(deployment, pose(goal, deployment, rollouts))
    return drive(Controller(goal, load_sensing(STORED), planner, seed=0), plant, steps)


def test_it_settles_within_four_time_constants():
    outcome = driven(plant := Heater(), 50, rollouts=1000)
    assert outcome.reached
    assert outcome.settled < 4 * TAU
    assert plant.kelvin == pytest.approx(323.15, abs=0.3)


@pytest.mark.parametrize("unlike", [{"room": ROOM + 9}, {"gain": 0.8 * GAIN}])
def test_a_plant_unlike_the_model_settles_with_no_offset(unlike):
    outcome = driven(Heater(**unlike), 120, rollouts=100)
    assert outcome.reached
    assert abs(outcome.errors[-20:].mean()) < 0.2


def test_noise_at_the_end_of_the_range_does_not_stop_it():
    idle = replace(GOAL, commands=(replace(GOAL.commands[0], upper=1e-3),))
    outcome = driven(Heater(), 20, idle)
    assert outcome.stop is None
    assert outcome.estimates.min() < ROOM - NOISE / 2


def test_a_sensor_in_the_wrong_unit_stops_it_before_any_heat():
    outcome = driven(plant := Heater(lambda time, kelvin: kelvin - 273.15), 20)
    assert "outside the predictor's range" in outcome.stop
    assert not any(plant.powers)


@pytest.mark.parametrize(("reading", "words"), [(1600.0, "predictor's range"), (350.0, "its limits")])
def test_a_reading_that_jumps_out_and_stays_stops_it_at_the_fifth_sample(reading, words):
    outcome = driven(plant := Heater(lambda time, kelvin: reading if time > 30 else kelvin), 40)
    assert words in outcome.stop
    assert np.sum(outcome.times > 30) == 4
    assert plant.powers[-1] == 0
