"""Where a plant's predictor is valid: over what the model states, and otherwise over what the fit visits."""

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.errors import QuantizeError
from edgepinn.fitting.plant import Plant

MARGIN = 0.1
"""Added at each end of the data's range, as a share of half that range."""
TURN = 2 * np.pi
WHOLE_TURN = 0.999 * TURN
"""So that -3.14 to 3.14 counts."""


def visited_points(plant: Plant) -> Floats:
    visited = np.hstack([plant.visited_states, plant.visited_inputs])
    visited = visited[np.isfinite(visited).all(axis=1)]
    if not len(visited):
        raise QuantizeError(f"{plant.name}: the fit visits no finite state, so there is no range; fit again")
    return visited


def stated_ends(plant: Plant) -> Floats:
    """(2, states and inputs), with NaN where no range is stated."""
    return np.array([plant.ranges.get(q.name, (np.nan, np.nan)) for q in plant.states + plant.inputs]).T


def with_margins(ends: Floats) -> Floats:
    """(2, columns). A column that never changes gets a margin by its size."""
    size = np.abs(ends).max(axis=0)
    half = (ends[1] - ends[0]) / 2
    return ends + np.outer(
        [-1, 1], MARGIN * np.where(half <= 1e-9 * size, np.where(size > 0, size, 1.0), half)
    )


def valid_range(plant: Plant, probes: Floats) -> tuple[Floats, Mask]:
    """The ends (2, states and inputs), and which of them are angles that wrap.

    The data's range gets a margin, which shrinks where the equation ends, as below an empty tank.
    """
    visited, stated = visited_points(plant), stated_ends(plant)
    ends = np.where(np.isnan(stated), [visited.min(axis=0), visited.max(axis=0)], stated)

    def defined(rows: Floats) -> float:
        return float(np.isfinite(_rates(plant, rows)).all(axis=1).mean())

    if defined(probes) < 0.5:
        where, remedy = ("stated range", "narrow it") if plant.ranges else ("fitted states", "fit again")
        raise QuantizeError(f"{plant.name}: the equation is undefined at most of the {where}; {remedy}")
    periodic = np.array([_wraps(plant, k, span, probes) for k, span in enumerate(ends[1] - ends[0])])
    margins = with_margins(ends) - ends
    for side, column in np.argwhere(np.isnan(stated)):
        if not side and _ends_at_zero(plant, column, ends[0, column], -margins[0, column], probes):
            ends[0, column] = 0.0
            continue
        moved = probes.copy()
        moved[:, column] = ends[side, column]
        at_the_end = defined(moved)
        for share in (1.0, 0.5, 0.25):
            moved[:, column] = ends[side, column] + share * margins[side, column]
            if defined(moved) > at_the_end / 2:
                ends[side, column] = moved[0, column]
                break
    ends[:, periodic] = [[-TURN / 2], [TURN / 2]]
    return ends, periodic


def _ends_at_zero(plant: Plant, column: int, least: float, margin: float, probes: Floats) -> bool:
    """Whether a margin would take a state below a zero that it cannot cross, and at which its rate bends.

    A fitted equation has guarded roots, so it is finite there; but no network could follow such a cusp.
    """
    if column >= len(plant.states) or not -0.1 * margin < least < margin:
        return False
    own = np.arange(probes.shape[1]) == column
    below, at, above = (_rates(plant, np.where(own, x, probes))[:, column] for x in (-margin, 0.0, margin))
    bend, change = np.abs(above - 2 * at + below), np.abs(above - below)
    return bool(np.all(at >= -1e-6 * change) and bend.mean() > change.mean() / 2)


def _wraps(plant: Plant, column: int, span: float, probes: Floats) -> bool:
    """An angle that covers a turn, and whose equation repeats with it: a torsion spring's does not.

    One that the equation does not use, as a winch's, keeps its turns if several are stated.
    """
    if column >= len(plant.states) or plant.states[column].unit != "rad" or span < WHOLE_TURN:
        return False
    rates = np.nan_to_num(_rates(plant, probes))

    def repeats(angle: float) -> bool:
        moved = np.nan_to_num(_rates(plant, probes + angle * np.eye(probes.shape[1])[column]))
        return bool((np.abs(moved - rates) <= 1e-9 * np.abs(rates).max(axis=0)).all())

    counts_turns = plant.states[column].name in plant.ranges and span > 1.01 * TURN and repeats(1.0)
    return repeats(TURN) and not counts_turns


def _rates(plant: Plant, rows: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return plant.rate(*np.hsplit(rows, [len(plant.states)]))
