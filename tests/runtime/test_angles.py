from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgepinn.runtime import InputPort, load_deployment, save_deployment


@pytest.fixture
def rotor(predictor):
    angle, length = InputPort("a", "rad", -np.pi, np.pi, periodic=True), InputPort("L", "m", 0, 8, fitted=0.0)
    return replace(predictor, inputs=(angle, length, predictor.inputs[-1]), zeros={})


def test_any_angle_comes_back_within_one_turn_and_is_not_flagged(rotor):
    @settings(derandomize=True, deadline=None, max_examples=150, database=None)
    @given(st.floats(-100, 100) | st.integers(-30, 30).map(lambda k: k * np.pi))
    def check(angle):
        ((found,),), flags = rotor.run([[angle, 4.0, 0.0]])
        assert abs(np.exp(1j * found) - np.exp(1j * angle)) < 2e-5
        assert abs(found) <= np.pi + 1e-6
        assert not flags.any()

    check()


def test_what_is_no_angle_is_still_flagged(rotor):
    outputs, flags = rotor.run([[np.nan, 4, 1], [np.inf, 4, 1], [0, 9, 1], [0, 4, 1]])
    assert flags.tolist() == [True, True, True, False]
    assert np.isfinite(outputs).all()


def test_a_difference_goes_the_short_way_round(rotor, predictor):
    assert rotor.difference(np.array([[3.0]]), np.array([[-3.0]])) == pytest.approx(6 - 2 * np.pi, abs=1e-6)
    assert predictor.difference(np.array([[353.0]]), np.array([[291.0]])) == 62


def test_the_file_keeps_what_wraps_and_what_is_a_parameter(rotor, tmp_path):
    save_deployment(rotor, tmp_path)
    loaded = load_deployment(tmp_path)
    assert loaded.inputs == rotor.inputs
    assert (loaded.controls, loaded.parameters) == ((), rotor.inputs[1:2])
