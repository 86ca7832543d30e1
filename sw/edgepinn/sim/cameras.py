"""Simulated thermal cameras: from a scene's temperatures to the words that the sensors would hold."""

from typing import Any, Protocol

import numpy as np

from edgepinn.arrays import Floats, Ints
from edgepinn.sensors import amg8833
from edgepinn.sensors.eeprom import COLUMN, FIRST_PIXEL, PIXELS, ROW, WORDS, restore
from edgepinn.sensors.mlx90640 import (
    CP,
    GAIN,
    INVALID,
    OPEN_AIR,
    PTAT,
    RATES,
    VBE,
    VDD,
    is_chess,
    sensitivity_curve,
    subpage_rate,
)
from edgepinn.sensors.samples import ZERO_CELSIUS, Words

ROOM = 296.15
# RMS kelvin at each rate, for the wide lens and a scene near 300 K: the datasheet's graph, interpolated.
NOISE = dict(zip(RATES, (0.1, 0.14, 0.19, 0.26, 0.36, 0.5, 0.75, 1.05), strict=True))


class Scene(Protocol):
    def view(self, camera: int, times: Floats) -> Floats:
        """For each time in seconds, an image of the kelvin at which a black body would look as the scene does."""


def apparent(kelvin: Any, emissivity: Any, reflected: Any = ROOM) -> Floats:
    """The temperature of a black body that radiates what a grey surface emits and reflects."""
    return np.sqrt(np.sqrt(emissivity * np.square(np.square(kelvin)) + (1 - emissivity) * reflected**4))


def synthetic_eeprom(rng: np.random.Generator, bad_pixels: int = 0) -> Words:
    """A calibration with the size and spread of a real one. Sensitivity falls towards the corners."""
    words = np.zeros(WORDS, np.int64)
    words[0x07:0x0A] = rng.integers(0, 2**16, 3, np.int64)
    words[0x0C], words[0x0F] = 0x1901, 0xBE33  # the control word and the address at power-up
    words[0x10:0x12] = _pack((4, 4), (2, 4), (1, 4), (0, 4)), _pack((rng.integers(-75, -50), 16))
    words[0x12:0x20] = _nibbles(rng.integers(-4, 4, 56, np.int64))
    words[0x20:0x22] = _pack((7, 4), (9, 4), (9, 4), (5, 4)), rng.integers(11_500, 13_000)
    falling = [3 - 9 * np.linspace(-1, 1, count) ** 2 for count in (24, 32)]
    words[0x22:0x30] = _nibbles(np.rint(np.concatenate(falling)).astype(np.int64))
    words[0x30:0x40] = (
        rng.integers(5_500, 6_500),  # gain
        rng.integers(12_100, 12_400),  # PTAT at 25 degrees
        _pack((rng.integers(8, 24), 6), (rng.integers(335, 345), 10)),  # its slopes
        _pack((rng.integers(-102, -90), 8), (rng.integers(100, 140), 8)),  # the supply's slope and zero
        _nibbles(rng.integers(3, 8, 4, np.int64))[0],  # Kv
        _pack((rng.integers(-2, 3), 5), (rng.integers(4, 9), 5), (rng.integers(4, 20), 6)),  # interleaving
        *(_pack((rng.integers(50, 62), 8), (rng.integers(50, 62), 8)) for _ in range(2)),  # Kta
        _pack((2, 4), (4, 4), (5, 4), (2, 4)),  # resolution and scales
        _pack((1, 6), (rng.integers(60, 100), 10)),  # the compensation pixels' sensitivity,
        _pack((3, 6), (rng.integers(-75, -60), 10)),  # offset,
        _pack((6, 8), (35, 8)),  # Kv and Kta
        _pack((rng.integers(-20, -10), 8), (0, 8)),  # KsTa, and no gradient compensation
        *[_pack((-100, 8), (-100, 8))] * 2,  # KsTo
        _pack((2, 4), (10, 4), (15, 4), (11, 4)),  # its ranges and scale
    )
    offset, alpha, kta = (rng.integers(-limit, limit + 1, PIXELS, np.int64) for limit in (8, 20, 2))
    # An odd sensitivity keeps every word from zero, which would mark a dead pixel.
    pixels = _pack((offset, 6), (alpha | 1, 6), (kta, 3), (0, 1))
    bad = rng.choice(np.flatnonzero((ROW % 2 == 0) & (COLUMN % 3 == 0)), bad_pixels, replace=False)
    pixels[bad[::2]] = 0
    pixels[bad[1::2]] |= 1
    words[FIRST_PIXEL:] = pixels
    return words.astype(np.uint16)


def _pack(*fields: tuple[Any, int]) -> Any:
    """Values and their widths, the highest first."""
    word: Any = 0
    for value, width in fields:
        word = word << width | value & ((1 << width) - 1)
    return word


def _nibbles(values: Ints) -> Ints:
    return _pack(*((values[place::4], 4) for place in (3, 2, 1, 0)))


class SimulatedCamera:
    """An MLX90640 in open air at `ROOM`. `eeprom` replaces the calibration that `seed` draws."""

    def __init__(self, seed: int, bad_pixels: int = 0, eeprom: Words | None = None) -> None:
        self._rng = np.random.default_rng(seed)
        self.eeprom = synthetic_eeprom(self._rng, bad_pixels) if eeprom is None else eeprom
        self.ambient = ROOM + OPEN_AIR
        self.supply = 3.28
        self._calibration = restore(self.eeprom)

    def words(self, kelvin: Floats, numbers: Any, control: int, noise: float = 1.0) -> Words:
        """The RAM after each subpage, for black bodies at `kelvin`. `noise` multiplies the datasheet's.

        Every pixel is written, whichever subpage it belongs to.
        """
        c = self._calibration
        dt, dv = self.ambient - ZERO_CELSIUS - 25, self.supply - 3.3
        adc = 2.0 ** ((control >> 10 & 3) - c.resolution)
        c1, c2, c3 = c.il_chess if is_chess(control) != c.chess else (0, 0, 0)
        offset = c.offset * (1 + c.kta * dt) * (1 + c.kv * dv)
        offset -= (2 * (ROW % 2) - 1) * (c3 + c2 * np.array([0, -1, 0, 1], np.int64)[COLUMN % 4])
        alpha = (c.alpha - c.tgc * np.take(c.cp_alpha, np.asarray(numbers)[:, None])) * (1 + c.ks_ta * dt)
        kelvin = np.reshape(kelvin, (-1, PIXELS))
        counts = np.square(np.square(kelvin, dtype=np.float64)) - self.ambient**4
        counts *= alpha * np.interp(kelvin, *sensitivity_curve(c))
        counts += offset
        if noise:
            # The same in counts for every pixel, so more in kelvin where the sensitivity is low.
            spread = noise * NOISE[subpage_rate(control)] * 4 * 300.0**3 * np.mean(c.alpha**-2.0) ** -0.5
            counts += self._rng.standard_normal(counts.shape, np.float32) * np.float32(spread)
        ram = np.zeros((len(kelvin), WORDS), np.int16)
        gain = round(c.gain * adc)
        ram[:, :PIXELS] = np.rint(counts * (gain / c.gain)).clip(-INVALID, INVALID - 1)
        ram[:, np.flatnonzero(c.bad)] = 0
        ptat = round(1700 * adc)
        ratio = (c.ptat_25 + c.kt_ptat * dt) * (1 + c.kv_ptat * dv) / 2**18
        cp = np.add(c.cp_offset, [0, c1]) * (1 + c.cp_kta * dt) * (1 + c.cp_kv * dv) * adc
        auxiliary = [ptat / ratio - ptat * c.alpha_ptat, gain, ptat, (c.vdd_25 + c.k_vdd * dv) * adc, *cp]
        ram[:, [VBE, GAIN, PTAT, VDD, *CP]] = np.rint(auxiliary).clip(-INVALID, INVALID)
        return ram.view(np.uint16)


def amg8833_words(kelvin: Floats, rng: np.random.Generator) -> Words:
    """An AMG8833's frames, with 0.2 K of noise and its thermistor at `ROOM`."""
    celsius = np.reshape(kelvin, (-1, 64)) - ZERO_CELSIUS
    pixels = np.rint(rng.normal(celsius, 0.2) / amg8833.PIXEL_STEP).clip(-2048, 2047).astype(np.int32) & 0xFFF
    thermistor = np.full(len(pixels), round((ROOM - ZERO_CELSIUS) / amg8833.THERMISTOR_STEP), np.int32)
    return np.column_stack([pixels, thermistor]).astype(np.uint16)
