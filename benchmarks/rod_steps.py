"""A step of the rod's far end. The plant has the true parameters, and shares no code with the product."""

import numpy as np
from scipy.linalg import expm, toeplitz
from scipy.optimize import differential_evolution, linprog

import edgepinn
from examples.simulated_rod import AIR, ALPHA, GAIN, LENGTH, LOSS, MOST_POWER, NOISE, STEP

NODES = 101
STEPS = 120
SEEDS = range(9000, 9005)
TUNING_SEED = 0


class Rod:
    """Finite differences, stepped by SciPy's matrix exponential. The state is the rise, and then the power."""

    def __init__(self, probes, seed):
        self.time, self.state = 0.0, np.zeros(NODES + 1)
        self._probes, self._random = probes, np.random.default_rng(seed)

    def write(self, commands):
        self.state[-1] = commands["power"]

    def read(self):
        noisy = self._random.normal(self.truth(self._probes), NOISE)
        return self.time, {probe.label: value for probe, value in zip(self._probes, noisy, strict=True)}

    def advance(self, step):
        self.time, self.state = self.time + step, TRANSITION @ self.state

    def truth(self, probes):
        places = [probe.point[0] for probe in probes]
        return AIR + np.interp(places, np.linspace(0, LENGTH, NODES), self.state[:-1])


def transition():
    spacing = LENGTH / (NODES - 1)
    second = toeplitz(np.r_[-2.0, 1.0, np.zeros(NODES - 2)])
    second[0, 1] = second[-1, -2] = 2
    rates = np.zeros((NODES + 1, NODES + 1))
    rates[:-1, :-1] = ALPHA * second / spacing**2 - LOSS * np.eye(NODES)
    rates[0, -1] = 2 * ALPHA * GAIN / spacing
    return expm(rates * STEP)


TRANSITION = transition()


def response():
    """From the powers to the far end's rise at each tick. Each power acts one step after it is chosen."""
    rises, state = [0.0, 0.0], np.eye(NODES + 1)[-1]
    for _ in range(STEPS - 2):
        state = np.r_[(TRANSITION @ state)[:-1], 0.0]
        rises.append(state[-2])
    return np.tril(toeplitz(rises))


def optimum(rises, wanted):
    """The errors with the least integral of their size that any powers within the limits give."""
    eye = np.eye(STEPS)
    solved = linprog(
        np.r_[np.zeros(STEPS), np.ones(STEPS)],
        np.block([[rises, -eye], [-rises, -eye]]),
        np.repeat([wanted, -wanted], STEPS),
        bounds=[(0, MOST_POWER)] * STEPS + [(0, None)] * STEPS,
    )
    return rises @ solved.x[:STEPS] - wanted


def proportional_integral(rises, wanted, gains, seed):
    """The errors under a PI whose integral pauses while it would only press the heater against a limit."""
    powers, integral, noise = np.zeros(STEPS), 0.0, np.random.default_rng(seed).normal(0, NOISE, STEPS)
    for k in range(STEPS):
        error = wanted - rises[k] @ powers - noise[k]
        asked = gains[0] * error + integral
        powers[k] = min(max(asked, 0.0), MOST_POWER)
        integral += gains[1] * error * STEP * ((asked - powers[k]) * error <= 0)
    return rises @ powers - wanted


def compare(run):
    goal, rises = run.model.goal, response()
    wanted = goal.targets[0].value - AIR
    gains = (
        10
        ** differential_evolution(
            lambda logs: np.abs(proportional_integral(rises, wanted, 10**logs, TUNING_SEED)).sum(),
            [(-2, 2), (-5, 0)],
            rng=TUNING_SEED,
        ).x
    )
    outcomes = [
        edgepinn.control(run, Rod(goal.sensed, seed), seconds=STEPS * STEP, seed=seed) for seed in SEEDS
    ]
    errors = {
        "MPC on the integer operator": [outcome.errors[:, 0] for outcome in outcomes],
        "constrained optimum": [best := optimum(rises, wanted)],
        f"PI, {gains[0]:.3g} W/K and {gains[1]:.3g} W/(K s)": [
            proportional_integral(rises, wanted, gains, seed) for seed in SEEDS
        ],
    }
    rows = [
        {
            "controller": name,
            "integrated_error_K_s": STEP * np.abs(each).sum(axis=1).mean(),
            "ratio": np.abs(each).sum(axis=1).mean() / np.abs(best).sum(),
            "overshoot_K": np.max(each),
            "final_rms_K": np.sqrt(np.mean(np.square(each)[:, -STEPS // 4 :])),
        }
        for name, each in errors.items()
    ]
    rows[0]["met"] = rows[0]["ratio"] <= 1.15
    return rows
