import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgepinn import EdgepinnError
from edgepinn.sweeping.grid import Fitting, Quantizing, Setting, settings_of


def test_the_defaults_are_one_fit():
    assert settings_of(["m"], {}) == [Setting(Fitting("m", "pinn", None, None, 0.0, 0))]


@pytest.mark.parametrize("seeds", ["3..5", "3, 4,5", ["3", "4..5"], range(3, 6), [3, 4, 4, 5]])
def test_an_axis_is_text_or_values(seeds):
    assert [setting.fitting.seed for setting in settings_of(["m"], {"seed": seeds})] == [3, 4, 5]


def test_all_points_have_no_spacing():
    found = settings_of(["m"], {"points": "5,all", "spacing": "even,random"})
    assert [(s.fitting.points, s.fitting.spacing) for s in found] == [
        (5, "even"),
        (5, "random"),
        (None, None),
    ]


def test_only_an_equation_is_quantized():
    found = settings_of(["m"], {"method": "gp,network", "width": "4,auto", "weight_bits": 8})
    assert [s.quantizing for s in found] == [
        Quantizing(4, 0, 8, None, None),
        Quantizing(None, 0, 8, None, None),
        None,
    ]


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ({"seed": "0..999999999999"}, "limit is 10,000"),
        ({"seed": itertools.count()}, "limit is 10,000"),
        ({"seed": "0..100", "points": "1..100"}, "10,100 combinations"),
        ({"seed": "5..1"}, "--seed 5..1"),
        ({"seed": ["1,2", "3,x"]}, "--seed x: list"),
        ({"method": []}, "no method ''"),
        ({"seed": -1}, "from 0 up"),
        ({"seed": []}, "list its values"),
        ({"points": "0"}, "as in 10,100,all"),
        ({"points": 2.5}, "--points 2.5"),
        ({"noise": "-1"}, "--noise"),
        ({"noise": "nan"}, "--noise"),
        ({"spacing": "odd"}, "even,random,first"),
        ({"method": "magic"}, "no method 'magic'"),
        ({"weight_bits": 99}, "from 2 to 18"),
        ({"method": "network", "width": 4}, "add pinn"),
    ],
)
def test_bad_axes_are_refused(axes, message):
    with pytest.raises(EdgepinnError, match=message):
        settings_of(["m"], axes)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sampled_from(["points", "noise", "seed", "width", "prune"]), st.text("012.,-e%al ²", max_size=5))
def test_any_text_gives_distinct_settings_or_our_error(axis, text):
    try:
        found = settings_of(["m"], {axis: text})
    except EdgepinnError:
        return
    assert len(set(found)) == len(found) > 0
