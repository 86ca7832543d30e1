"""Array types for annotations."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray["np.floating[Any]"]  # NumPy 1.21, the board's, cannot subscript np.floating
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
