from dataclasses import replace

import numpy as np
import pytest

from edgepinn.errors import DataError
from edgepinn.sensors.images import Imager
from edgepinn.sensors.mlx90640 import control_word
from edgepinn.sensors.samples import CaptureSet, Fault, Subpage, Subpages
from edgepinn.sensors.setup import Camera, advice, read_temperature
from edgepinn.sim.cameras import SimulatedCamera, amg8833_words, apparent

PERIOD = 31_250
SLOPE = 310 + np.add.outer(np.arange(24), 2 * np.arange(32.0))


def stream(count, bad_pixels=0):
    """Subpage k, which starts with number 1, sees the slope k kelvin warmer."""
    camera, control, numbers = SimulatedCamera(7, bad_pixels), control_word(32), (np.arange(count) + 1) % 2
    words = camera.words(SLOPE + np.arange(count)[:, None, None], numbers, control, 0)
    subpages = [Subpage(0, k * PERIOD, 0, Fault.NONE, numbers[k], control, words[k]) for k in range(count)]
    return Imager(Camera("mlx90640", camera.eeprom), 1.0), Subpages.stack(subpages)


def test_no_image_comes_before_both_subpages():
    imager, subpages = stream(2)
    assert imager.images(subpages[:1])[1].shape == (0, 24, 32)
    stamps, (image,) = imager.images(subpages[1:])
    assert stamps.tolist() == [PERIOD // 2]
    assert np.abs(image - SLOPE - 0.5).max() < 0.7


def test_a_subpage_is_never_joined_to_a_stale_one():
    imager, subpages = stream(12)
    subpages.flags[1] = Fault.TORN
    stamps, images = imager.images(subpages[[0, 1, 2, 3, 4, 7, 8, 10, 11]])
    np.testing.assert_allclose(stamps / PERIOD, [2.5, 7.5, 10.5])
    np.testing.assert_allclose((images - SLOPE).mean(axis=(1, 2)), [2.5, 7.5, 10.5], atol=0.05)


def test_bad_pixels_are_filled_from_their_neighbours():
    imager, subpages = stream(2, bad_pixels=4)
    assert np.isnan(imager.convert(subpages)[1]).all(axis=0).sum() == 4
    assert np.abs(imager.images(subpages)[1][0] - SLOPE - 0.5).max() < 0.7


def frames(words):
    return Subpages.stack([Subpage(0, 0, 0, Fault.NONE, 0, 0, row) for row in words])


def test_amg8833_words_have_their_signs():
    words = np.zeros((1, 65), np.uint16)
    words[0, [0, 1, 2, 3, 64]] = 0x064, 0xFFF, 0xF9C, 0x1F4, 0x800 | 160  # the thermistor at -10 degrees
    _, (image,) = Imager(Camera("amg8833"), 1.0).images(frames(words))
    np.testing.assert_allclose(image[0, :5] - 273.15, [25, -0.25, -25, 125, 0], atol=1e-4)
    _, (grey,) = Imager(Camera("amg8833"), 0.5).images(frames(words))
    assert apparent(float(grey[0, 0]), 0.5, 263.15) == pytest.approx(298.15, abs=1e-3)


def test_a_simulated_amg8833_scene_comes_back():
    words = amg8833_words(np.full((20, 8, 8), apparent(340.0, 0.9)), np.random.default_rng(0))
    assert Imager(Camera("amg8833"), 0.9).images(frames(words))[1].mean() == pytest.approx(340, abs=0.03)


@pytest.mark.parametrize("surface", [(0, None), (1.01, None), (np.nan, None), (0.9, 23), (0.9, np.nan)])
def test_an_impossible_surface_is_refused(surface):
    with pytest.raises(DataError, match=r"emissivity|reflected"):
        Imager(Camera("amg8833"), *surface)


def test_a_shiny_surface_should_be_painted():
    assert advice(0.3) == []
    assert "Paint" in advice(0.29)[0]


def test_temperatures_are_read_with_their_unit():
    assert [read_temperature(text) for text in ("23degC", "-5 °C", "296K", "296.5", 300)] == pytest.approx(
        [296.15, 268.15, 296, 296.5, 300]
    )
    with pytest.raises(DataError, match="23degC"):
        read_temperature("70F")


@pytest.mark.parametrize(
    ("stamps", "skew"),
    [([[0, 100], [7, 107], [3, 103]], 7), ([[1, 101], [99, 199]], 2), ([[5, 105], []], None), ([], None)],
)
def test_skew_is_the_shortest_span_with_every_camera(stamps, skew):
    blank = Subpage(0, 0, 0, Fault.NONE, 0, 0, None)
    subpages = [
        replace(blank, camera=camera, stamp=stamp) for camera, own in enumerate(stamps) for stamp in own
    ]
    assert CaptureSet(0, 0, 0, (), tuple(subpages)).skew == skew
