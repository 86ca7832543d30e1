import numpy as np

from edgepinn.quantization.collocation import ORBITS, trace_orbits
from edgepinn.quantization.scaling import scale_plant
from tests.quantization.plants import pendulum


def test_orbits_cover_the_swings_that_follow_a_short_record():
    """The swing falls as exp(-0.1 t): to 0.67 in the record's 4 s, and to 0.21 in ten more periods of 1.15 s."""
    random = np.random.default_rng(0)
    scaled = scale_plant(pendulum(0.325, 20, 4, viscous=0.2), None, random)
    angles = trace_orbits(scaled, random).rows[:, 0].reshape(ORBITS, -1)
    swings = np.ptp(angles, axis=1)
    assert 0.15 < swings.min() / swings.max() < 0.3
