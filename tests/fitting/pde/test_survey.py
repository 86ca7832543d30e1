"""The windows that a video is given before any fit."""

import numpy as np
import pytest

import edgepinn
from edgepinn.data.measurements import Image, Stack
from edgepinn.fitting.devices import device_named
from edgepinn.fitting.drive import Drive
from edgepinn.fitting.pde.geometry import Domain
from edgepinn.fitting.pde.survey import first_axes
from edgepinn.fitting.pde.system import Pde
from edgepinn.fitting.pde.task import FieldTask

TIMES, CENTRES = np.linspace(0, 1, 200), (np.arange(24) + 0.5) / 24
ROWS, COLUMNS = np.indices((24, 24)).reshape(2, -1)
PLATE = """k: unknown diffusivity > 0;
    m: dynamics(t: time, x: distance, y: distance) -> (T: temperature) = {
    d(T, t) ~ k * (d(T, x, 2) + d(T, y, 2)) }"""


def windows_in_space(added):
    """Of a smooth field under unit noise."""
    model, places = edgepinn.parse_model(PLATE), np.c_[CENTRES[COLUMNS], CENTRES[ROWS]]
    values = np.random.default_rng(0).normal(np.outer(10 * TIMES, places.sum(axis=1)) + added)
    ones, image = np.ones(len(places)), Image(CENTRES, CENTRES, np.arange(len(places)))
    stack = Stack("T", TIMES, np.ones(len(TIMES)), values, places, ones, 0 * ones, (0, 1), image)
    domain = Domain(model, np.array([[0.0, 1.0]] * 3))
    task = FieldTask(Pde(model), domain, Drive(0.0), (stack,), (), 1e-4, device_named(None))
    return [len(axis) for axis in first_axes(task)[1:]]


@pytest.mark.parametrize("subpage", [(ROWS + COLUMNS) % 2, ROWS % 2], ids=["chessboard", "stripes"])
def test_subpages_that_flicker_apart_are_no_detail(subpage):
    flicker = np.random.default_rng(1).normal(0, 0.5, (len(TIMES), 2))
    assert max(windows_in_space(flicker[:, subpage])) <= 2


def test_one_hot_pixel_is_detail():
    assert min(windows_in_space(np.outer(20 * TIMES, (ROWS == 9) & (COLUMNS == 14)))) >= 4
