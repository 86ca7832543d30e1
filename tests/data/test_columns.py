import math
import shlex

import numpy as np
import pytest

from edgepinn.data import ColumnReading, read_measurements
from edgepinn.errors import DataError
from edgepinn.model import load_model

T = np.arange(200) / 50
WAVE = np.cos(4 * T)


def suggested(error):
    return shlex.split(str(error.value).splitlines()[-1])[1::2]


@pytest.mark.parametrize(
    ("time", "seconds", "angle", "radians"),
    [
        ("Time (s)", 1, "Angle (deg)", math.pi / 180),
        ("TIME [MS]", 1e-3, "angle [°]", math.pi / 180),
        ("timestamp/s", 1, "theta_rad", 1),
        ("time_ms", 1e-3, "PHI", 1),
        ("millis", 1e-3, "phi_deg", math.pi / 180),
        ("t / min", 60, "angle in degrees", math.pi / 180),
        ("timeUs", 1e-6, "phi (turn)", math.tau),
    ],
)
def test_units_in_headers(swing, time, seconds, angle, radians):
    series = swing({time: T, angle: WAVE})
    assert series.times == pytest.approx(T * seconds)
    assert series.values == pytest.approx(WAVE * radians)


def test_the_account_of_each_column(read):
    result = read({"Time": T, "theta_rad": WAVE, "omega_rad_s": WAVE})
    assert result.columns == (
        ColumnReading("t", "data", "Time", "s", "assumed"),
        ColumnReading("phi", "data", "theta", "rad", "header"),
    )
    assert result.notes == ("data: did not use column 3 ('omega_rad_s').",)


def test_flags_choose_rates_and_overrule_headers(pendulum):
    source = {"t": T, "a:b (rad)": WAVE, "omega_deg_s": WAVE}
    result = read_measurements(pendulum, [source, source], {"phi": "A:B:deg", "phi_dot": "omega"})
    assert [record.label for record in result.records] == ["data 1", "data 2"]
    for series in result.records[1].readings.values():
        assert series.values == pytest.approx(np.radians(WAVE))


@pytest.mark.parametrize("title", ["thermistor_0/C", "T (°C)", "temp_C"])
def test_celsius(title):
    result = read_measurements(load_model("cooling"), [{"Time": T, title: 20 + WAVE}])
    assert result.records[0].readings["T"].values == pytest.approx(293.15 + WAVE)


@pytest.mark.parametrize(
    ("model", "source", "flags"),
    [
        ("pendulum", {"Time": T, "Angle": 60 * WAVE}, ["phi=Angle:deg"]),
        ("pendulum", {"t": 1000 * T.round(2) // 1, "phi": 5 * WAVE}, ["t=t:ms", "phi=phi:deg"]),
        ("pendulum", {"t": 1.7e12 + 1000 * T, "phi": (3 * WAVE).round(1)}, ["t=t:ms", "phi=phi:deg"]),
        ("pendulum", {"t": 45365 + np.arange(200) / 86400, "phi": WAVE}, ["t=t:day"]),
        ("cooling", {"t": 45365 + np.arange(200) / 144, "T": 300 + WAVE}, ["t=t:day"]),
        ("pendulum", {"t": T, "left arm (rad)": WAVE, "b (deg)": WAVE}, ["phi=left arm"]),
        ("pendulum", {"t": T, "phi (counts)": WAVE}, ["phi=phi:rad"]),
        ("pendulum", np.column_stack([0 * T, T, WAVE]), ["t=2", "phi=3"]),
        ("cooling", {"t": 10 * np.arange(200), "T": 50 + WAVE}, ["T=T:degC"]),
        ("cascaded-tanks", {"t": T, "pump": WAVE, "y": WAVE}, ["u=pump"]),
    ],
)
def test_doubts_are_asked_at_once_with_flags_that_work(model, source, flags):
    with pytest.raises(DataError, match="without guessing") as error:
        read_measurements(load_model(model), [source])
    assert suggested(error) == flags
    assert len(read_measurements(load_model(model), [source], flags).records) == 1


@pytest.mark.parametrize("seed", range(20))
def test_noisy_and_spiked_radians_are_left_as_they_are(swing, seed):
    rng = np.random.default_rng(seed)
    noisy = math.pi / 2 * WAVE[:100] + rng.normal(0, 1.5, 100)
    spiked = WAVE + np.where(np.arange(200) % 50 == seed, rng.normal(0, 30, 200), 0)
    assert np.array_equal(swing({"t": T[:100], "phi": noisy}).values, noisy)
    assert np.array_equal(swing({"t": 1.7e9 + T, "phi": spiked}).values, spiked)


def angles(result):
    return [(r.readings["phi"].times.tolist(), r.readings["phi"].values.tolist()) for r in result.records]


def test_runs_side_by_side(read):
    rows = "0;0,1;5;0,3\n1;0,2;6;0,4\n;;7;0,5\n"
    both = [([0, 1], [0.1, 0.2]), ([5, 6, 7], [0.3, 0.4, 0.5])]
    named = "Time (s) Run #1;Angle (rad) Run #1;Time (s) Run #2;Angle (rad) Run #2\n" + rows
    assert angles(read(named)) == both
    assert angles(read(named, "phi=angle")) == both
    assert angles(read(named, "phi=4")) == both[1:]
    assert angles(read("t;phi;t;phi\n" + rows)) == both
    assert angles(read(rows, "t=1", "phi=2", "t=3", "phi=4")) == both
    assert angles(read(rows, "t=3", "phi=2", "phi=4")) == [([5, 6], [0.1, 0.2]), both[1]]


def test_an_empty_cell_drops_only_its_own_sample(read):
    readings = read("t,phi,phi_dot\n0,0.1,\n1,,0.2\n2,0.3,0.4\n").records[0].readings
    assert (readings["phi"].times.tolist(), readings["phi_dot"].times.tolist()) == ([0, 2], [1, 2])


@pytest.mark.parametrize(
    ("columns", "rate", "message"),
    [
        (["phi"], None, "expected NAME=COLUMN"),
        (["theta=2"], None, "Use one of t, phi, phi_dot"),
        (["phi=0"], None, "no column '0' for phi. Its columns are 1 't', 2 'phi'"),
        (["phi=2:m"], None, "cannot convert m to rad"),
        (["t=1", "phi=1"], None, "both t and phi"),
        (["t=1"] * 2 + ["phi=2"] * 3, None, "once for every run"),
        (["t=1"], 50, "both give the time"),
        ([], "fast", "samples a second"),
        ([], 0, "above zero"),
    ],
)
def test_bad_flags(read, columns, rate, message):
    with pytest.raises(DataError, match=message):
        read({"t": T, "phi": WAVE}, *columns, rate=rate)
