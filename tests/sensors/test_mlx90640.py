import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgepinn.errors import DataError
from edgepinn.sensors.eeprom import restore
from edgepinn.sensors.mlx90640 import CP, GAIN, PTAT, VBE, VDD, Mlx90640, control_word, subpage_rate
from edgepinn.sensors.samples import Fault, Subpage, Subpages
from edgepinn.sim.cameras import SimulatedCamera, apparent, synthetic_eeprom

ROWS, COLUMNS = np.mgrid[:24, :32]
CHESS, INTERLEAVED = control_word(32), control_word(64, chess=False)


def batch(words, numbers, control, flags=Fault.NONE):
    return Subpages.stack(
        [Subpage(0, 0, 0, flags, n, control, w) for n, w in zip(numbers, words, strict=True)]
    )


def whole(sensor, words, control, *surface):
    """Subpages 0 and 1 as one image, by both ways of converting, which must agree."""
    halves = sensor.convert(batch(words, [0, 1], control), *surface)
    singly = [sensor.convert_one(words[number], number, control, *surface) for number in (0, 1)]
    np.testing.assert_allclose(singly, halves, rtol=1e-6)
    return np.fmax(*halves)


def view(camera, kelvin, control, noise=0):
    return camera.words(np.broadcast_to(kelvin, (2, 24, 32)), [0, 1], control, noise)


@pytest.fixture
def melexis(shared_data):
    folder = shared_data / "mlx90640-melexis"
    names = ("eeprom", "subpage0", "subpage1")
    return folder, *(
        np.loadtxt(folder / f"{n}.csv", np.uint16, delimiter=",", skiprows=1, usecols=2) for n in names
    )


def test_melexis_example_gives_its_temperatures(melexis):
    folder, eeprom, first, second = melexis
    sensor = Mlx90640(eeprom)
    half, both = (np.loadtxt(folder / f"expected_after_subpage{n}.csv", delimiter=",") for n in (0, 1))
    image = whole(sensor, [first[:832], second[:832]], 0x1901, 1.0)
    assert np.abs(image - 273.15 - both).max() < 1e-3
    assert (np.isnan(sensor.convert_one(first[:832], 0, 0x1901, 1.0)) == (half == 0)).all()


def test_melexis_example_gives_its_parameters(melexis):
    folder, eeprom, *_ = melexis
    with (folder / "expected_parameters.csv").open() as file:
        table = [(row["name"].split("[")[0], float(row["value"])) for row in csv.DictReader(file)]
    ours = {name.replace("_", ""): value for name, value in vars(restore(eeprom)).items()}
    ours |= {"vptat25": ours["ptat25"], "gainee": ours["gain"], "resolutionee": ours["resolution"]}
    ours |= {"ct": ours["corners"], "ilchessc": ours["ilchess"], "calibrationmodeee": 128 * ours["chess"]}
    for name in {name for name, _ in table} - {"brokenPixels", "outlierPixels"}:
        expected = [value for key, value in table if key == name]
        tolerance = 1e-15 if "lpha" in name else 1e-6
        np.testing.assert_allclose(np.ravel(ours[name.lower()]), expected, 0, tolerance, err_msg=name)


def test_a_second_real_camera_at_16_bits_sees_a_room(shared_data):
    folder = shared_data / "mlx90640-signaloid"
    eeprom, frames = (
        np.loadtxt(folder / name, np.uint16, delimiter=",")
        for name in ("EEPROM-calibration-data.csv", "raw-frame-data.csv")
    )
    image = whole(Mlx90640(eeprom), frames[::-1, :832], 0x1181, 0.95)
    assert 285 < np.median(image) < 310


def datasheet_camera():
    """The worked example of section 11.2, whose words are given for the pixel in row 12 and column 16."""
    eeprom = np.zeros(832, np.uint16)
    eeprom[0x40:] = 0x08A0
    eeprom[[0x10, 0x11, 0x14, 0x1B, 0x20, 0x21]] = 0x4210, 0xFFBB, 0xF2F2, 0xE0EF, 0x79A6, 0x2F44
    eeprom[[0x24, 0x2B]] = 0x3333
    eeprom[0x30:0x38] = 0x18EF, 0x2FF1, 0x5952, 0x9D68, 0x5454, 0x0994, 0x6956, 0x5354
    eeprom[0x38:0x40] = 0x2363, 0xE446, 0xFBB5, 0x044B, 0xF020, 0x9797, 0x9797, 0x2889
    words = np.full(832, 0x0261, np.uint16)
    words[[VBE, *CP, GAIN, PTAT, VDD]] = 0x4BF2, 0xFFCA, 0xFFC8, 0x1881, 0x06AF, 0xCCC5
    return eeprom, words


def by_the_datasheet(row, column, count, chess, emissivity, reflected):
    """One pixel, step by step, from the numbers that the datasheet's example prints."""
    c, number = restore(datasheet_camera()[0]), 32 * row + column + 1
    il = row % 2
    subpage = il ^ column % 2 if chess else il
    dt, dv, gain = 14.18440152, 0.018623737, 1.01753546947234
    pixel = count * gain - c.offset[number - 1] * (1 + c.kta[number - 1] * dt) * (1 + c.kv[number - 1] * dv)
    if not chess:
        pattern = ((number - 3) // 4 - (number - 2) // 4 + number // 4 - (number - 1) // 4) * (1 - 2 * il)
        pixel += 0.125 * (2 * il - 1) - 3 * pattern
    cp_offset = (-75, -77 + 1.25 * (not chess))[subpage]
    pixel -= (-54, -56)[subpage] * gain - cp_offset * (1 + 0.00457763671875 * dt) * (1 + 0.5 * dv)
    pixel /= emissivity
    alpha = (c.alpha[number - 1] - (4.07453626394272e-9, 3.85171006200835e-9)[subpage]) * (
        1 - 0.001953125 * dt
    )
    ks_to, background = -0.00080108642578125, reflected**4 - (reflected**4 - (298.15 + dt) ** 4) / emissivity
    sx = ks_to * (alpha**3 * pixel + alpha**4 * background) ** 0.25
    first = (pixel / (alpha * (1 - ks_to * 273.15) + sx) + background) ** 0.25 - 273.15
    ranges = [(-40, 1.033104231), (0, 1), (160, 0.871826172), (320, 0.871826172**2)]
    corner, correction = ranges[sum(first >= corner for corner in (0, 160, 320))]
    return (pixel / (alpha * correction * (1 + ks_to * (first - corner))) + background) ** 0.25


@pytest.mark.parametrize("control", [0x1901, 0x0901])
@pytest.mark.parametrize("count", [-700, -0x0135, 609, 4000, 14000])
@pytest.mark.parametrize("surface", [(1.0, 304.15), (0.8, 280.0)])
def test_every_range_and_pattern_follows_the_datasheet(control, count, surface):
    eeprom, words = datasheet_camera()
    words[:768] = count % 2**16
    image = whole(Mlx90640(eeprom), [words, words], control, *surface)
    for row, column in [(10, 12), (10, 13), (10, 14), (10, 15), (11, 12), (11, 13), (11, 14), (11, 15)]:
        assert image[row, column] == pytest.approx(
            by_the_datasheet(row, column, count, control == 0x1901, *surface), abs=1e-3
        )


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.integers(-128, 127), st.integers(0, 15), st.floats(250, 500), st.floats(0.05, 1), st.floats(250, 400)
)
@pytest.mark.filterwarnings("error")
def test_a_pixel_does_not_depend_on_the_range_of_the_others(slope, scale, kelvin, emissivity, reflected):
    eeprom, words = datasheet_camera()
    eeprom[0x3D], eeprom[0x3F] = slope % 256 << 8 | 0x97, 0x2880 | scale
    words[:768] = round(1.24e-7 * emissivity * (kelvin**4 - 312.0**4) - 130) % 2**16
    sensor, with_a_cold_one = Mlx90640(eeprom), words.copy()
    with_a_cold_one[2] = 0x8000
    alone, beside = (
        sensor.convert_one(w, 0, 0x1901, emissivity, reflected) for w in (words, with_a_cold_one)
    )
    np.testing.assert_allclose(alone[1:], beside[1:], rtol=1e-4)


def test_a_sensitivity_that_is_flat_leaves_the_fourth_root():
    eeprom, words = datasheet_camera()
    eeprom[0x3D] = 0
    sensor, powers = Mlx90640(eeprom), []
    for count in (0, 500, 1000):
        words[:768] = count
        powers.append(float(sensor.convert_one(words, 0, 0x1901, 1.0)[11, 15]) ** 4)
    per_count = 1.01753546947234 / ((1.26223312690854e-7 - 4.07453626394272e-9) * (1 - 14.18440152 / 512))
    assert np.diff(powers) == pytest.approx(500 * per_count, rel=1e-5)


def test_the_datasheets_pixel_has_its_printed_calibration():
    calibration, pixel = restore(datasheet_camera()[0]), 11 * 32 + 15
    assert (calibration.offset[pixel], calibration.kta[pixel], calibration.kv[pixel]) == (
        -75,
        0.005126953125,
        0.5,
    )
    assert calibration.alpha[pixel] == pytest.approx(1.26223312690854e-7, rel=1e-12)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(0, 2**32), st.booleans(), st.sampled_from([1, 2]), st.floats(275, 340), st.floats(3.1, 3.5)
)
def test_a_simulated_scene_comes_back(seed, chess, resolution, die, supply):
    camera = SimulatedCamera(seed)
    camera.ambient, camera.supply = die, supply
    control = control_word(8, chess) & ~0x0C00 | resolution << 10
    scene = np.random.default_rng(seed).uniform(260, 570, (24, 32))
    image = whole(Mlx90640(camera.eeprom), view(camera, scene, control), control, 1.0)
    assert np.abs(image - scene).max() < 0.8 / resolution  # half a count of a cold corner pixel
    assert abs(np.mean(image - scene)) < 0.05


def test_emissivity_and_reflection_are_undone():
    camera = SimulatedCamera(1)
    sensor = Mlx90640(camera.eeprom)
    for reflected, given_as in [(296.15, None), (330.0, 330.0)]:
        words = view(camera, apparent(350.0, 0.6, reflected), CHESS)
        assert whole(sensor, words, CHESS, 0.6, given_as).mean() == pytest.approx(350, abs=0.2)


@pytest.mark.parametrize(("rate", "kelvin"), [(1, 0.14), (16, 0.5), (64, 1.05)])
def test_simulated_noise_is_the_datasheets(rate, kelvin):
    camera = SimulatedCamera(2)
    image = whole(
        Mlx90640(camera.eeprom), view(camera, 300.0, control_word(rate), 1), control_word(rate), 1.0
    )
    assert image.std() == pytest.approx(kelvin, rel=0.1)


@pytest.mark.parametrize(("control", "pattern"), [(CHESS, (ROWS ^ COLUMNS) & 1), (INTERLEAVED, ROWS & 1)])
def test_a_subpage_gives_its_own_good_pixels(control, pattern):
    camera = SimulatedCamera(3, bad_pixels=4)
    sensor = Mlx90640(camera.eeprom)
    assert sensor.bad.sum() == 4
    for number, half in enumerate(sensor.convert(batch(view(camera, 310.0, control), [0, 1], control), 1.0)):
        assert (np.isfinite(half) == (pattern == number) & ~sensor.bad).all()


@pytest.mark.parametrize(
    ("place", "word"),
    [
        *((place, 0x7FFF) for place in (VBE, GAIN, PTAT, VDD, CP[1], 32, 23 * 32)),
        *((place, 0) for place in (VBE, GAIN, PTAT, VDD)),
        (slice(None), 0),
        (slice(700, None), 0xFFFF),
    ],
)
@pytest.mark.filterwarnings("error")
def test_invalid_data_gives_no_temperature(place, word):
    camera = SimulatedCamera(4)
    sensor, words = Mlx90640(camera.eeprom), view(camera, 310.0, CHESS)
    words[1, place] = word
    assert np.isfinite(whole(sensor, words, CHESS, 1.0)).tolist() == ((ROWS ^ COLUMNS) & 1 == 0).tolist()


def test_only_flags_that_spoil_the_words_drop_a_subpage():
    camera = SimulatedCamera(5)
    sensor, words = Mlx90640(camera.eeprom), view(camera, 310.0, CHESS)
    assert np.isnan(sensor.convert(batch(words, [0, 1], CHESS, Fault.TORN), 1.0)).all()
    assert np.isfinite(sensor.convert(batch(words, [0, 1], CHESS, Fault.LOOSE_STAMP), 1.0)).sum() == 768


@pytest.mark.parametrize(
    "damage",
    [
        lambda words: words[:800],
        np.zeros_like,
        lambda words: np.full_like(words, 0xFFFF),
        lambda words: words.byteswap(),
        lambda words: np.roll(words, 1),
        lambda words: np.where(np.arange(832) < 820, words, 0xFFFF),
        lambda words: np.where(np.arange(832) == 0x30, 0, words),
        lambda words: np.where(np.arange(832) == 0x21, 0, words),
    ],
)
def test_a_damaged_eeprom_is_refused(damage):
    with pytest.raises(DataError, match="EEPROM is damaged or was misread"):
        Mlx90640(damage(synthetic_eeprom(np.random.default_rng(0))))


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.dictionaries(st.integers(0, 0x44), st.integers(0, 0xFFFF), max_size=5), st.integers(0, 0xFFFF))
@pytest.mark.filterwarnings("error")
def test_any_words_are_refused_or_converted_quietly(changes, control):
    camera = SimulatedCamera(6)
    eeprom, words = camera.eeprom.copy(), view(camera, 310.0, CHESS)
    eeprom[list(changes)] = list(changes.values())
    words[1, :768] = np.random.default_rng(control).integers(0, 2**16, 768)
    try:
        sensor = Mlx90640(eeprom)
    except DataError:
        return
    assert not np.isinf(sensor.convert(batch(words, [0, 1], control), 0.5)).any()


def test_control_words_are_the_datasheets():
    assert [control_word(rate) for rate in (2, 32, 64)] == [0x1901, 0x1B01, 0x1B81]
    assert (control_word(2, chess=False), subpage_rate(0x1181)) == (0x0901, 4)
    with pytest.raises(DataError, match="no rate of 30"):
        control_word(30)
