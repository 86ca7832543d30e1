"""MLX90640 subpages to temperatures, after section 11.2 of the datasheet (revision 11).

The datasheet's steps up to the fourth root are linear in a pixel's count. With dT and dV the die's temperature and
supply less 25 degrees and 3.3 V, they give the radiation that the pixel exchanges with its object, in K^4:

    (gain count - offset (1 + Kta dT) (1 + Kv dV) - TGC cp) / (emissivity alpha (1 + KsTa dT))

Multiplied out, all but the first term is a product of a few numbers for each subpage with a fixed table.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from edgepinn.arrays import Floats, Ints
from edgepinn.errors import DataError
from edgepinn.sensors.eeprom import COLUMN, PIXELS, ROW, SHAPE, Calibration, restore
from edgepinn.sensors.samples import SPOILED, ZERO_CELSIUS, Kelvin, Subpages, Words

RATES = (0.5, 1, 2, 4, 8, 16, 32, 64)  # subpages a second
VBE, GAIN, PTAT, VDD, CP = 0x300, 0x30A, 0x320, 0x32A, (0x308, 0x328)  # RAM addresses less 0x0400
INVALID = 0x7FFF
OPEN_AIR = 8  # K by which the die is warmer than the room
_CHESS = 0x1000
_CACHED = 128  # subpages whose arrays stay in the processor's cache
_NO_IMAGE = np.full(PIXELS, np.nan, np.float32)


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
    """What is fixed for the good pixels of one subpage in one pattern."""

    pixels: np.ndarray
    inverse_alpha: Floats
    terms: Floats  # the factors of 1, dT, dV, dT dV and cp
    inputs: np.ndarray  # the auxiliary words, then the words that mark invalid data
    cp_offset: float


def _table(calibration: Calibration, chess: bool, number: int) -> _Table:
    pixels = np.flatnonzero((subpage_of_pixels(chess) == number) & ~calibration.bad)
    c1, c2, c3 = calibration.il_chess if chess != calibration.chess else (0, 0, 0)
    row_sign = 2 * (ROW[pixels] % 2) - 1
    pattern = row_sign * (c3 + c2 * np.array([0, -1, 0, 1], np.int64)[COLUMN[pixels] % 4])
    offset, kta, kv = calibration.offset[pixels], calibration.kta[pixels], calibration.kv[pixels]
    inverse_alpha = 1 / (calibration.alpha[pixels] - calibration.tgc * calibration.cp_alpha[number])
    terms = [
        offset - pattern,
        offset * kta,
        offset * kv,
        offset * kta * kv,
        np.full(len(pixels), calibration.tgc),
    ]
    inputs = np.array([VBE, GAIN, PTAT, VDD, CP[number], *range(32 * number, PIXELS, 64)], np.intp)
    cp_offset = calibration.cp_offset[number] + c1 * number
    scaled = (-np.array(terms) * inverse_alpha).astype(np.float32)
    return _Table(pixels, inverse_alpha.astype(np.float32), scaled, inputs, cp_offset)


class Mlx90640:
    """One camera's conversion. Temperatures are in kelvin; `reflected` defaults to the die's less 8 K.

    Images are 24 by 32. They hold NaN for the other subpage's pixels and for bad pixels, and nothing else where the
    data is invalid.
    """

    def __init__(self, eeprom: Words) -> None:
        self.calibration = calibration = restore(eeprom)
        self.serial = calibration.serial
        self.bad = calibration.bad.reshape(SHAPE)
        self._tables = {
            (chess, number): _table(calibration, chess, number)
            for chess in (False, True)
            for number in (0, 1)
        }
        self._knots, self._sensitivities = sensitivity_curve(calibration)
        self._basic_range = self._knots[1:3].tolist()
        # As arrays, which NumPy takes in half the time of numbers.
        self._slope = np.array(calibration.ks_to[1], np.float32)
        self._intercept = np.array(1 - calibration.ks_to[1] * ZERO_CELSIUS, np.float32)

    @np.errstate(all="ignore")
    def convert(self, subpages: Subpages, emissivity: float, reflected: float | None = None) -> Kelvin:
        images = np.full((len(subpages), PIXELS), np.nan, np.float32)
        counts = subpages.words.view(np.int16)
        modes = subpages.controls.astype(np.int64) << 1 | subpages.numbers & 1
        modes[subpages.flags & np.uint16(SPOILED) != 0] = -1
        for mode in set(modes.tolist()) - {-1}:
            table = self._tables[is_chess(mode >> 1), mode & 1]
            chosen = np.flatnonzero(modes == mode)
            inputs = counts[chosen[:, None], table.inputs].astype(np.float64).T
            valid, shared = self._die(table, mode >> 1, inputs, emissivity, reflected)
            valid &= (inputs != INVALID).all(axis=0)
            chosen, shared = chosen[valid], np.array(shared, np.float32).T[valid]
            for start in range(0, len(chosen), _CACHED):
                rows, part = chosen[start : start + _CACHED], shared[start : start + _CACHED]
                own = counts[rows].take(table.pixels, axis=1)
                images[rows[:, None], table.pixels] = self._pixels(
                    table, own, part, part[:, -2:-1], part[:, -1:]
                )
        return images.reshape(-1, *SHAPE)

    @np.errstate(all="ignore")
    def convert_one(
        self, words: Words, number: int, control: int, emissivity: float, reflected: float | None = None
    ) -> Kelvin:
        """`convert` for a single subpage, without the cost of sorting a batch."""
        table = self._tables[is_chess(control), number]
        image = _NO_IMAGE.copy()
        counts = words.view(np.int16)
        inputs = counts[table.inputs].tolist()
        try:
            valid, numbers = self._die(table, control, inputs, emissivity, reflected)
        except ZeroDivisionError:
            valid = False
        if valid and INVALID not in inputs:
            shared = np.array(numbers, np.float32)
            image[table.pixels] = self._pixels(
                table, counts[table.pixels], shared, shared[-2, ...], shared[-1, ...]
            )
        return image.reshape(SHAPE)

    def _die(
        self, table: _Table, control: int, inputs: Any, emissivity: float, reflected: float | None
    ) -> tuple[Any, tuple[Any, ...]]:
        """What a subpage's pixels share, from its auxiliary words: numbers, or arrays for many subpages.

        That is whether it is valid; then the factors of the table's terms, the gain and the background.
        """
        c = self.calibration
        vbe, gain_word, ptat, vdd, cp = inputs[:5]
        dv = (vdd * 2.0 ** (c.resolution - (control >> 10 & 3)) - c.vdd_25) / c.k_vdd
        dt = (2**18 * ptat / (ptat * c.alpha_ptat + vbe) / (1 + c.kv_ptat * dv) - c.ptat_25) / c.kt_ptat
        # Well outside the ratings, so that only words that are no measurement fail.
        valid = (abs(dv) < 1) & (abs(dt) < 125) & (gain_word > 0)
        gain = c.gain / gain_word
        cp = cp * gain - table.cp_offset * (1 + c.cp_kta * dt) * (1 + c.cp_kv * dv)
        die = dt + (25 + ZERO_CELSIUS)
        around = (die - OPEN_AIR if reflected is None else reflected) ** 4
        background = around - (around - die**4) / emissivity
        scale = 1 / (emissivity * (1 + c.ks_ta * dt))
        return valid, (scale, scale * dt, scale * dv, scale * dt * dv, scale * cp, scale * gain, background)

    def _pixels(
        self, table: _Table, counts: np.ndarray, shared: Floats, gain: Floats, background: Floats
    ) -> Kelvin:
        """T^4 = signal / sensitivity(T) + background, by the datasheet's three passes, in place."""
        signal = counts.astype(np.float32)
        signal *= table.inverse_alpha
        signal *= gain
        signal += shared[..., :-2].dot(table.terms)
        kelvin = signal + background
        for last in (False, True):
            np.sqrt(np.sqrt(kelvin, kelvin), kelvin)
            low, high = self._basic_range
            if last and not (low <= kelvin.item(kelvin.argmin()) and kelvin.item(kelvin.argmax()) <= high):
                kelvin[...] = np.interp(kelvin, self._knots, self._sensitivities)
            else:
                kelvin *= self._slope
                kelvin += self._intercept
            np.divide(signal, kelvin, kelvin)
            kelvin += background
        return np.sqrt(np.sqrt(kelvin, kelvin), kelvin)


def sensitivity_curve(calibration: Calibration) -> tuple[Floats, Floats]:
    """Object temperatures in K, and the relative sensitivity at each; it is linear between them (11.2.2.9.1)."""
    ks_to = calibration.ks_to
    celsius = np.array([-ZERO_CELSIUS, *calibration.corners[1:], 2000])
    coldest = (1 + ks_to[0] * (celsius[0] + 40)) / (1 + ks_to[0] * 40)
    return celsius + ZERO_CELSIUS, np.array([coldest, 1, *np.cumprod(1 + ks_to[1:] * np.diff(celsius[1:]))])
