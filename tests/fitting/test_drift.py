import numpy as np
import pytest

import edgepinn
from edgepinn.fitting.drift import likeliest_drift

KNOTS = np.linspace(0, 1, 20)
TIMES = np.arange(0, 60, 0.04)
MODEL = """k: unknown 1/s**2 > 0; c: unknown 1/s; zero: unknown distance;
    m: dynamics(t: time) -> (x: distance) = { d(x, t, 2) + c * d(x, t) + k * x ~ 0, sensor x reads x + zero }"""


def drift_of(values):
    """Of two unknowns that are each read once at each knot."""
    return likeliest_drift(KNOTS, np.eye(40).reshape(20, 2, 20, 2), -values)


def error(run, times, truth):
    return np.sqrt(
        np.mean((edgepinn.predict(run, {"t": times}, as_measured=True, bands=False)["x"] - truth) ** 2)
    )


def test_noise_is_seldom_taken_for_drift():
    random = np.random.default_rng(0)
    assert sum(drift_of(random.normal(size=(20, 2))) is not None for _ in range(40)) <= 2


def test_a_trend_goes_on_and_a_constant_stays():
    values = np.column_stack([KNOTS, np.full(20, 3.0)]) + np.random.default_rng(0).normal(0, 0.01, (20, 2))
    assert drift_of(values)(np.array([0.5, 1.2])) == pytest.approx(np.array([[0.5, 3], [1.2, 3]]), abs=0.05)


@pytest.fixture(scope="module")
def softening(integrate):
    """A spring that loses 1% of its stiffness in a minute."""
    return integrate(lambda t, y: [y[1], -0.03 * y[1] - 20 * (1 - t / 6000) * y[0]], [1, 0], TIMES)[0]


@pytest.mark.parametrize(("seen", "bound"), [(TIMES < 45, 0.004), ((TIMES < 25) | (TIMES > 40), 0.001)])
def test_a_softening_spring_is_followed_where_it_is_not_seen(softening, noisy, seen, bound):
    """A constant stiffness, even the last one, leaves 0.005 m in the forecast, and 0.003 in the gap."""
    logs = [{"t": TIMES[seen], "x": noisy(softening, 0.002)[seen]} for _ in range(3)]
    errors = [
        error(edgepinn.fit(edgepinn.parse_model(MODEL), log), TIMES[~seen], softening[~seen]) for log in logs
    ]
    assert np.mean(errors) < bound


def test_each_record_has_its_own_drift(softening, integrate, noisy):
    steady = integrate(lambda _, y: [y[1], -0.03 * y[1] - 20 * y[0]], [1, 0], TIMES)[0]
    seen = TIMES < 45
    logs = [{"t": TIMES[seen], "x": noisy(x, 0.0005)[seen]} for x in (softening, steady)]
    run = edgepinn.fit(edgepinn.parse_model(MODEL), *logs)
    for record, truth in enumerate((softening, steady), 1):
        table = edgepinn.predict(run, {"t": TIMES[~seen]}, record=record, bands=False)
        assert np.abs(table["x"] - truth[~seen]).max() < 0.01


def test_a_sensors_zero_drifts_under_a_strict_equation(integrate, noisy):
    reading = integrate(lambda _, y: [y[1], -0.03 * y[1] - 20 * y[0]], [1, 0], TIMES)[0] + 2e-4 * TIMES
    seen = TIMES < 45
    run = edgepinn.fit(edgepinn.parse_model(MODEL), {"t": TIMES[seen], "x": noisy(reading, 0.02)[seen]})
    assert error(run, TIMES[~seen], reading[~seen]) < 0.002  # The mean zero is 0.006 m off by then.
