"""MLX90640 subpages to temperatures, after section 11.2 of the datasheet (revision 11).

The datasheet's steps up to the fourth root are linear in a pixel's count. With dT and dV the die's temperature and
supply less 25 degrees and 3.3 V, they give the radiation that the pixel exchanges with its object, in K^4:

    (gain count - offset (1 + Kta dT) (1 + Kv dV) - TGC cp) / (emissivity alpha (1 + KsTa dT))

Multiplied out, all but the first term is a product of a few numbers for each subpage with a fixed table.

One subpage's time is mostly overhead, so NumPy's calls are few and in place, and Python's arithmetic is all in floats.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import add, divide, multiply, sqrt

from edgepinn.arrays import Floats, Ints
from edgepinn.errors import DataError
from edgepinn.sensors.eeprom import COLUMN, PIXELS, ROW, SHAPE, Calibration, restore
from edgepinn.sensors.samples import SPOILED, ZERO_CELSIUS, Kelvin, Subpages, Words

RATES = (0.5, 1, 2, 4, 8, 16, 32, 64)  # subpages a second
VBE, GAIN, PTAT, VDD, CP = 0x300, 0x30A, 0x320, 0x32A, (0x308, 0x328)  # RAM addresses less 0x0400
INVALID = float(0x7FFF)
OPEN_AIR = 8.0  # K by which the die is warmer than the room
_CHESS = 0x1000
_SIGNED, _SINGLE = np.dtype(np.int16), np.dtype(np.float32)
_INPUTS = 17  # five auxiliary words, then the first of every other row, which mark invalid data
_CACHED = 64  # subpages whose arrays stay in the processor's cache
_FLAT = 1e-12  # 1/K: stands in for a slope of zero, far below float32's rounding


def control_word(rate: float, chess: bool = True) -> int:
    """Control register 1 for `rate` subpages a second, with the default 18-bit ADC."""
    if rate not in RATES:
        raise DataError(f"an MLX90640 has no rate of {rate} Hz; choose one of {', '.join(map(str, RATES))}")
    return 0x0801 | RATES.index(rate) << 7 | _CHESS * chess


def subpage_rate(control: int) -> float:
    return RATES[control >> 7 & 7]


def is_chess(control: int) -> bool:
    return bool(control & _CHESS)


def subpage_of_pixels(chess: bool) -> Ints:
    return (ROW ^ COLUMN if chess else ROW) & 1


@dataclass(frozen=True, eq=False)
class _Table:
    """What is fixed for one subpage in one pattern."""

    words: np.ndarray  # its good pixels, then `_INPUTS` words that go through the arithmetic with no signal
    places: np.ndarray  # (24, 32): where each of an image's pixels is among those; the last if it is not
    inverse_alpha: Floats
    terms: Floats  # the factors of what `Mlx90640._die` gives
    cp_offset: float


def _table(calibration: Calibration, slope: float, chess: bool, number: int) -> _Table:
    c, own = calibration, (subpage_of_pixels(chess) == number) & ~calibration.bad
    c1, c2, c3 = c.il_chess if chess != c.chess else (0, 0, 0)
    pattern = (2 * (ROW % 2) - 1) * (c3 + c2 * np.array([0, -1, 0, 1], np.int64)[COLUMN % 4])
    inverse_alpha = 1 / (c.alpha[own] - c.tgc * c.cp_alpha[number]) / slope
    offsets = c.offset - pattern, c.offset * c.kta, c.offset * c.kv, c.offset * c.kta * c.kv
    terms = -np.array(np.broadcast_arrays(*offsets, c.tgc, 0, 0))[:, own] * inverse_alpha
    inputs = [VBE, GAIN, PTAT, VDD, CP[number], *range(32 * number, PIXELS, 64)]
    return _Table(
        np.append(np.flatnonzero(own), inputs),
        np.where(own, np.cumsum(own, dtype=np.intp) - 1, own.sum() + _INPUTS - 1).reshape(SHAPE),
        np.pad(inverse_alpha, (0, _INPUTS)).astype(_SINGLE),
        np.pad(terms, ((0, 0), (0, _INPUTS))).astype(_SINGLE, order="C"),
        float(c.cp_offset[number] + c1 * number),
    )


class Mlx90640:
    """One camera's conversion. Temperatures are in kelvin; `reflected` defaults to the die's less 8 K.

    Images are 24 by 32. They hold NaN for the other subpage's pixels and for bad pixels, and nothing else where the
    data is invalid.
    """

    def __init__(self, eeprom: Words) -> None:
        self.calibration = calibration = restore(eeprom)
        self.serial = calibration.serial
        self.bad = calibration.bad.reshape(SHAPE)
        # Signals and sensitivities are divided by this, which leaves T + intercept in the basic range.
        slope = calibration.ks_to[1] or _FLAT
        self._tables = {
            _CHESS * chess | number: _table(calibration, slope, chess, number)
            for chess in (False, True)
            for number in (0, 1)
        }
        self._knots, sensitivities = sensitivity_curve(calibration)
        self._sensitivities = sensitivities / slope
        # While the first pass's T^4 and the background are in this span, the second's T is in the basic range.
        low, high = self._knots[1:3]
        self._basic = float(low**4), float(min(sensitivities[2], 1) * min(high**4, 4 * low**3 / abs(slope)))
        # As arrays, which NumPy takes in half the time of numbers.
        self._slope, self._intercept = np.array(slope, _SINGLE), np.array(1 / slope - ZERO_CELSIUS, _SINGLE)

    @np.errstate(all="ignore")
    def convert(self, subpages: Subpages, emissivity: float, reflected: float | None = None) -> Kelvin:
        images = np.full((len(subpages), *SHAPE), np.nan, _SINGLE)
        counts = subpages.words.view(_SIGNED)
        modes = subpages.controls.astype(np.int64) << 1 | subpages.numbers & 1
        modes[subpages.flags & np.uint16(SPOILED) != 0] = -1
        for mode in set(modes.tolist()) - {-1}:
            table = self._tables[mode >> 1 & _CHESS | mode & 1]
            chosen = np.flatnonzero(modes == mode)
            inputs = counts[chosen[:, None], table.words[-_INPUTS:]].astype(np.float64).T
            valid, shared = self._die(table, mode >> 1, inputs, emissivity, reflected)
            valid &= (inputs != INVALID).all(axis=0)
            chosen, shared = chosen[valid], np.array(shared, _SINGLE).T[valid]
            for start in range(0, len(chosen), _CACHED):
                rows, part = chosen[start : start + _CACHED], shared[start : start + _CACHED]
                own = counts[rows].take(table.words, axis=1).astype(_SINGLE)
                kelvin = self._pixels(table, own, part, part[:, -2:-1], part[:, -1:])
                kelvin[:, -1] = np.nan
                images[rows] = kelvin.take(table.places, axis=1)
        return images

    def convert_one(
        self, words: Words, number: int, control: int, emissivity: float, reflected: float | None = None
    ) -> Kelvin:
        """`convert` for a single subpage, without the cost of sorting a batch."""
        table = self._tables[control & _CHESS | number]
        counts = words.view(_SIGNED)[table.words].astype(_SINGLE)
        inputs = counts[-_INPUTS:].tolist()
        try:
            valid, numbers = self._die(table, control, inputs, emissivity, reflected)
        except ZeroDivisionError:
            valid = False
        if not valid or INVALID in inputs:
            return np.full(SHAPE, np.nan, _SINGLE)
        shared = np.array(numbers, _SINGLE)
        kelvin = self._pixels(table, counts, shared, shared[-2, ...], shared[-1, ...])
        kelvin[-1] = np.nan
        return kelvin[table.places]

    def _die(
        self, table: _Table, control: int, inputs: Any, emissivity: float, reflected: float | None
    ) -> tuple[Any, tuple[Any, ...]]:
        """What a subpage's pixels share, from its auxiliary words: numbers, or arrays for many subpages.

        That is whether it is valid; then the factors of the table's terms, the gain and the background.
        """
        c = self.calibration
        vbe, gain_word, ptat, vdd, cp = inputs[:5]
        dv = (vdd * 2.0 ** (c.resolution - (control >> 10 & 3)) - c.vdd_25) / c.k_vdd
        dt = (2.0**18 * ptat / (ptat * c.alpha_ptat + vbe) / (1.0 + c.kv_ptat * dv) - c.ptat_25) / c.kt_ptat
        # Well outside the ratings, so that only words that are no measurement fail.
        valid = (dv * dv < 1.0) & (dt * dt < 125.0**2) & (gain_word > 0.0)
        gain = c.gain / gain_word
        cp = cp * gain - table.cp_offset * (1.0 + c.cp_kta * dt) * (1.0 + c.cp_kv * dv)
        die = dt + (25.0 + ZERO_CELSIUS)
        around = (die - OPEN_AIR if reflected is None else reflected) ** 4.0
        background = around - (around - die**4.0) / emissivity
        scale = 1.0 / (emissivity * (1.0 + c.ks_ta * dt))
        return valid, (scale, scale * dt, scale * dv, scale * dt * dv, scale * cp, scale * gain, background)

    def _pixels(
        self, table: _Table, counts: Floats, shared: Floats, gain: Floats, background: Floats
    ) -> Kelvin:
        """Only a subpage that leaves the basic range pays for the whole curve, and for silencing its NaN."""
        signal = multiply(counts, table.inverse_alpha, counts)
        multiply(signal, gain, signal)
        power = shared.dot(table.terms)
        add(signal, power, signal)
        add(multiply(signal, self._slope, power), background, power)
        low, high = self._basic
        if low <= power.item(power.argmin()) and power.item(power.argmax()) <= high:
            return self._passes(signal, power, background, True)
        with np.errstate(all="ignore"):
            return self._passes(signal, power, background, False)

    def _passes(self, signal: Floats, work: Floats, background: Floats, basic: bool) -> Kelvin:
        """T^4 = signal / sensitivity(T) + background, by the datasheet's three passes, in place from the first T^4."""
        add(sqrt(sqrt(work, work), work), self._intercept, work)
        add(divide(signal, work, work), background, work)
        sqrt(sqrt(work, work), work)
        if basic:
            add(work, self._intercept, work)
        else:
            work[...] = np.interp(work, self._knots, self._sensitivities)
        add(divide(signal, work, work), background, work)
        return sqrt(sqrt(work, work), work)


def sensitivity_curve(calibration: Calibration) -> tuple[Floats, Floats]:
    """Object temperatures in K, and the relative sensitivity at each; it is linear between them (11.2.2.9.1)."""
    ks_to = calibration.ks_to
    celsius = np.array([-ZERO_CELSIUS, *calibration.corners[1:], 2000])
    coldest = (1 + ks_to[0] * (celsius[0] + 40)) / (1 + ks_to[0] * 40)
    return celsius + ZERO_CELSIUS, np.array([coldest, 1, *np.cumprod(1 + ks_to[1:] * np.diff(celsius[1:]))])
