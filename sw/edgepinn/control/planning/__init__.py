"""One plan of sampling MPC: on the integer reference, on any equation, or on the rollout engine."""

from edgepinn.control.planning.planners import FloatPlanner, IntegerPlanner, Planner
from edgepinn.control.planning.problem import Plan, Problem, Term

__all__ = ["FloatPlanner", "IntegerPlanner", "Plan", "Planner", "Problem", "Term"]
