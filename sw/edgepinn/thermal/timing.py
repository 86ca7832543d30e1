"""Clocks sharpened once the cameras are aligned.

To a diffusing field, more blur looks just like a later time, so cameras cannot be timed closely on their raw
pictures. Here each board's own estimate of the field, with its blur undone, is compared around each event.
"""

from collections.abc import Mapping

import numpy as np
import scipy
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import minimize_scalar

from edgepinn.arrays import Floats
from edgepinn.thermal.clocks import Clock
from edgepinn.thermal.fusion import Fusion

_STEP = 0.25  # s, at the finest
_SMOOTHING = 2  # steps
_REACHES = 80, 40  # steps on each side of an event: the longer, unless it meets a gap or an end
_SEARCH = 6  # steps
_PATTERNS = 2
_MOST_EVENTS = 12


def sharpen_clocks(fusion: Fusion, clocks: Mapping[int, Clock]) -> dict[int, Clock]:
    """By board. The first board that was matched, or that the others were matched to, keeps its clock."""
    footage = [fusion.survey.footage[number] for number in fusion.witnesses]
    boards = {each.board: [f.number for f in footage if f.board == each.board] for each in footage}
    matched = sorted(
        (board for board in boards if clocks[board].error is not None), key=lambda b: bool(clocks[b].events)
    )
    step = max(_STEP, float(np.median([each.period for each in footage])))
    sharpened = dict(clocks)
    for board in matched[1:]:
        events, lags, errors = [], [], []
        for event in clocks[board].events[:: len(clocks[board].events) // (_MOST_EVENTS + 1) + 1]:
            for reach in _REACHES:
                ticks = event + step * np.arange(-reach, reach + 1)
                model, other = (_field(fusion, boards[b], clocks[b].own(ticks)) for b in (matched[0], board))
                if model is not None and other is not None:
                    break
            else:
                continue
            if np.isfinite((found := _lag(model, other))[1]):
                events.append(event)
                lags.append(clocks[board].own(np.array(event + step * found[0])) - event)
                errors.append(step * found[1])
        if events:
            sharpened[board] = Clock.through(np.array(events), np.array(lags), np.array(errors))
    return sharpened


def _field(fusion: Fusion, cameras: list[int], ticks: Floats) -> Floats | None:
    """(ticks, cells), with NaN where these cameras do not look; None if each of them has a gap."""
    pictures = {n: each for n in cameras if (each := fusion.survey.footage[n].resample(ticks)).present.all()}
    if not pictures:
        return None
    field = gaussian_filter1d(fusion.solve(pictures).T, _SMOOTHING, axis=0)
    return np.where(np.isnan(fusion.solver(pictures).variance), np.nan, field)


def _lag(model: Floats, other: Floats) -> tuple[float, float]:
    """How many steps later `other` is, and the standard error of that."""
    detrend = scipy.signal.detrend  # Loaded only now, as in `clocks`.
    both = np.isfinite(model[0] + other[0])
    steps = np.arange(len(model))
    inner = steps[_SEARCH + _SMOOTHING : -_SEARCH - _SMOOTHING]
    patterns = np.linalg.svd(detrend(model[:, both] + other[:, both], axis=0), full_matrices=False)[2][
        :_PATTERNS
    ].T
    first, second = (CubicSpline(steps, each[:, both] @ patterns) for each in (model, other))
    bend = detrend(first(inner), axis=0).ravel()

    def apart(values: Floats) -> Floats:
        """Without a straight line for each pattern, or a difference in gain."""
        values = detrend(values, axis=0).ravel()
        return values - bend * (bend @ values) / (bend @ bend)

    def unexplained(lag: float) -> float:
        return float(np.mean(apart(second(inner + lag)) ** 2))

    best = minimize_scalar(unexplained, bounds=(-_SEARCH, _SEARCH), method="bounded")
    # The two slopes are multiplied, since the square of either would count its noise as sharpness.
    sharpness = apart(first(inner, 1)) @ apart(second(inner + best.x, 1))
    alike = 2 * np.sqrt(np.pi) * _SMOOTHING  # steps that share their noise
    return best.x, np.sqrt(1e-6 + best.fun * alike / sharpness) if sharpness > 0 else np.inf
