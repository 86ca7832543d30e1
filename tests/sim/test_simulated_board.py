import itertools

import numpy as np
import pytest
from scipy.special import ellipj, ellipk

import edgepinn
from edgepinn.sim.board import Pendulum


@pytest.mark.parametrize(("length", "interval"), [(0.457, 0.01), (0.02, 0.05)])
def test_the_pendulum_without_friction_follows_the_exact_solution(length, interval):
    states = Pendulum(length, viscous=0, quadratic=0, release=2.0).states(interval)
    angles = np.array(list(itertools.islice(states, 200)))[:, 0]
    modulus, phases = np.sin(1.0), np.sqrt(9.81 / length) * interval * np.arange(200)
    exact = 2 * np.arcsin(modulus * ellipj(ellipk(modulus**2) - phases, modulus**2)[0])
    np.testing.assert_allclose(angles, exact, atol=2e-3)


def test_two_minutes_recorded_and_fitted_give_back_the_length(tmp_path):
    recorded = edgepinn.record(tmp_path / "swing.mcap", "sim", seconds=120)
    run = edgepinn.fit("pendulum", recorded.path, out=tmp_path / "run")
    assert run.report["parameters"]["L"]["value"] == pytest.approx(Pendulum().length, rel=0.005)
    assert run.report["simulated"]
