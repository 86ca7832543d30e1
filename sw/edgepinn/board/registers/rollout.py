"""The rollout engine's registers. They share the accelerator's window, above its own."""

from edgepinn.board.registers.definition import Constant, Field, Register, RegisterMap
from edgepinn.runtime import engine

START = Register("start", 0x100, "w", "Begin a plan with this seed, once the datapath is free")
PROGRESS = Register(
    "progress",
    0x104,
    "r",
    "The engine's state",
    (
        Field(
            "BUSY", 0, meaning="A plan is under way: no row is taken, and writes to the engine are dropped"
        ),
        Field("DONE", 1, meaning="The last plan ran to its end. START and a reset clear this"),
    ),
)
ELAPSED = Register("elapsed", 0x108, "r", "The cycles that the last plan took")
COST_LOW = Register("cost_low", 0x10C, "r", "The cheapest rollout's cost")
COST_HIGH = Register("cost_high", 0x110, "r", "Its bits 32 and up")
ROLLOUTS = Register("rollouts", 0x114, "w", "From ELITE to MOST_ROLLOUTS")
HORIZON = Register("horizon", 0x118, "w", "The steps of a rollout, from 1 to MOST_STEPS")
TERMS = Register("terms", 0x11C, "w", "The terms of the cost, from 1 to MOST_TERMS")
SELECT = Register(
    "select", 0x120, "w", "The state, control or term that the registers below, but INPUT, mean"
)

GAIN = Register("gain", 0x130, "w", "A step adds `(rate * GAIN >> SHIFT) + DRIFT` to the state")
SHIFT = Register("shift", 0x134, "w", "From 0 to 31")
DRIFT = Register("drift", 0x138, "w", "A word")
WRAPS = Register("wraps", 0x13C, "w", "1 if the state wraps, and 0 if it saturates, which is a breach")

LEAST = Register("least", 0x140, "w", "The control's lower limit, a word")
MOST = Register("most", 0x144, "w", "Its upper limit")
NARROWING = Register("narrowing", 0x148, "w", "Its perturbations are halved so often, from 0 to 15")

BIAS = Register("bias", 0x150, "w", "The term's word where all the others are zero")
ROOT = Register("root", 0x154, "w", "The square root of its weight, a factor")
LAST_ROOT = Register("last_root", 0x158, "w", "The same in the last step")
FLOOR = Register("floor", 0x15C, "w", "A word below this is a breach")
CEILING = Register("ceiling", 0x160, "w", "And so is one above this")
COEFFICIENT = Register(
    "coefficient", 0x180, "w", "The term's factor for each state, then each control", count=engine.MOST_INPUTS
)

INPUT = Register(
    "input",
    0x200,
    "w",
    "A word for each input of the network; controls are ignored",
    count=engine.MOST_INPUTS,
)
COMMAND = Register(
    "command",
    0x400,
    "rw",
    "The control's word in each step: the nominal one before a plan, and the weighted mean after it",
    count=engine.MOST_STEPS,
)

MAP = RegisterMap(
    "rollout",
    "The rollout engine's registers",
    (
        *(START, PROGRESS, ELAPSED, COST_LOW, COST_HIGH, ROLLOUTS, HORIZON, TERMS, SELECT),
        *(GAIN, SHIFT, DRIFT, WRAPS, LEAST, MOST, NARROWING),
        *(BIAS, ROOT, LAST_ROOT, FLOOR, CEILING, COEFFICIENT, INPUT, COMMAND),
        Constant("word_bits", engine.WORD_BITS, "Of a state, a command or a term, in two's complement"),
        Constant("factor_bits", engine.FACTOR_BITS, "Of a gain, a coefficient or a root, likewise"),
        Constant("coefficient_fraction", engine.COEFFICIENT_FRACTION, "A coefficient's bits after the point"),
        Constant("square_drop", engine.SQUARE_DROP, "The low bits that a term's square loses"),
        Constant("breach_shift", engine.BREACH_SHIFT, "A cost counts its breaches from this bit up"),
        Constant("cost_bits", engine.BREACH_SHIFT + engine.MOST_STEPS.bit_length(), "Of a rollout's cost"),
        Constant("rounds", engine.ROUNDS, "Of the generator"),
        Constant("elite", engine.ELITE, "The cheapest rollouts, which have a weight"),
        Constant("term_lanes", engine.TERM_LANES, "The terms worked out in a cycle"),
        Constant("most_terms", engine.MOST_TERMS, "Of a cost"),
        Constant("most_steps", engine.MOST_STEPS, "Of a rollout"),
        Constant("most_rollouts", engine.MOST_ROLLOUTS, "Of a plan"),
    ),
)
