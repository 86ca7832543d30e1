"""Array types for annotations, and the width of every band."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray["np.floating"]  # NumPy 1.21, the board's, cannot subscript np.floating
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

NORMAL_95 = 1.959964
"""Standard deviations to either side that hold 95% of a normal distribution."""
