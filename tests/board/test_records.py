import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgepinn.board import records
from edgepinn.board.records import Place
from edgepinn.sensors.samples import Fault

TIMES = st.integers(2**31, 2**56 - 2**31)


def record(now, earliest=-120, latest=0, began=50, status=0x19, after=0x11):
    """Of an MLX90640, with its times relative to `now`."""
    words = np.zeros(records.WORDS["mlx90640"], np.uint32)
    words[Place.EPOCH // 2] = now >> 24
    for place, offset in ((Place.EARLIEST, earliest), (Place.LATEST, latest), (Place.BEGAN, began)):
        words[place // 2] = (now + offset) % 2**32
    words.view(np.uint16)[[Place.STATUS, Place.STATUS_AFTER]] = status, after
    return words


@settings(derandomize=True)
@given(TIMES, st.integers(-(2**31) + 2**24, 2**31 - 2**24))
def test_a_stamp_is_placed_by_any_epoch_within_35_minutes(time, later):
    assert records.whole_time((time + later) >> 24, time % 2**32) == time


@settings(derandomize=True)
@given(TIMES, st.integers(0, 400), st.integers(0, 400))
def test_the_uncertainty_covers_every_time_at_which_the_flag_can_have_risen(now, polls, clearing):
    subpage = records.decode_subpage("mlx90640", 0, record(now, earliest=-polls, began=clearing))
    assert subpage.stamp - subpage.uncertainty <= now - polls
    assert subpage.stamp + subpage.uncertainty >= now + (clearing if clearing > 200 else 0)
    assert (subpage.flags == Fault.LOOSE_STAMP) == (subpage.uncertainty > 100)


@pytest.mark.parametrize(
    ("after", "flags"),
    [
        (0x0031, Fault.NONE),
        (0x0001, Fault.NONE),  # melexis/mlx90641-library#9: the status does not read back as it was written
        (0x0019, Fault.TORN),  # two more subpages came
        (0x0018, Fault.TORN),
        (0x0010, Fault.TORN),  # the next came before the flag was cleared
    ],
)
def test_the_status_after_the_read_tells_a_torn_subpage(after, flags):
    subpage = records.decode_subpage("mlx90640", 3, record(2**32, after=after))
    assert (subpage.camera, subpage.number, subpage.stamp, subpage.flags) == (3, 1, 2**32 - 60, flags)


def test_an_imu_sample_keeps_the_order_of_its_bytes_and_follows_a_gap_flagged():
    rows = np.zeros((3, 16), np.uint32)
    rows[:, Place.BEGAN // 2] = 30_000, 40_000, 60_000
    rows[:, Place.IMU_DATA // 2] = 0x0A0B0809
    samples = records.decode_imu(rows, previous=10_000)
    assert samples.registers[:, :4].tolist() == [[8, 9, 10, 11]] * 3
    assert samples.flags.tolist() == [Fault.MISSED, 0, Fault.MISSED]
    assert records.decode_imu(rows[:0]).registers.shape == (0, 46)
