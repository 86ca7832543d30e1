"""One plan of sampling MPC: on the integer reference, on any equation, or on the rollout engine."""

from edgepinn.controlling.planning.hardware import HardwarePlanner
from edgepinn.controlling.planning.planners import FloatPlanner, IntegerPlanner, Planner
from edgepinn.controlling.planning.problem import Plan, Problem, Term

__all__ = ["FloatPlanner", "HardwarePlanner", "IntegerPlanner", "Plan", "Planner", "Problem", "Term"]
