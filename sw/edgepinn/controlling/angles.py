"""Quantities that may go all the way round."""

import numpy as np

from edgepinn.arrays import Floats


def short_way(differences: Floats, turns: Floats | float) -> Floats:
    """Each within half of its turn. One whose turn is zero is no angle, and stays."""
    return differences - turns * np.rint(differences / np.where(turns, turns, np.inf))
