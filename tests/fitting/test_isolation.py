import math

import pytest

import edgepinn
from edgepinn.fitting.ode import Ode
from edgepinn.model import parse_model


def model(equations, fields=("x",)):
    named = ", ".join(f"{name}: 1" for name in fields)
    return parse_model(f"c: constant = 1; m: dynamics(t: 1 in [0, 1]) -> ({named}) = {{ {equations} }}")


@pytest.mark.parametrize(
    ("side", "rate"),
    [
        ("2 * exp(3 * d(x, t) + 1)", (math.log(0.25) - 1) / 3),
        ("ln(d(x, t))", math.exp(0.5)),
        ("tanh(sqrt(d(x, t)))", math.atanh(0.5) ** 2),
        ("1 / (1 + arctan(d(x, t)))", math.tan(1)),
        ("2**d(x, t)", -1),
        ("sinh(d(x, t) * x)", 2 * math.asinh(0.5)),
    ],
)
def test_a_rate_inside_functions_is_found(side, rate):
    ode = Ode(model(f"{side} ~ x"))
    assert ode.rates([0.5], [], [0.0, 0.0]) == pytest.approx([rate])


@pytest.mark.parametrize("side", ["sign(d(x, t))", "max(d(x, t), 1)", "d(x, t)**99", "tanh(sin(d(x, t)))"])
def test_a_rate_with_no_single_value_is_refused(side):
    with pytest.raises(edgepinn.ModelError, match="no single solution"):
        Ode(model(f"{side} ~ x"))


def test_an_elimination_that_would_not_end_is_refused():
    chain = [f"d(x{i + 1}, t) ~ sin(d(x{i}, t)) + x{i} * d(x{i}, t)" for i in range(40)]
    with pytest.raises(edgepinn.ModelError, match="more than 2,000,000 names"):
        Ode(model(", ".join(["d(x0, t) ~ x0", *chain]), [f"x{i}" for i in range(41)]))


@pytest.mark.parametrize("rate", ["x / (c - x * c / x)", "(-c)**x"])
def test_a_constant_with_no_real_value_fails_the_fit(rate):
    with pytest.raises(edgepinn.EdgepinnError):
        edgepinn.fit(model(f"d(x, t) ~ {rate}, at t = 0: x ~ 0.5"))
