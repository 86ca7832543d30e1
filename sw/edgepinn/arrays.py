"""Array types for annotations, the normal distribution's constants, and a search in sorted records."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray["np.floating"]  # NumPy 1.21, the board's, cannot subscript np.floating
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

NORMAL_95 = 1.959964
"""Standard deviations to either side that hold 95% of a normal distribution."""
NORMAL_80 = 1.28
NORMAL_50 = 0.67449
"""The same for 80% and for half of it; the last is its median absolute deviation."""


def span_of(ascending: Ints, value: int) -> slice:
    """Where the value stands."""
    return slice(*np.searchsorted(ascending, [value, value + 1]))
