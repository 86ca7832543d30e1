"""The estimator against pendulums that are integrated here, in small steps. It needs NumPy alone."""

import math
from pathlib import Path

import numpy as np
import pytest

from edgepinn.controlling.estimation import Channels, Estimator, load_sensing
from edgepinn.controlling.estimation.estimator import HISTORY
from edgepinn.errors import DataError
from edgepinn.runtime import load_deployment

FREE = Path(__file__).with_name("stored") / "pendulum"
DRIVEN = Path(__file__).parents[1] / "stored" / "pendulum-motor"
NOISE, STEP, PERIOD = 0.003, 0.04, 1.36


def estimator(run=FREE, **options):
    sensing = load_sensing(run)
    return Estimator(load_deployment(run), sensing, Channels.of(sensing.sensors), **options)


def motion(seconds, acceleration, angle, rate=0.0, step=STEP):
    times, states, small = np.arange(0, seconds, step), [], 5e-4
    for time in times.tolist():
        states.append((angle, rate))
        for _ in range(round(step / small)):
            angle += small / 2 * rate
            rate += small * acceleration(time, angle, rate)
            angle += small / 2 * rate
    return times, np.array(states)


def free(seconds, release=0.6, change=0.0, when=0.0, seed=0, step=STEP):
    def acceleration(time, angle, rate):
        length = 0.457 * (1 + change * (time >= when))
        return -9.81 / length * math.sin(angle) - (0.02 + 0.004 * abs(rate)) * rate

    times, states = motion(seconds, acceleration, release, step=step)
    return times, states, np.random.default_rng(seed).normal(states[:, 0], NOISE)


def follow(filtered, times, readings):
    estimates = []
    for time, reading in zip(times, readings, strict=True):
        filtered.observe(time, reading)
        estimates.append(filtered.estimate())
    return estimates


def test_it_finds_the_unmeasured_rate_and_its_band_holds_the_future():
    times, states, readings = free(20)
    estimates = follow(filtered := estimator(), times, readings)
    errors = (np.array([each.state for each in estimates]) - states)[50:]
    assert errors[:, 0].std() < 0.7 * NOISE
    assert errors[:, 1].std() < 0.015
    forecast = filtered.forecast(estimates[50:-9], 9 * STEP)
    misses, margins = forecast.readings[:, 0] - readings[59:], forecast.reading_margins[:, 0]
    assert np.mean(np.abs(misses) < margins) > 0.93
    assert margins.mean() < 5 * misses.std() < 10 * NOISE
    assert not any(each.alarm for each in estimates)


def test_samples_far_closer_than_the_predictors_step_forecast_as_well():
    times, states, readings = free(3, step=0.002)
    estimates = follow(filtered := estimator(), times, readings)
    forecast = filtered.forecast(estimates[700:-170:10], 0.34)
    assert np.abs(forecast.states[:, 0] - states[870::10, 0]).max() < 2 * NOISE


@pytest.mark.parametrize("seed", range(3))
def test_late_and_repeated_samples_change_nothing(seed):
    times, _, readings = free(2)
    order = np.argsort(np.arange(len(times)) + np.random.default_rng(seed).uniform(0, 8, len(times))).repeat(
        2
    )
    shuffled = follow(estimator(), times[order], readings[order])[-1]
    np.testing.assert_array_equal(shuffled.state, follow(estimator(), times, readings)[-1].state)


def test_a_sample_older_than_its_memory_is_counted_and_left_out():
    times, _, readings = free((HISTORY + 9) * STEP)
    last = follow(filtered := estimator(), times, readings)[-1]
    filtered.observe(STEP / 2, 0.5)
    assert filtered.too_late == 1
    assert (filtered.estimate().state == last.state).all()


def test_spikes_missing_readings_and_a_long_gap_are_bridged():
    times, states, readings = free(10)
    readings[[40, 60, 61, 62]] += 0.4
    readings[70:80] = np.nan
    kept = (times < 5) | (times > 8)
    estimates = follow(estimator(), times[kept], readings[kept])
    assert np.abs(np.array([each.state[0] for each in estimates]) - states[kept, 0])[20:].max() < 4 * NOISE
    assert estimates[-1].belief.spikes == 4
    assert not any(each.alarm for each in estimates)


def test_after_a_day_without_samples_it_starts_again():
    times, states, readings = free(2)
    follow(filtered := estimator(), times, -readings)
    last = follow(filtered, times + 86_400, readings)[-1]
    assert not last.alarm
    assert last.state == pytest.approx(states[-1], abs=0.05)


def test_it_finds_a_zero_that_has_moved():
    times, states, readings = free(6)
    last = follow(estimator(), times, readings + 0.03)[-1]
    assert last.state[0] == pytest.approx(states[-1, 0], abs=2 * NOISE)
    assert not last.alarm


@pytest.mark.parametrize(("change", "word"), [(0.05, "less"), (-0.05, "more")])
def test_a_change_of_length_raises_the_alarm_within_two_periods(change, word):
    times, _, readings = free(5 + 2 * PERIOD, change=change, when=5)
    first = next(each for each in follow(estimator(), times, readings) if each.alarm)
    assert first.time > 5
    assert "rate of phi_dot" in first.disagreement
    assert word in first.disagreement


@pytest.mark.parametrize(("change", "seed"), [(0.05, 0), (-0.05, 1)])
def test_rounding_hides_no_change_in_a_swing_of_a_twelfth_of_the_range(change, seed):
    times, _, readings = free(8 + 2 * PERIOD, release=0.07, change=change, when=8, seed=seed)
    alarms = [each.time for each in follow(estimator(), times, readings) if each.alarm]
    assert alarms
    assert alarms[0] > 8


def test_a_frozen_sensor_raises_the_alarm():
    times, _, readings = free(4)
    readings[69:] = readings[69]
    assert 69 * STEP < next(each.time for each in follow(estimator(), times, readings) if each.alarm) < 3.5


def test_a_swing_beyond_the_range_raises_the_alarm():
    times, _, readings = free(1, release=1.3)
    assert "outside the predictor's range" in follow(estimator(), times, readings)[0].alarm


@pytest.mark.parametrize(("start", "seen"), [(0, 0), (20, 24)])
@pytest.mark.parametrize("reading", [35.0, -1e30])
def test_readings_that_stay_far_beyond_the_range_are_believed(start, seen, reading):
    times, _, readings = free(2)
    readings[start:] = reading
    estimates = follow(estimator(), times, readings)
    assert [each.state[0] / reading > 0.9 for each in estimates].index(True) == seen
    assert all("outside the predictor's range" in each.alarm for each in estimates[seen:])


@pytest.mark.parametrize("unknown", [(), ("torque",)])
def test_a_driven_pendulum_is_followed_over_the_top(unknown):
    def acceleration(_, angle, rate):
        return 0.03 / (0.2 * 0.3**2) - 9.81 / 0.3 * math.sin(angle) - 0.15 * rate

    times, states = motion(3, acceleration, 3.0, 4.0, 0.02)
    filtered, zero = estimator(DRIVEN, unknown=unknown), load_sensing(DRIVEN).sensor("phi").offset
    filtered.hold(0, [np.nan if unknown else 0.03])
    estimates = follow(filtered, times, (states[:, 0] + zero) % math.tau)
    errors = load_deployment(DRIVEN).difference(np.array([each.state for each in estimates]), states)[75:]
    assert np.ptp(states[:, 0]) > 2 * math.tau
    assert (np.abs(errors) < [0.02, 0.15]).all()
    assert estimates[-1].inputs == pytest.approx([0.03], abs=0.015)
    assert not estimates[-1].alarm


def test_a_step_is_one_exchange_for_all_the_forecasts():
    exchanges, deployment = [], load_deployment(FREE)
    filtered = estimator(evaluate=lambda rows: exchanges.append(len(rows)) or deployment.evaluate(rows))
    times, _, readings = free(1)
    filtered.forecast(follow(filtered, times, readings), 0.1)
    assert exchanges == [7 * 16] * (len(times) - 1) + [7 * len(times)]


@pytest.mark.parametrize(("time", "readings"), [(math.nan, 0.0), (0.0, [0.0, 1.0])])
def test_a_malformed_sample_is_refused(time, readings):
    with pytest.raises(DataError):
        estimator().observe(time, readings)
