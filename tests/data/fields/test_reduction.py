import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import savgol_filter

from edgepinn.data import read_fields
from edgepinn.sim.block import EDGE_LOSS, LOSS
from examples import simulated_block


@pytest.fixture(scope="module")
def long_video():
    """Simulated: 5,000 frames of 20 rows of 30."""
    noise = np.random.default_rng(0).standard_normal((5000, 20, 30), np.float32)
    return 300 + np.linspace(0, 20, 5000, dtype=np.float32)[:, None, None] + noise


def test_bins_keep_the_sum_of_squares_and_stop_at_a_gap(film, long_video):
    times = np.arange(5000.0) + 1000 * (np.arange(5000) > 2500)
    stack, _ = film({"t": times, "T": long_video}, rate=None)
    frames = long_video.reshape(5000, -1).astype(float)
    assert 1e6 < stack.values.size <= 1.5e6
    assert stack.counts.sum() == 5000
    assert stack.extent == (0, 5999)
    assert not ((stack.times > 2500) & (stack.times < 3501)).any()
    assert stack.counts @ stack.times == pytest.approx(times.sum())
    assert_allclose(
        stack.scatter + stack.counts @ (stack.values - 310) ** 2, ((frames - 310) ** 2).sum(axis=0)
    )


def test_smoothing_is_scipys_and_leaves_the_noise(film, long_video):
    stack, _ = film(long_video[:2400], smooth=400)
    expected = savgol_filter(long_video[:2400, 7, :5].astype(float), 401, 3, axis=0)
    assert_allclose(stack.values[:, 210:215], expected, atol=1e-6)
    assert_allclose(stack.noise, 1, rtol=0.05)


def test_large_pictures_are_averaged_in_blocks(film):
    frames = 300 + np.arange(100) + np.random.default_rng(0).normal(0, 0.2, (256, 61, 100))
    stack, notes = film(frames)
    assert "blocks of 2x2" in notes
    assert_allclose(stack.values[:, 51], frames[:, 2:4, 2:4].mean(axis=(1, 2)))
    assert_allclose(stack.positions[51], [0.006, 0.006])
    assert_allclose(stack.noise, 0.1, rtol=0.1)


def test_memory_does_not_grow_with_the_video(film, long_video, tmp_path):
    peaks = []
    for copies in (1, 5):
        np.savez(tmp_path / "long.npz", np.concatenate([long_video] * copies))
        tracemalloc.start()
        film(tmp_path / "long.npz")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + long_video.nbytes / 2


@pytest.mark.parametrize("heater", ["edge", "inside"])
def test_the_simulated_block_is_converged_and_keeps_its_heat(heater):
    block = simulated_block
    coarse, fine = (block.simulate(heater, 899, cells=cells).truth for cells in (6, 12))
    assert np.abs(coarse - fine).max() < 0.01
    area = block.COLUMNS * block.ROWS * block.PITCH**2
    gained = {
        "edge": block.EDGE_FLUX * np.ptp(block.EDGE_SPAN) * block.DURATION,
        "inside": block.PATCH_POWER * np.ptp(block.PATCH_X) * np.ptp(block.PATCH_Y) * (898 - block.SWITCH_ON),
    }[heater]
    rise = fine.astype(float) - block.AIR
    rim = (rise[:, [0, -1]].sum(axis=(1, 2)) + rise[:, :, [0, -1]].sum(axis=(1, 2))) * block.PITCH
    lost = np.trapezoid(LOSS * area * rise.mean(axis=(1, 2)) + block.ALPHA * EDGE_LOSS * rim)
    assert area * rise[-1].mean() + lost == pytest.approx(gained, rel=1e-3)


def test_the_simulated_block_is_read_without_flags(plate, tmp_path):
    block = simulated_block.simulate("inside", 3900, cells=4)
    simulated_block.save(block, tmp_path / "block.npz")
    data = read_fields(plate, [tmp_path / "block.npz"])
    (stack,) = data.records[0].stacks
    assert data.simulated
    assert "repaired 60 spikes" in data.notes[0]
    assert stack.counts.sum() == 3899
    assert_allclose(stack.noise, np.hypot(2, 0.3), rtol=0.03)
    assert_allclose(stack.positions[-1], [0.07875, 0.05875])
    errors = stack.values - block.truth.reshape(3900, -1)[np.searchsorted(block.times, stack.times)]
    assert np.abs(errors * np.sqrt(stack.counts)[:, None]).max() < 6 * 2
