"""Logs and models in the units that people use."""

import numpy as np
import pytest

import edgepinn
from edgepinn.data import read_measurements
from edgepinn.errors import DataError
from edgepinn.model import configure, load_model, parse_model
from edgepinn.report.digits import as_written

DECAY = """rate : unknown 1/day > 0;
decay : dynamics(t: time) -> (c: mg/L) = { d(c, t) ~ -rate * c }"""
DAYS = np.arange(20.0)
DOSE = 8 * np.exp(-0.25 * DAYS) + np.random.default_rng(0).normal(0, 0.01, 20)


@pytest.mark.parametrize(
    ("header", "seconds"), [("Day", 86400), ("Weeks", 604800), ("Year", 31557600), ("time_yr", 31557600)]
)
def test_a_count_of_days_or_years_is_the_time(swing, header, seconds):
    assert swing(f"{header},phi\n1,0.1\n2,0.2\n3,0\n").times.tolist() == [seconds, 2 * seconds, 3 * seconds]


def test_a_day_beside_a_time_is_not(swing):
    assert swing("Day,Time (s),phi\n1,0,0.1\n1,1,0.2\n2,2,0\n").times.tolist() == [0, 1, 2]


@pytest.mark.parametrize("guesses", [{}, {"rate": "1/h"}])
def test_a_model_in_days_and_milligrams_does_not_take_bare_columns_as_si(guesses):
    with pytest.raises(DataError, match="--column t=t:day --column c=c:mg/L"):
        read_measurements(configure(parse_model(DECAY), {}, guesses, {}), [{"t": DAYS, "c": DOSE}])


def test_half_an_hour_of_cooling_is_not_taken_for_half_a_minute():
    log = {"Time": np.arange(31.0), "T (degC)": 20 + 60 * np.exp(-np.arange(31) / 12)}
    with pytest.raises(DataError, match="--column t=Time:min"):
        read_measurements(load_model("cooling"), [log])


def test_millimolar_is_not_millimetres():
    model = parse_model(DECAY.replace("mg/L", "mol/L"))
    (record,) = read_measurements(model, [{"Day": DAYS, "c (mM)": DOSE}]).records
    assert record.readings["c"].values == pytest.approx(DOSE)


def test_a_result_is_also_shown_in_the_declared_unit():
    run = edgepinn.fit(parse_model(DECAY), {"Day": DAYS, "c (mg/L)": DOSE})
    assert run.parameters["rate"].value == pytest.approx(0.25 / 86400, rel=0.005)
    value, unit, *_ = as_written(run.report["parameters"]["rate"]).split()
    assert (float(value), unit) == (pytest.approx(0.25, rel=0.005), "1/day")
