"""What the neurons that were left out would do to a forecast, to first order.

The data holds them in check over the range that it covers, but a forecast often leaves that range.
"""

from collections.abc import Callable

import numpy as np
from scipy.interpolate import make_interp_spline

from edgepinn.arrays import Floats
from edgepinn.fitting.flow import Flow
from edgepinn.fitting.laws.expansion import Doubts

POINTS_IN_STRIDE = 12
PATH_TOLERANCE = 1e-6


def rival_forcing(
    doubts: Doubts, shares: Floats, flow: Flow, start: float, state: Floats, times: Floats
) -> Callable[[float], Floats] | None:
    """On the rates of members that take these `shares` of each doubt, along the path from `state` to `times`."""
    ode, end = flow.ode, times[np.abs(times - start).argmax()]
    if np.isclose(start, end, rtol=1e-12, atol=0):
        return None
    count = int(POINTS_IN_STRIDE * (abs(end - start) / flow.stride + 1))
    along = np.linspace(min(start, end), max(start, end), count)
    path, names = flow.integrate(start, state, along, PATH_TOLERANCE), [law.name for law in ode.model.laws]
    pushes = np.zeros((len(along), len(ode.jets), len(shares)))
    with np.errstate(all="ignore"):
        found = ode.equations.at_calls(*path, *[0.0] * len(ode.fields), *flow.unknowns, *flow.given(along))
        values = (np.broadcast_to(value, along.shape) for value in found)
        for row, call in ode.equations.calls:
            law, slope = names.index(call.law), next(values)
            outputs = doubts.rivals[law].outputs([next(values) for _ in call.args], call.orders)
            pushes[:, len(state) + row] -= slope[:, None] * outputs @ np.transpose(doubts.weights[law])
    spline = make_interp_spline(along, np.nan_to_num(pushes[:, ode.rate_places]))
    return lambda time: spline(time) @ shares
