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
    return _Table(pixels, inverse_alpha, -np.array(terms) * inverse_alpha, inputs, cp_offset)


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
        self._slope = float(calibration.ks_to[1])
        self._knots, self._sensitivities = sensitivity_curve(calibration)

    @np.errstate(all="ignore")
    def convert(self, subpages: Subpages, emissivity: float, reflected: float | None = None) -> Kelvin:
        images = np.full((len(subpages), PIXELS), np.nan, np.float32)
        modes = subpages.controls.astype(np.int64) << 1 | subpages.numbers & 1
        modes[subpages.flags & np.uint16(SPOILED) != 0] = -1
        for mode in set(modes.tolist()) - {-1}:
            table = self._tables[is_chess(mode >> 1), mode & 1]
            chosen = np.flatnonzero(modes == mode)
            # Slices of this size stay in the processor's cache.
            for start in range(0, len(chosen), 64):
                rows = chosen[start : start + 64]
                counts = subpages.words[rows].view(np.int16)
                inputs = counts[:, table.inputs].astype(np.float64).T
                valid, gain, factors, background = self._die(table, mode >> 1, inputs, emissivity, reflected)
                gain[~valid | (inputs == INVALID).any(axis=0)] = np.nan
                signal = counts.take(table.pixels, axis=1) * table.inverse_alpha * gain[:, None]
                signal += np.array(factors).T @ table.terms
                images[rows[:, None], table.pixels] = self._solve(signal, background[:, None])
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
        if INVALID not in inputs and min(inputs[:3]) > 0:
            valid, gain, factors, background = self._die(table, control, inputs, emissivity, reflected)
            if valid:
                signal = counts[table.pixels] * table.inverse_alpha * gain + np.dot(factors, table.terms)
                image[table.pixels] = self._solve(signal, background)
        return image.reshape(SHAPE)

    def _die(
        self, table: _Table, control: int, inputs: Any, emissivity: float, reflected: float | None
    ) -> tuple[Any, Any, list[Any], Any]:
        """What all pixels of a subpage share, from its auxiliary words: numbers, or arrays for many subpages."""
        c = self.calibration
        vbe, gain_word, ptat, vdd, cp = inputs[:5]
        dv = (vdd * 2.0 ** (c.resolution - (control >> 10 & 3)) - c.vdd_25) / c.k_vdd
        dt = (2**18 * ptat / (ptat * c.alpha_ptat + vbe) / (1 + c.kv_ptat * dv) - c.ptat_25) / c.kt_ptat
        # Well outside the ratings, so that only words that are no measurement fail.
        valid = (abs(dv) < 1) & (abs(dt) < 125) & (vbe > 0) & (gain_word > 0) & (ptat > 0)
        gain = c.gain / gain_word
        cp = cp * gain - table.cp_offset * (1 + c.cp_kta * dt) * (1 + c.cp_kv * dv)
        die = dt + (25 + ZERO_CELSIUS)
        around = (die - OPEN_AIR if reflected is None else reflected) ** 4
        scale = 1 / (emissivity * (1 + c.ks_ta * dt))
        factors = [scale, scale * dt, scale * dv, scale * dt * dv, scale * cp]
        return valid, gain * scale, factors, around - (around - die**4) / emissivity

    def _solve(self, signal: Floats, background: Any) -> Floats:
        """T^4 = signal / sensitivity(T) + background, by the datasheet's three passes."""
        kelvin = np.sqrt(np.sqrt(signal + background))
        kelvin = np.sqrt(
            np.sqrt(signal / (self._slope * kelvin + (1 - self._slope * ZERO_CELSIUS)) + background)
        )
        return np.sqrt(np.sqrt(signal / np.interp(kelvin, self._knots, self._sensitivities) + background))


def sensitivity_curve(calibration: Calibration) -> tuple[Floats, Floats]:
    """Object temperatures in K, and the relative sensitivity at each; it is linear between them (11.2.2.9.1)."""
    ks_to = calibration.ks_to
    celsius = np.array([-ZERO_CELSIUS, *calibration.corners[1:], 2000])
    coldest = (1 + ks_to[0] * (celsius[0] + 40)) / (1 + ks_to[0] * 40)
    return celsius + ZERO_CELSIUS, np.array([coldest, 1, *np.cumprod(1 + ks_to[1:] * np.diff(celsius[1:]))])
