"""The page of a controller's run: a replay, over each quantity and command against time."""

from typing import Any

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.controlling.outcome import Outcome
from edgepinn.report.notation import unit
from edgepinn.report.template import render_page

MARK = "edgepinn control report"
MOST_FRAMES = 4000


def render_control(outcome: Outcome, backend: str) -> str:
    goal, kept = outcome.goal, slice(None, None, 1 + len(outcome.times) // MOST_FRAMES)
    bands = [(t.value - t.tolerance, t.value + t.tolerance) for t in goal.targets]
    bands += [(each.lower, each.upper) for each in goal.limits] + [(c.lower, c.upper) for c in goal.commands]
    roles = ["target"] * len(goal.targets) + ["limit"] * len(goal.limits) + ["command"] * len(goal.commands)
    names = [(q.label, q.unit) for q in goal.watched] + [(c.name, c.unit) for c in goal.commands]
    turns = [*outcome.readout.turns, *[0.0] * len(goal.commands)]
    columns = np.hstack([outcome.values, outcome.commands])[kept].T
    series = [_series(*each) for each in zip(names, roles, bands, turns, columns, strict=True)]
    replay = {"times": outcome.times[kept].tolist(), "series": series}
    return render_page("control.html", mark=MARK, outcome=outcome, backend=backend, replay=replay)


def _series(
    named: tuple[str, str], role: str, band: tuple[float, ...], turn: float, values: Floats
) -> dict[str, Any]:
    """As `replay.js` takes it. An angle is drawn without jumps, and its band on the turn where it ends."""
    if turn and len(values):
        unwound = np.unwrap(values, period=turn) - turn * np.rint(values[0] / turn)
        values, band = unwound, tuple(end + unwound[-1] - values[-1] for end in band)
    return {
        "name": named[0],
        "unit": unit(named[1]),
        "role": role,
        "band": band,
        "isAngle": named[1] == "rad",
        "values": values.tolist(),
    }
