import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edgepinn.errors import DataError

quick = settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
T = np.arange(100) / 50
WAVE = np.cos(4 * T)


def log(stamps):
    return "time;phi\n" + "".join(f"{stamp};{i / 10}\n" for i, stamp in enumerate(stamps))


@pytest.mark.parametrize(
    ("stamps", "seconds"),
    [
        (["23:59:59.5", "00:00:00", "00:00:01,25"], [0, 0.5, 1.75]),
        (["11:59:59 AM", "12:00:01 PM", "1:00:00 PM"], [0, 2, 3601]),
        (["12:59:59", "1:00:00", "1:00:01"], [0, 1, 2]),
        (["59:59.5", "00:00.0", "00:00.5"], [0, 0.5, 1]),
        (["10:00:00:5", "10:00:00:50", "10:00:00:500"], [0, 0.045, 0.495]),
        (["2024-03-31T01:59:59+01:00", "2024-03-31T03:00:00.5+02:00"], [0, 1.5]),
        (["2024-03-14 23:59:59,5", "2024-03-15"], [0, 0.5]),
        (["01/02/2024 10:00", "01/02/2024 10:01"], [0, 60]),
        (["01/02/2024 23:59:59", "02/02/2024 00:00:01"], [0, 2]),
        (["01/02/2024 23:59:59", "01/03/2024 00:00:01"], [0, 2]),
        (["12/03/2024", "13/03/2024"], [0, 86400]),
        (["01.02.24 10:00", "03.02.24 10:00"], [0, 172800]),
        (["Mar 14, 2024 11:59 PM", "Mar 15, 2024 12:01 AM"], [0, 120]),
    ],
)
def test_clocks_and_dates(swing, stamps, seconds):
    assert swing(log(stamps)).times.tolist() == seconds


def test_date_and_time_in_two_columns(swing):
    assert swing("Date,Time,phi\n2024-03-14,10:00:00,1\n2024-03-16,10:00:01,0\n").times[1] == 172801


@pytest.mark.parametrize(
    ("stamps", "answers"),
    [
        (["01/02/2024", "02/02/2024"], {"dmy": 86400, "mdy": 31 * 86400}),
        (["10:20", "10:21"], {"s": 1, "min": 60}),
    ],
)
def test_ambiguous_times_are_asked_about(swing, stamps, answers):
    for answer, step in answers.items():
        with pytest.raises(DataError, match=f"log.csv:2: .* --column t=time:{answer}"):
            swing(log(stamps))
        assert swing(log(stamps), f"t=time:{answer}").times[1] == step


@pytest.mark.parametrize(
    "rows",
    [
        np.arange(100)[::-1],
        np.random.default_rng(0).permutation(100),
        np.r_[50:100, 0:50],
        np.r_[0:60, 40:100],
        np.r_[0:100, 0:100],
        np.repeat(np.arange(100), 2),
    ],
    ids=["descending", "shuffled", "halves swapped", "overlap", "appended twice", "doubled"],
)
def test_order_and_repeats_do_not_matter(read, rows):
    result = read({"t": T[rows], "phi": WAVE[rows]})
    (record,) = result.records
    assert np.array_equal(record.readings["phi"].times, T)
    assert np.array_equal(record.readings["phi"].values, WAVE)
    assert result.notes


def test_a_clock_that_restarts_opens_a_record(read):
    first, second = read({"t": np.r_[T, T[:30]], "phi": np.r_[WAVE, WAVE[:30] / 2]}).records
    assert np.array_equal(first.readings["phi"].values, WAVE)
    assert np.array_equal(second.readings["phi"].values, WAVE[:30] / 2)


def test_mixed_runs_are_refused(read):
    rows = np.random.default_rng(0).permutation(200)
    with pytest.raises(DataError, match="several runs"):
        read({"t": np.r_[T, T][rows], "phi": np.r_[WAVE, WAVE / 2][rows]})


@quick
@given(
    rate=st.floats(11, 180),
    start=st.sampled_from([0, 804.8, 1.7e9]),
    lost=st.sets(st.integers(1, 598), max_size=9),
)
def test_rounded_stamps_come_closer_to_the_truth(swing, rate, start, lost):
    true = np.delete(np.arange(600), list(lost)) / rate
    stamps = (start + true).round(3)
    times = swing({"t": stamps, "phi": np.cos(true)}).times
    assert np.std(times - start - true) <= max(np.std(stamps - start - true), 1e-6) * 1.01


@pytest.mark.parametrize(("rate", "quantum"), [(30, 0.001), (80, 0.01), (30, 0.1), (12.3, 1)])
@pytest.mark.parametrize("rounding", [np.rint, np.floor])
def test_rounded_and_repeated_stamps_are_restored(swing, rate, quantum, rounding):
    true = np.arange(600) / rate
    series = swing({"t": rounding(true / quantum + 1e-9) * quantum, "phi": np.cos(true).round(2)})
    assert series.times == pytest.approx(true, abs=0.4 * min(quantum, 1 / rate))


def test_a_coarse_clock_with_a_pause_is_spread(swing):
    true = np.r_[3:100, 200:295] / 10
    assert swing({"t": 50 + np.floor(true), "phi": np.cos(true)}).times == pytest.approx(50 + true)


def test_replicates_are_averaged(swing):
    series = swing({"t": np.repeat(T[::5], 2), "phi": np.repeat(WAVE[::5], 2) + np.tile([0.01, -0.01], 20)})
    assert np.array_equal(series.times, T[::5])
    assert series.values == pytest.approx(WAVE[::5])


@quick
@given(seed=st.integers(0, 1000))
def test_uneven_and_exact_stamps_stay(swing, seed):
    rng = np.random.default_rng(seed)
    jittered = (np.arange(200) * 0.08 + rng.uniform(0, 0.01, 200)).round(3)
    picked = np.sort(rng.choice(2430, 67, replace=False)) / 50
    missed = np.delete(np.arange(200), rng.choice(200, seed % 20)) / 100
    for times in (jittered, picked, missed):
        assert np.array_equal(swing({"t": times, "phi": np.cos(times)}).times, times)


@pytest.mark.parametrize(("row", "stamp"), [(0, -1.7e9), (0, 50), (30, 60), (60, -1e3), (99, 1e6), (99, -9)])
def test_a_lone_time_far_from_the_log_is_left_out(read, row, stamp):
    times = T.copy()
    times[row] = stamp
    data = read({"t (s)": times, "phi": WAVE})
    (record,) = data.records
    assert record.readings["phi"].times == pytest.approx(np.delete(T, row))
    assert data.notes == (f"data, row {row + 1}: left out 1 row with a time far from all others.",)


@pytest.mark.parametrize("times", [np.r_[T[:-1], 900], np.geomspace(1e-6, 1e6, 20)])
def test_a_late_reading_and_growing_steps_are_kept_in_any_order(swing, times):
    for order in (np.arange(len(times)), np.random.default_rng(0).permutation(len(times))):
        assert len(swing({"t (s)": times[order], "phi": WAVE[order]}).times) == len(times)
