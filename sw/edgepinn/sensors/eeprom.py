"""An MLX90640's calibration, restored from its EEPROM as in section 11.1 of the datasheet (revision 11)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from edgepinn.arrays import Floats, Ints, Mask
from edgepinn.errors import DataError
from edgepinn.sensors.samples import Words

SHAPE = (24, 32)
PIXELS = 768
WORDS = 832  # of the EEPROM, and of the RAM
FIRST_PIXEL = 0x40
MOST_BAD_PIXELS = 4
ROW, COLUMN = np.divmod(np.arange(PIXELS, dtype=np.int64), SHAPE[1])


@dataclass(frozen=True, eq=False)
class Calibration:
    """The datasheet's names and units: counts, volts and degrees Celsius. Pixels are listed by row."""

    serial: str
    chess: bool  # the pattern that the camera was calibrated in
    resolution: int
    gain: float
    k_vdd: float
    vdd_25: float
    kv_ptat: float
    kt_ptat: float
    ptat_25: float
    alpha_ptat: float
    ks_ta: float
    tgc: float
    ks_to: Floats  # for each of the four temperature ranges
    corners: Floats  # where each range starts
    il_chess: tuple[float, float, float]
    cp_alpha: tuple[float, float]  # of the compensation pixel, for each subpage
    cp_offset: tuple[int, int]
    cp_kta: float
    cp_kv: float
    offset: Ints
    alpha: Floats
    kta: Floats
    kv: Floats
    bad: Mask  # dead, or outside the specification


def restore(eeprom: Words) -> Calibration:
    """Raises a `DataError` for words that no working camera holds."""
    if np.shape(eeprom) != (WORDS,):
        raise _damaged(f"it has {np.size(eeprom)} words, not {WORDS}")
    calibration = _decode(np.asarray(eeprom, np.int64))
    bad = int(calibration.bad.sum())
    alpha = calibration.alpha[~calibration.bad]
    if bad > MOST_BAD_PIXELS:
        raise _damaged(f"it marks {bad} pixels as bad, and Melexis ships at most {MOST_BAD_PIXELS}")
    if min(calibration.gain, -calibration.k_vdd, calibration.kt_ptat, calibration.ptat_25) <= 0:
        raise _damaged("its constants for the gain, the supply or the die's temperature are impossible")
    # Real pixels give 2e-8 to 2e-7 counts per K^4.
    if alpha.min() < 1e-9 or alpha.max() > 1e-5:
        raise _damaged("its pixels' sensitivities are impossible")
    return calibration


def _damaged(cause: str) -> DataError:
    return DataError(
        f"the EEPROM is damaged or was misread: {cause}. Check the wiring and the pull-ups, and read it again at "
        "400 kHz or less; if nothing changes, the camera has lost its calibration"
    )


def _unsigned(word: Any, lowest: Any, width: int) -> Any:
    return (word >> lowest) & ((1 << width) - 1)


def _signed(word: Any, lowest: Any, width: int) -> Any:
    sign = 1 << (width - 1)
    return (_unsigned(word, lowest, width) ^ sign) - sign


def _per_pixel(block: Ints, average: int, remnants: Ints) -> Ints:
    """Offsets and sensitivities are each an average, plus terms for the row and the column, plus a remnant."""
    terms = _signed(block[2:, None], np.arange(0, 16, 4, dtype=np.int64), 4).ravel()
    rows, columns = terms[: SHAPE[0]], terms[SHAPE[0] :]
    row_scale, column_scale, remnant_scale = (1 << _unsigned(block[0], lowest, 4) for lowest in (8, 4, 0))
    return average + rows[ROW] * row_scale + columns[COLUMN] * column_scale + remnants * remnant_scale


def _decode(words: Ints) -> Calibration:
    at = words.tolist()  # indexed by the address less 0x2400
    pixels = words[FIRST_PIXEL:]
    parity = ROW % 2 + 2 * (COLUMN % 2)
    alpha_scale = 2.0 ** (_unsigned(at[0x20], 12, 4) + 30)
    kv_scale = 2.0 ** _unsigned(at[0x38], 8, 4)
    kta_scale = 2.0 ** (_unsigned(at[0x38], 4, 4) + 8)
    kta = np.array([_signed(at[word], lowest, 8) for word in (0x36, 0x37) for lowest in (8, 0)], np.int64)
    ks_to = np.array([_signed(at[word], lowest, 8) for word in (0x3D, 0x3E) for lowest in (0, 8)], np.int64)
    step = 10 * _unsigned(at[0x3F], 12, 2)
    third_corner = step * _unsigned(at[0x3F], 4, 4)
    cp_alpha = _unsigned(at[0x39], 0, 10) * 8 / alpha_scale
    cp_offset = _signed(at[0x3A], 0, 10)
    return Calibration(
        serial="-".join(f"{word:04X}" for word in at[0x07:0x0A]),
        chess=not _unsigned(at[0x0A], 11, 1),
        resolution=_unsigned(at[0x38], 12, 2),
        gain=float(_signed(at[0x30], 0, 16)),
        k_vdd=_signed(at[0x33], 8, 8) * 32.0,
        vdd_25=(_unsigned(at[0x33], 0, 8) - 256) * 32.0 - 2**13,
        kv_ptat=_signed(at[0x32], 10, 6) / 2**12,
        kt_ptat=_signed(at[0x32], 0, 10) / 2**3,
        ptat_25=float(_signed(at[0x31], 0, 16)),
        alpha_ptat=_unsigned(at[0x10], 12, 4) / 4 + 8,
        ks_ta=_signed(at[0x3C], 8, 8) / 2**13,
        tgc=_signed(at[0x3C], 0, 8) / 2**5,
        ks_to=ks_to / 2.0 ** (_unsigned(at[0x3F], 0, 4) + 8),
        corners=np.array([-40, 0, third_corner, third_corner + step * _unsigned(at[0x3F], 8, 4)], np.float64),
        il_chess=(_signed(at[0x35], 0, 6) / 16, _signed(at[0x35], 6, 5) / 2, _signed(at[0x35], 11, 5) / 8),
        cp_alpha=(cp_alpha, cp_alpha * (1 + _signed(at[0x39], 10, 6) / 2**7)),
        cp_offset=(cp_offset, cp_offset + _signed(at[0x3A], 10, 6)),
        cp_kta=_signed(at[0x3B], 0, 8) / kta_scale,
        cp_kv=_signed(at[0x3B], 8, 8) / kv_scale,
        offset=_per_pixel(words[0x10:0x20], _signed(at[0x11], 0, 16), _signed(pixels, 10, 6)),
        alpha=_per_pixel(words[0x20:0x30], at[0x21], _signed(pixels, 4, 6)) / alpha_scale,
        kta=(kta[parity] + _signed(pixels, 1, 3) * 2 ** _unsigned(at[0x38], 0, 4)) / kta_scale,
        kv=_signed(words[0x34], 12 - 4 * parity, 4) / kv_scale,
        bad=(pixels == 0) | (pixels & 1 == 1),
    )
