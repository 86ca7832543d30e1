from dataclasses import replace

import numpy as np
import pytest

from edgepinn.errors import RunError
from edgepinn.runtime import InputPort, Trunk, load_deployment
from edgepinn.runtime.files import DEPLOYMENT_FILE, describe, write_document

X = np.linspace(0, 2, 41)[:, None]


@pytest.fixture
def trunk():
    """T = 300 K + state * 10 K * sin(pi x / 2)."""
    hidden, output = np.array([[0.0, 0.25], [0.25, 0.25]]), np.array([[[0.0, 10.0], [300.0, 0.0]]])
    return Trunk(
        (InputPort("x", "m", 0, 2),), (("T", "K"),), np.array([10.0]), hidden, output, np.array([0.5])
    )


def test_a_field_is_the_mean_plus_its_modes(trunk):
    assert trunk.values(np.array([0.4]), X, "T") == pytest.approx(300 + 4 * np.sin(np.pi * X[:, 0] / 2))


def test_projection_averages_noise_and_leaves_out_gaps(trunk):
    frame = 300 + 4 * np.sin(np.pi * X[:, 0] / 2) + np.random.default_rng(0).normal(0, 0.2, len(X))
    frame[::5] = np.nan
    assert trunk.project(X, {"T": frame}) == pytest.approx([0.4], abs=0.015)


def test_a_reading_that_says_nothing_gives_the_mean(trunk):
    assert trunk.project(X[:1], {"T": np.array([301.0])}) == pytest.approx([0], abs=1e-6)


def test_the_file_keeps_a_trunk_and_refuses_one_that_does_not_fit(predictor, trunk, tmp_path):
    content = describe(replace(predictor, trunk=trunk))
    write_document(tmp_path / DEPLOYMENT_FILE, content)
    assert np.array_equal(load_deployment(tmp_path).trunk.linear(X, "T")[0], trunk.linear(X, "T")[0])
    content["trunk"]["spreads"] = [1.0, 1.0]
    write_document(tmp_path / DEPLOYMENT_FILE, content)
    with pytest.raises(RunError, match="damaged"):
        load_deployment(tmp_path)
