import math
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgepinn.controlling.goal import Command, Goal, Limit, Probe, Target
from edgepinn.errors import ModelError
from edgepinn.model import check_file, configure, load_model, parse_model
from edgepinn.model.loading import load_goal

CART = """far : constant = 2 m;
step : constant = 3 kg;
push : input N;
cart : dynamics(t: time) -> (x: distance) = { step * d(x, t, 2) ~ push }
"""
BLOCK = """park : control = {
    target x = far / 4 within 5 mm weight 2,
    limit d(x, t) in [-25 cm/s, 2 m/s],
    command push in [-1 kN, 2 kN] safe 0 weight 0.5,
    step 20 ms, horizon 1 s
}
"""
ROD = load_model("heat-rod-driven").source


def test_a_goal_is_in_si():
    assert parse_model(CART + BLOCK).goal == Goal(
        (Target(Probe("x", "m", ()), 0.5, 0.005, 2.0),),
        (Command("push", "N", -1000.0, 2000.0, 0.0, 0.5),),
        (Limit(Probe("x_dot", "m/s", ()), -0.25, 2.0),),
        step=0.02,
        horizon=1.0,
    )


def test_the_bundled_goals():
    upright, still = load_model("pendulum-motor").goal.targets
    assert (upright.value, upright.tolerance) == pytest.approx((math.pi, math.radians(5)))
    assert still.quantity == Probe("phi_dot", "rad/s", ())
    (warm,) = load_model("heat-rod-driven").goal.targets
    assert (warm.quantity.label, warm.value, warm.tolerance) == ("T(0.1)", 313.15, 0.5)
    assert "T(0.1) to 313.15 K, within 0.5 K" in "\n".join(check_file("heat-rod-driven").lines())


def test_a_goal_follows_the_constants():
    assert configure(parse_model(CART + BLOCK), {"far": "8 m"}).goal.targets[0].value == 2.0


@pytest.mark.parametrize(
    ("text", "old", "new", "words"),
    [
        (CART + BLOCK, *case)
        for case in [
            ("far / 4", "3 s", "x is in m, but this is in"),
            ("5 mm", "5", "write 5 m"),
            ("5 mm", "0", "tolerance above zero"),
            ("5 mm", "1e-300 m", "tolerance above zero"),
            ("weight 2", "weight 2 m", "a weight is in 1"),
            ("weight 2", "weight -2", "not negative"),
            ("weight 2", "weight 0", "a target with a weight"),
            ("target x", "target push", "not part of the state"),
            ("limit d(x, t)", "limit d(x, t, 2)", "not part of the state"),
            ("2 m/s]", "inf]", "two finite ends"),
            ("2 kN", "2 kJ", "push is in"),
            ("2 kN", "inf", "limits are finite"),
            ("safe 0", "safe 3 kN", "lies within them"),
            (" safe 0 weight 0.5", "", "safe"),
            ("command push", "command pusk", "did you mean push?"),
            ("command push in [-1 kN, 2 kN] safe 0 weight 0.5,", "", "push has no limits"),
            ("20 ms", "20 mm", "step is in s"),
            ("20 ms", "0", "above zero"),
            ("horizon", "step", "stated twice"),
            ("horizon 1 s", "probe x", "a place in a field"),
            ("1 s\n}", "1 s\n}\nagain : control = {}", "one control block"),
        ]
    ]
    + [
        (ROD, "within 0.5 K", "within 0.5 degC", "write it in K"),
        (ROD, "target T(rod_length)", "target T", "write T(X)"),
        (ROD, "probe T(1 cm)", "probe T(11 cm)", "outside the domain"),
        (ROD, "probe T(1 cm)", "probe T(1 s)", "x is in m"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_goal_is_refused(refusal, text, old, new, words):
    assert old in text
    assert words in refusal(text.replace(old, new))


@pytest.mark.parametrize("whole", [False, True])
def test_a_file_holds_a_block_or_a_whole_model(tmp_path, whole):
    file = tmp_path / "goal.nt"
    file.write_text(CART * whole + "near : constant = 1 cm;\n" + BLOCK.replace("far / 4", "far + near"))
    assert load_goal(parse_model(CART + BLOCK), file).targets[0].value == 2.01
    file.write_text(CART * whole)
    with pytest.raises(ModelError, match="there is no control block"):
        load_goal(parse_model(CART + BLOCK), file)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.integers(0, len(BLOCK.split()) - 1),
    st.sampled_from([*BLOCK.split(), "", "1e999", "-inf", "t", "x(1)"]),
)
def test_any_slip_gives_a_sound_goal_or_a_message(place, word):
    words = BLOCK.split()
    words[place] = word
    with suppress(ModelError):
        (command,) = parse_model(CART + " ".join(words)).goal.commands
        assert -math.inf < command.lower <= command.safe <= command.upper < math.inf
