import pytest

from edgepinn.errors import ModelError
from edgepinn.model import check_file, load_model, parse_model
from edgepinn.model.laws import Call
from edgepinn.model.neural import all_learned

HEADER = "drag : learned(v: speed) -> acceleration, odd;\n"
EQUATION = "d(x, t, 2) + drag(d(x, t)) ~ 0"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("drag(d(x, t))", "drag(x)", "drag takes v in m/s, but this is m"),
        ("drag(d(x, t))", "drag(x, x)", "drag takes 1 argument, not 2"),
        ("drag(d(x, t))", "drag", "write drag(v)"),
        ("drag(d(x, t))", "darg(d(x, t))", "did you mean drag?"),
        ("drag(d(x, t))", "drag(1 m/s)", "declare an unknown"),
        (" + drag(d(x, t))", "", "the law drag is never used"),
        ("acceleration", "force", "cannot add"),
        (", odd", " > 0, odd", "both odd and positive"),
        (", odd", " > 1 m/s**2", "no bound but > 0"),
        ("v: speed", "v: speed > 0", "the data sets the range"),
        ("v: speed", "v: speed, v: mass", "two arguments called v"),
        ("v: speed", ", ".join(f"v{i}: speed" for i in range(13)), "more than 12 arguments"),
        ("drag :", "sin :", "a function of the language"),
        ("drag :", "x :", "x is already defined"),
    ],
)
def test_mistakes(written, refusal, old, new, words):
    assert words in refusal(written(EQUATION, HEADER).replace(old, new))


def test_the_chain_rule_goes_through_a_law(written):
    header = "gamma : learned(u: distance, t: time) -> diffusivity;\n"
    body = "d(u, t) ~ d(gamma(u, 2.5 s) * d(u, x), x)"
    model = parse_model(written(body, header, "(t: time, x: distance) -> (u: distance)"))
    assert {(call.law, call.orders) for call in model.equations[0].atoms(Call)} == {
        ("gamma", (0, 0)),
        ("gamma", (1, 0)),
    }


def test_check_lists_the_laws():
    assert "friction [rad/s**2] of rate [rad/s], odd" in "\n".join(check_file("pendulum-learned").lines())


@pytest.mark.parametrize(
    ("name", "read", "arguments"),
    [
        ("pendulum", ["phi", "phi_dot"], {"f_phi": ["phi", "phi_dot"]}),
        ("cooling", ["T"], {"f_T": ["T"]}),
        ("cascaded-tanks", ["y"], {"f_y": ["y", "y_dot", "u"]}),
    ],
)
def test_a_models_neural_ode_keeps_only_the_size_of_its_state(name, read, arguments):
    model = all_learned(load_model(name), read)
    assert {law.name: [argument.name for argument in law.arguments] for law in model.laws} == arguments
    assert not model.unknowns
    assert {sensor.name for sensor in model.sensors} >= set(read)


def test_a_field_has_no_neural_ode():
    with pytest.raises(ModelError, match="declare the term that is in doubt"):
        all_learned(load_model("heat-rod"), ["T"])
