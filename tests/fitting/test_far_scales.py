"""Unknowns that lie many decades from what their units suggest, with no guess."""

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid

import edgepinn
from edgepinn.data.measurements import Series
from edgepinn.fitting.balance import unknown_sizes
from edgepinn.fitting.drive import Drive, is_stepped
from edgepinn.fitting.magnitudes import Magnitudes


def test_the_factor_in_arrheniuss_law():
    t = np.arange(0, 2400, 4.0)
    kelvin = 400 + t / 8
    left = np.exp(-cumulative_trapezoid(2e9 * np.exp(-1.3e5 / (8.314 * kelvin)), t, initial=0))
    model = edgepinn.parse_model("""A: unknown 1/s > 0; E: unknown J/mol > 0; T: input temperature;
        R: constant = 8.314 J/(mol*K);
        m: dynamics(t: time) -> (w: mass) = { d(w, t) ~ -A * exp(-E / (R * T)) * w }""")
    noise = np.random.default_rng(0).normal(0, 0.002, len(t))
    run = edgepinn.fit(model, {"t (s)": t, "T (K)": kelvin, "w (g)": left + noise})
    assert run.parameters["E"].value == pytest.approx(1.3e5, rel=0.003)
    assert run.parameters["A"].value == pytest.approx(2e9, rel=0.1)


def test_the_terms_size_the_rates_of_pure_numbers():
    model = edgepinn.parse_model("""k1: unknown 1/s > 0; k2: unknown 1/s > 0;
        m: dynamics(t: time) -> (b: dimensionless) = { d(b, t) ~ k1 * b - k2 * b**2 }""")
    by_unit = Magnitudes(model, [("s", 10.0)])
    sizes = unknown_sizes(model, model.unknowns, by_unit, {"b": 1e-5}, np.array([10.0]), Drive(0.0))
    assert sizes == pytest.approx([0.1, 1e4])


def test_a_smooth_pulse_on_a_flat_line_is_not_held():
    t = np.arange(200.0)
    pulse = np.exp(-(((t - 50) / 8) ** 2)).round(3)
    assert not is_stepped(Series(t, pulse))
    assert is_stepped(Series(t, pulse.round()))
