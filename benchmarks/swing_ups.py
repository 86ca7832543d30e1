"""Swinging up the motor pendulum. The planners share the loop, the estimator, the starts and the noise."""

import time

import numpy as np

from benchmarks.peers.casadi_mpc import CasadiPlanner
from edgepinn.controlling.controller import Controller
from edgepinn.controlling.estimation import load_sensing
from edgepinn.controlling.loop import drive
from edgepinn.controlling.planning import FloatPlanner, IntegerPlanner
from edgepinn.controlling.posing import pose
from edgepinn.runtime import load_deployment
from edgepinn.sim.plants import OdePlant, altered
from examples.simulated_motor import GRAVITY, MASS

SEEDS = range(9000, 9100)
SECONDS = 6.0
HOLD = 1.5  # s at the end, throughout which it must be within
WITHIN = np.radians(5)
MISMATCH = 0.05
FASTEST_START = 2.0  # rad/s


class Timed:
    """A planner, with the CPU seconds of each of its plans."""

    def __init__(self, planner):
        self.planner, self.seconds = planner, []
        self.deployment, self.problem = planner.deployment, planner.problem

    def plan(self, *arguments):
        began = time.process_time()
        plan = self.planner.plan(*arguments)
        self.seconds.append(time.process_time() - began)
        return plan


def runge_kutta(run, dt):
    """One step of the fitted equation, which is all that any of the controllers knows."""
    length, viscous, gain = (run.parameters[name].value for name in ("L", "viscous", "gain"))

    def step(phi, speed, torque, sin):
        def push(phi, speed):
            return gain / (MASS * length**2) * torque - viscous * speed - GRAVITY / length * sin(phi)

        speeds, pushes = [speed], [push(phi, speed)]
        for part in (dt / 2, dt / 2, dt):
            speeds.append(speed + part * pushes[-1])
            pushes.append(push(phi + part * speeds[-2], speeds[-1]))
        return [x + dt / 6 * (a + 2 * (b + c) + d) for x, (a, b, c, d) in ((phi, speeds), (speed, pushes))]

    return step


def episode(run, planner, seed):
    random = np.random.default_rng([seed, 1])
    start = {"phi": random.uniform(-np.pi, np.pi), "phi_dot": random.uniform(-FASTEST_START, FASTEST_START)}
    plant = OdePlant(altered(run.solution, {}, MISMATCH, seed), start, seed)
    controller = Controller(run.model.goal, load_sensing(run.path), planner, seed)
    return drive(controller, plant, round(SECONDS / controller.step))


def row(name, run, planner):
    timed = Timed(planner)
    outcomes = [episode(run, timed, seed) for seed in SEEDS]
    worst = [np.inf if o.stop else np.abs(o.errors[o.times >= SECONDS - HOLD, 0]).max() for o in outcomes]
    settled = [SECONDS if outcome.settled is None else outcome.settled for outcome in outcomes]
    return {
        "planner": name,
        "starts": len(SEEDS),
        "held": int(np.sum(np.array(worst) <= WITHIN)),
        "stopped": sum(bool(outcome.stop) for outcome in outcomes),
        "median_worst_degrees": np.degrees(np.median(worst)),
        "median_seconds_to_settle": np.median(settled),
        "longest_to_settle": max(settled),
        "mean_cost": np.mean([outcome.cost for outcome in outcomes]),
        "median_ms_a_plan": 1e3 * np.median(timed.seconds),
        "longest_ms": 1e3 * np.max(timed.seconds),
    }


def compare(run):
    deployment = load_deployment(run.path)
    problem = pose(run.model.goal, deployment, rollouts=1000)
    step = runge_kutta(run, problem.dt)
    exact = FloatPlanner(deployment, problem, lambda x, u: np.column_stack(step(*x.T, u[:, 0], np.sin)))
    ours = row("integer reference", run, IntegerPlanner(deployment, problem))
    same = row("exact equation", run, exact)
    peer = row("CasADi and IPOPT", run, CasadiPlanner(deployment, problem, step))
    ratio = ours["mean_cost"] / same["mean_cost"]
    return [
        ours | {"cost_ratio": ratio, "met": ours["held"] >= 0.95 * len(SEEDS) and ratio <= 1.1},
        same,
        peer,
    ]
