"""Geometry, the imaging model, resampling and the planner, each against an independent answer."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import edgepinn
from edgepinn.sim.rig_optics import Optics
from edgepinn.thermal.footage import Part
from edgepinn.thermal.geometry import SQUARE, Block, View, lattice
from edgepinn.thermal.imaging import Camera, Grid, Response
from edgepinn.thermal.options import read_block, read_corners

SIZE, BLOCK = np.array([32.0, 24.0]), Block(0.08, 0.06)
seeded = settings(max_examples=25, derandomize=True, deadline=None)


def optics(angle, distance, steps):
    sight = np.array([np.cos(np.radians(angle)), 0, -np.sin(np.radians(angle))])
    middle = np.r_[BLOCK.size / 2, 0]
    return Optics(middle + distance * sight, middle, 0.0, False, steps, 0.0, (16, 12), 0.5, 0.0, 1.0)


@seeded
@given(st.integers(0, 2**32 - 1))
def test_a_view_and_its_inverse_undo_each_other(seed):
    random = np.random.default_rng(seed)
    view = View(
        SIZE, (6, 5) + SQUARE * (20, 14) + random.uniform(-3, 3, (4, 2)), random.uniform(-0.1, 0.4, 2)
    )
    assert_allclose(view.to_picture(SQUARE), view.corners)
    assert_allclose(view.to_face(view.to_picture(lattice(5, 4))), lattice(5, 4))


@pytest.mark.parametrize("axis", [(0, 0), (1.5, -1)])
def test_a_view_follows_a_fisheye_and_finds_where_it_stands(axis):
    lens = replace(optics(49, 0.08, (0.06, 0.06)), centre=SIZE / 2 + axis)
    view = View(
        SIZE, lens.project(SQUARE * BLOCK.size), np.full(2, (16 * 0.06) ** 2 / 3), np.divide(axis, 16)
    )
    assert_allclose(view.to_picture(lattice(6, 6)), lens.project(lattice(6, 6) * BLOCK.size), atol=0.05)
    assert_allclose(view.viewpoint(BLOCK).position, lens.position * (1, 1, -1), atol=3e-3)


def test_a_pixel_takes_a_gaussian_patch_of_the_face():
    view, grid = View(SIZE, (6.3, 4.6) + SQUARE * (20, 15), np.zeros(2)), Grid(BLOCK, 14, 11)
    pixels, fine = lattice(32, 24) * SIZE, lattice(160, 120)

    def field(shares):
        return 20 + 10 * np.cos(3 * shares[:, 0]) * (1 + shares[:, 1] ** 2)

    pixels = pixels[view.outside(pixels) < 2][::3]
    squares = np.square(pixels[:, None] - view.to_picture(fine)).sum(axis=2)
    expected = np.exp(-squares / (2 * 0.6**2)) @ field(fine) / (2 * np.pi * 0.6**2 * 8**2)
    response = Response(Camera(view, np.array([0.04, 0.03, 0.1]), blur=0.6), grid, pixels)
    assert_allclose(response.matrix() @ field(lattice(14, 11)), expected, atol=0.03)


@pytest.mark.parametrize("halo", [0, 0.05])
def test_a_patch_is_round_in_the_picture_however_steep_the_perspective(halo):
    view = View(SIZE, np.array([[9.0, 6.0], [23.0, 5.0], [28.0, 19.0], [4.0, 17.0]]), np.full(2, 0.25))
    pixels, fine = lattice(32, 24) * SIZE, lattice(32 * 12, 24 * 12) * SIZE
    pixels, fine = pixels[view.outside(pixels) < 4][::3], fine[view.outside(fine) < 0]

    def field(shares):
        return 20 + 10 * np.cos(3 * shares[:, 0]) * (1 + shares[:, 1] ** 2)

    squares = cdist(pixels, fine, "sqeuclidean")
    core, wide = (np.exp(-squares / (2 * width**2)) / (2 * np.pi * width**2 * 12**2) for width in (0.6, 2))
    expected = ((1 - halo) * core + halo * wide) @ field(view.to_face(fine))
    camera = Camera(view, np.array([0.04, 0.03, 0.1]), blur=0.6, halo=halo, halo_width=2)
    response = Response(camera, Grid(BLOCK, 14, 11), pixels)
    assert_allclose(response.matrix() @ field(lattice(14, 11)), expected, atol=0.25)


def resampled(times, values, ticks):
    with closing(Part(np.arange(values.shape[1]))) as part:
        for some in np.array_split(np.arange(len(times)), 3):
            part.add(times[some], values[some])
        part.flush()
        return part.resample(ticks)


@seeded
@given(st.integers(0, 2**32 - 1), st.floats(0.05, 3))
def test_each_reading_counts_at_its_own_time(seed, step):
    times = np.cumsum(np.random.default_rng(seed).uniform(0.2, 0.3, 200))
    ticks = np.arange(1, 35, step)
    values, variances = resampled(times, 300 + np.outer(times, [1.0, -2.0]), ticks)
    assert variances.all()
    assert_allclose(values, 300 + np.outer(ticks, [1.0, -2.0]), atol=2e-3)


def test_resampled_noise_is_independent_and_spikes_and_gaps_stay_out():
    times = np.delete(np.arange(2000) * 0.251, slice(1000, 1100))
    readings = np.random.default_rng(0).normal(300, 1, (len(times), 20))
    readings[500, 3] = 900
    ticks = np.arange(1, 500, 0.25)
    values, variances = resampled(times, readings, ticks)
    assert not variances[(ticks > 251.1) & (ticks < 275.8)].any()
    noise = values[variances > 0] - 300
    assert np.abs(noise).max() < 6
    assert noise.var() == pytest.approx(variances[variances > 0].mean(), rel=0.03)
    assert abs(np.mean(noise[1:] * noise[:-1])) < 0.03


@pytest.mark.parametrize("text", ["80x60mm", "8cm x 60 mm", "0.08x0.06", "80mmx6cmx3mm", (0.08, 0.06)])
def test_ways_to_write_a_block(text):
    assert read_block(text).size == pytest.approx([0.08, 0.06])


def test_a_bare_thickness_shares_the_unit():
    assert read_block("80mm x 60mm x 3").thickness == pytest.approx(0.003)


@pytest.mark.parametrize(
    "text", ["3.5,4:28,4:27,20:4,20", "3.5, 4; 28, 4; 27, 20; 4, 20", "(3.5,4) (28,4) (27,20) (4,20)"]
)
def test_ways_to_write_corners(text):
    assert read_corners({"1": text})[1].tolist() == [[3.5, 4], [28, 4], [27, 20], [4, 20]]


@pytest.mark.parametrize("lens", ["Wide", "110 \N{MULTIPLICATION SIGN} 75"])
def test_ways_to_write_a_lens(lens):
    assert edgepinn.plan("80x60mm", lens) == edgepinn.plan("80x60mm", "110x75")


@seeded
@given(st.text("0123456789.x-e mc+*", max_size=12))
def test_any_text_is_a_block_or_a_clear_error(text):
    try:
        size = read_block(text).size
    except edgepinn.EdgepinnError as error:
        assert "--block" in str(error)  # noqa: PT017
    else:
        assert ((size >= 1e-4) & (size <= 5)).all()


def test_the_plan_of_a_camera_straight_above():
    (seen,) = edgepinn.plan("80x60mm", "64x48", "1m").placements
    assert seen.finest == pytest.approx(np.radians(2), rel=0.01)
    assert seen.pixels == pytest.approx(0.08 * 0.06 / np.radians(2) ** 2, rel=0.01)
    assert seen.closest == pytest.approx(0.03 / np.tan(np.radians(20)), rel=0.01)


def test_the_plan_of_a_slanted_camera_agrees_with_the_ray_tracer():
    plan = edgepinn.plan("80x60mm", "narrow", "70mm", [49])
    pixels = optics(49, 0.07, np.radians([55 / 32, 35 / 24])).project(lattice(200, 200) * BLOCK.size)
    coverage = ((pixels > 0) & (pixels < SIZE)).all(axis=1).mean()
    assert plan.placements[0].coverage == pytest.approx(coverage, abs=0.02)
    assert coverage < 0.8
    assert "too close" in list(plan.lines())[-1]
