"""AMG8833 frames to temperatures. A frame is 64 pixels and the thermistor, each in the low 12 bits of a word."""

import numpy as np

from edgepinn.sensors.samples import SPOILED, ZERO_CELSIUS, Kelvin, Subpages

SHAPE = (8, 8)
WORDS = 65
PIXEL_STEP = 0.25  # K, in two's complement
THERMISTOR_STEP = 0.0625  # K, in sign and magnitude


def convert(frames: Subpages, emissivity: float, reflected: float | None = None) -> Kelvin:
    """The sensor reports a black body's temperature. `reflected` defaults to the thermistor's."""
    words = frames.words.astype(np.int32) & 0xFFF
    black = ((words[:, :64] ^ 0x800) - 0x800) * PIXEL_STEP + ZERO_CELSIUS
    thermistor = (
        np.where(words[:, 64:] & 0x800, -1, 1) * (words[:, 64:] & 0x7FF) * THERMISTOR_STEP + ZERO_CELSIUS
    )
    around = thermistor if reflected is None else reflected
    fourth = (black**4 - (1 - emissivity) * around**4) / emissivity
    fourth[(fourth < 0) | (black < 0) | (frames.flags[:, None] & np.uint16(SPOILED) != 0)] = np.nan
    return (fourth**0.25).astype(np.float32).reshape(-1, *SHAPE)
