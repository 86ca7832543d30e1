"""The clocks of separate boards, matched on the sharp events that they all saw.

A smooth rise says nothing about time, since a late exponential is only a smaller one. So each board's pictures
are reduced to one band-passed signal, in which a heater's switching is a spike, and the spikes are matched.
That needs no geometry, and is good to about half a second; `timing` sharpens it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # scipy.signal loads on first use: it takes half a second, and one board does not need it.
from scipy.ndimage import gaussian_filter1d

from edgepinn.arrays import NORMAL_50, Floats
from edgepinn.thermal.footage import Footage

LARGEST_OFFSET = 30.0  # s
LARGEST_DRIFT = 0.015
_WIDTH = 0.5  # s: the band's lower scale
_BAND = 4.0  # its upper scale over its lower
_SLOWER = 2.0
_PATTERNS = 8
_CLEAR = 7.0  # standard deviations, for an event
_MOST_VALUES = 2**23


@dataclass(frozen=True)
class Clock:
    """A board's clock reads offset + (1 + drift) t when the common one reads t."""

    offset: float = 0.0
    drift: float = 0.0
    error: float | None = 0.0
    """The standard uncertainty at the events; None if the clock is undetermined, and taken as it is."""
    events: tuple[float, ...] = ()
    """The drift is known only if there are two or more."""

    @classmethod
    def through(cls, events: Floats, lags: Floats, errors: Floats) -> "Clock":
        """The best line through how far ahead the board is at each event, given the standard errors."""
        design = np.vander(events - events.mean(), min(len(events), 2), increasing=True)
        covariance = np.linalg.inv(design.T @ (design / errors[:, None] ** 2))
        line = covariance @ design.T @ (lags / errors**2)
        scatter = np.sum(((lags - design @ line) / errors) ** 2) / max(len(events) - 2, 1)
        variance = np.einsum("ei,ij,ej->e", design, covariance, design).max() * max(scatter, 1)
        drift = float(line[1:].sum())
        return cls(
            float(line[0] - drift * events.mean()), drift, float(np.sqrt(variance)), tuple(events.tolist())
        )

    def own(self, common: Floats) -> Floats:
        return self.offset + (1 + self.drift) * common

    def common(self, own: Floats) -> Floats:
        return (own - self.offset) / (1 + self.drift)


@dataclass(frozen=True)
class _Signal:
    times: Floats
    values: Floats
    """In units of their noise."""

    def __call__(self, times: Floats) -> Floats:
        return np.interp(times, self.times, self.values, 0, 0)

    def events(self, width: float) -> Floats:
        step = self.times[1] - self.times[0]
        sizes = np.abs(self.values)
        peaks, _ = scipy.signal.find_peaks(
            sizes, _CLEAR, None, 4 * _BAND * width / step, _CLEAR, (None, 2 * _BAND * width / step)
        )
        return self.times[peaks]


def match_clocks(footage: Sequence[Footage]) -> dict[int, Clock]:
    """By board. The common clock is that of the first board that saw an event."""
    boards = {each.board: [f for f in footage if f.board == each.board] for each in footage}
    if len(boards) == 1:
        return dict.fromkeys(boards, Clock())
    span, pixels = (
        max(values) for values in zip(*((np.ptp(f.times), len(f.centres)) for f in footage), strict=True)
    )
    step = max(_WIDTH / 2, float(np.median([each.period for each in footage])), span * pixels / _MOST_VALUES)
    width = max(_WIDTH, 1.5 * step)
    signals = {board: _signal(cameras, step, width) for board, cameras in boards.items()}
    model = next((board for board, signal in signals.items() if len(signal.events(width))), min(boards))
    clocks = {b: Clock() if b == model else _match(signals[model], signals[b], width) for b in boards}
    for board in boards:
        # A slower band is deafer to the moment but louder, for a board whose noise hides what another saw.
        if clocks[board].error is None and len(signals[model].events(width)):
            first, other = (_signal(boards[b], step, _SLOWER * width) for b in (model, board))
            clocks[board] = _match(first, other, _SLOWER * width)
    return clocks


def _signal(cameras: list[Footage], step: float, width: float) -> _Signal:
    ticks = np.arange(cameras[0].times[0], cameras[0].times[-1] + 2 * step, step)
    courses = np.hstack([_courses(camera, ticks) for camera in cameras])
    margin = round(2.5 * _BAND * width / step)
    if len(ticks) < 4 * margin:
        return _Signal(ticks, np.zeros(len(ticks)))
    narrow, wide = (gaussian_filter1d(courses, scale * width / step, axis=0) for scale in (1, _BAND))
    band, jitter = (narrow - wide)[margin:-margin], np.diff(courses, 2, axis=0)
    # Against the noise's own covariance, flicker of a whole picture does not pass for an event.
    noise = jitter.T @ jitter
    _, mixes = scipy.linalg.eigh(band.T @ band, noise + 1e-9 * (1 + np.trace(noise)) * np.eye(len(noise)))
    values = band @ mixes[:, -1]
    spread = np.median(np.abs(values - gaussian_filter1d(values, _BAND * width / step))) / NORMAL_50
    return _Signal(ticks[margin:-margin], values / max(spread, 1e-3 * np.abs(values).max(), 1e-30))


def _courses(camera: Footage, ticks: Floats) -> Floats:
    """(ticks, patterns): the strongest patterns' amounts, with gaps bridged."""
    pictures = camera.resample(ticks)
    changes = pictures.kelvin[pictures.present]
    changes = (changes - changes.mean(axis=0)) / camera.noise.astype(np.float32)
    coarse = np.array([some.mean(axis=0) for some in np.array_split(changes, min(len(changes), 200))])
    amounts = changes @ np.linalg.svd(coarse, full_matrices=False)[2][:_PATTERNS].T
    return np.column_stack([np.interp(ticks, ticks[pictures.present], each) for each in amounts.T])


def _match(model: _Signal, other: _Signal, width: float) -> Clock:
    """Undetermined if the other board saw none of the events, or if two answers fit alike."""
    if not len(events := model.events(width)):
        return Clock(error=None)
    offsets, centred = np.arange(-LARGEST_OFFSET, LARGEST_OFFSET, width / 4), events - events.mean()
    drifts = np.linspace(
        -LARGEST_DRIFT, LARGEST_DRIFT, 2 * round(2 * LARGEST_DRIFT * np.ptp(events) / width) + 3
    )
    heights = model(events) / np.linalg.norm(model(events))
    scores = np.abs([other(events + offsets[:, None] + drift * centred) @ heights for drift in drifts])
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    rival = scores[:, np.abs(offsets - offsets[column]) > 2 * _BAND * width].max()
    lags = offsets[column] + drifts[row] * centred
    seen = np.abs(other(events + lags)) > _CLEAR / 2
    if scores.max() < max(_CLEAR, 1.1 * rival):
        return Clock(error=None)
    return Clock.through(events[seen], lags[seen], np.full(seen.sum(), width))
