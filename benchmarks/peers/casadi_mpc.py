"""A nonlinear MPC of the motor pendulum as CasADi's users write one: multiple shooting, RK4, and IPOPT.

It has the fitted equation itself, and the same cost, limits, step and horizon as the sampling planner, whose place
it takes in the loop. Each solve starts from the last one's states, commands and multipliers.
"""

import sys

import numpy as np

from benchmarks.results import ROOT
from edgepinn.controlling.planning import Plan

sys.path.append(str(ROOT / "build" / "peers" / "casadi"))

OPTIONS = {
    "print_level": 0,
    "sb": "yes",
    "tol": 1e-4,
    "max_iter": 100,
    "mu_strategy": "adaptive",
    "warm_start_init_point": "yes",
}


class CasadiPlanner:
    def __init__(self, deployment, problem, step):
        """`step(phi, speed, torque, sin)` gives the next phi and speed, for numbers or symbols."""
        import casadi

        self.deployment, self.problem, self._step, self._last = deployment, problem, step, None
        start, rows = casadi.SX.sym("start", 2), casadi.SX.sym("rows", 3, problem.horizon)
        state, gaps, cost = start, [], 0
        for row in casadi.horzsplit(rows):
            gaps.append(row[:2] - casadi.vertcat(*step(state[0], state[1], row[2], casadi.sin)))
            state = row[:2]
            for term in problem.terms:
                error = casadi.dot(casadi.DM(list(term.coefficients)), row) - term.target
                short = casadi.atan2(casadi.sin(error), casadi.cos(error)) if term.turn(deployment) else error
                cost += term.weight * short**2
        program = {"x": casadi.vec(rows), "p": start, "f": cost, "g": casadi.vertcat(*gaps)}
        self._solver = casadi.nlpsol("mpc", "ipopt", program, {"print_time": False, "ipopt": OPTIONS})
        speed = deployment.states[1]
        ends = [-np.inf, speed.lower, *problem.lower], [np.inf, speed.upper, *problem.upper]
        self._bounds = {
            key: np.tile(end, problem.horizon) for key, end in zip(("lbx", "ubx"), ends, strict=True)
        }

    def plan(self, state, nominal, seed):
        guess = self._shifted(state) if self._last and nominal.any() else self._first(state, nominal)
        solved = self._solver(p=state, lbg=0, ubg=0, **self._bounds, **guess)
        self._last = {key: solved[key].full().reshape(len(nominal), -1) for key in ("x", "lam_x", "lam_g")}
        return Plan(
            self._last["x"][:, 2:].clip(self.problem.lower, self.problem.upper), float(solved["f"]), 0
        )

    def _first(self, state, nominal):
        rows = [[*state, 0.0]]
        for (torque,) in nominal:
            rows.append([*self._step(*rows[-1][:2], torque, np.sin), torque])
        return {"x0": np.ravel(rows[1:])}

    def _shifted(self, state):
        guess = {f"{key}0": np.vstack([rows[1:], rows[-1]]) for key, rows in self._last.items()}
        guess["x0"][:, 0] += 2 * np.pi * np.rint((state[0] - self._last["x"][0, 0]) / (2 * np.pi))
        return {key: rows.ravel() for key, rows in guess.items()}
