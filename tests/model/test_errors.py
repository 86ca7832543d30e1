import pytest

HEADER = "g : constant = 9.81 m/s**2;\nL : unknown distance > 0;\n"
SIGNATURE = "(t: time in [0, 10 s]) -> (phi: angle)"
EQUATION = "d(phi, t, 2) + g / L * sin(phi) ~ 0"


def test_a_message_has_place_cause_carets_and_remedy(written, refusal):
    assert refusal(written("d(phi, t, 2) + g * sin(phi) ~ 0", HEADER, SIGNATURE)) == (
        "m.nt:5:20: cannot add 1/s**2 and m/s**2\n"
        "    d(phi, t, 2) + g * sin(phi) ~ 0\n"
        "                   ^^^^^^^^^^^^ this term has an extra length; is a division by L missing?"
    )


@pytest.mark.parametrize(
    ("old", "new", "place", "words"),
    [
        ("s**2;", "s**2", "1:27", "a semicolon is missing"),
        ("> 0;", "> 0", "2:25", "a semicolon is missing"),
        ("s**2", "s^2", "1:24", "write ** for a power"),
        ("9.81", "9,81", "1:17", "write a decimal point"),
        ("constant", "constants", "1:5", "did you mean constant?"),
        ("unknown", "unkown", "2:5", "did you mean unknown?"),
        ("distance", "distanse", "2:13", "did you mean distance?"),
        ("~", "=", "5:37", "write ~"),
        (" ~ 0", "", "5:36", "two sides"),
        ("~ 0", "~ 0\n    sensor phi reads phi", "5:40", "a comma is missing"),
        ("~ 0", "~ 0\n    phi ~ 0", "5:40", "a comma is missing"),
        ("sin(phi)", "sin(phi", "5:35", "a closing bracket is missing"),
        ("\n}", "", "5:40", "a closing brace is missing"),
        ("d(phi, t, 2)", "phi''", "5:8", "write d(x, t)"),
        ("L * sin", "L sin", "5:26", "is a * or a comma missing"),
        ("sin(phi)", "sin(phy)", "5:32", "did you mean phi?"),
        ("sin(", "sine(", "5:28", "did you mean sin?"),
        ("sin(", "log(", "5:28", "write ln"),
        ("sin(phi)", "sin(phi, 2)", "5:28", "takes one argument"),
        ("sin(phi)", "phi(t)", "5:28", "a value, not a function"),
        ("sin(phi)", "phi_dot", "5:28", "write d(phi, t)"),
        ("g : constant = 9.81 m/s**2;", "", "5:20", "g is not defined"),
        ("+ g", "+ 2 g", "5:20", "is 2 * g meant?"),
        ("sin(phi)", "2 phi", "5:30", "put * between them"),
        ("sin(phi)", "sin(t)", "5:32", "must be a pure number, but this is in s"),
        ("sin(phi)", "L**phi", "5:28", "must be a pure number"),
        ("sin(phi)", "phi**L", "5:33", "an exponent must be a pure number"),
        ("sin(phi)", "max(L, phi)", "5:35", "cannot compare m and a pure number"),
        ("sin(phi)", "phi / 0", "5:20", "divides by zero"),
        ("sin(phi)", "phi * ln(-1)", "5:34", "no finite real value"),
        ("t, 2", "t", "5:17", "cannot add 1/s and 1/s**2"),
        ("t, 2", "L", "5:12", "L is not a variable"),
        ("t, 2", "t, 1.5", "5:15", "cannot have this order"),
        ("d(phi, t, 2)", "d(sign(phi), t, 2)", "5:5", "no derivative"),
        ("~ 0", "~ 3", "5:39", "as in 3 1/s**2"),
        ("~ 0", "< 0", "5:37", "only equations"),
        ("~ 0", "~ 0, phi ~ 1", "5:42", "2 equations for 1 field"),
        ("angle)", "angle, psi: angle)", "3:44", "1 equation for 2 fields"),
        ("~ 0", "~ 0, at t = 20 s: phi ~ 0", "5:49", "outside the domain"),
        ("~ 0", "~ 0, at t = 2: phi ~ 0", "5:49", "write 2 s"),
        ("~ 0", "~ 0, at t = 0: phi ~ 1 m", "5:58", "cannot equate"),
        ("~ 0", "~ 0, sensor y : V reads phi", "5:61", "is in V, but reads a pure number"),
        ("~ 0", "~ 0, sensor L reads phi", "5:49", "L is already defined"),
        ("~ 0", "~ 0, sensor y reads L", "5:57", "reads no field"),
        ("~ 0", "~ 0, sensor y reads phi, sensor y reads phi", "5:69", "two sensors"),
        ("> 0;", "> 0; b : unknown 1/s;", "2:27", "the unknown b is never used"),
        ("> 0;", "> 0; u : input V;", "2:27", "the input u is never used"),
        ("> 0;", "> 0; g : constant = 1;", "2:27", "already defined, at m.nt:1"),
        ("> 0;", "> 0; phi_dot : constant = 1;", "2:27", "the name of a derivative of phi"),
        ("> 0;", "> 0; w : constant = g / L;", "2:42", "cannot depend on an unknown"),
        ("> 0;", "> 0; w : unknown rad/s > 1 Hz;", "2:47", "2 pi"),
        ("> 0", "in [2 m, 1 m]", "2:22", "bounds of L are empty"),
        ("> 0", "in [1, 2]", "2:26", "write 1 m"),
        ("> 0", "in [1 m, 2 m], guess 30 cm", "2:43", "the guess 0.3 is outside"),
        ("> 0", "> 0, guess 0", "2:33", "outside the bounds"),
        ("> 0", "> 0, optional", "2:27", "no value to stay at"),
    ],
)
def test_mistakes(written, refusal, old, new, place, words):
    text = written(EQUATION, HEADER, SIGNATURE)
    assert old in text
    message = refusal(text.replace(old, new, 1))
    assert message.startswith(f"m.nt:{place}: ")
    assert words in message


def test_an_input_has_no_derivative(written, refusal):
    assert "its derivative is not known" in refusal(written("d(x - u, t) ~ 0", "u : input m;"))


def test_two_derivatives_cannot_share_a_name(written, refusal):
    text = written("d(u, x, 2) ~ d(u, xx)", signature="(x: 1, xx: 1) -> (u: 1)")
    assert "both be called u_xx" in refusal(text)


def doubling(count):
    return "let a0 = x, " + "".join(f"let a{i + 1} = a{i} * (a{i} + 1), " for i in range(count))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("x ~ 9**9**9", "a power above 100"),
        ("x ~ (x**50)**50", "a power above 100"),
        ("x ~ (x - x + 9)**(x - x + 1e9)", "a power above 100"),
        ("x ~ exp(exp(exp(9)))", "no finite real value"),
        ("x ~ 1e999", "too large"),
        ("x ~ 1 m**9**9**9", "cannot have this power"),
        ("x ~ " + "(" * 3000 + "1" + ")" * 3000, "more than 50 levels"),
        ("x ~ " + "-" * 3000 + "1", "more than 50 levels"),
        ("x ~ " + "sin(" * 7 + "x" + ")" * 7, "more than 6 deep"),
        ("let a0 = x, " + "".join(f"let a{i + 1} = 1 - a{i}, " for i in range(99)), "more than 50 levels"),
        (doubling(60), "more than 2,000 names"),
        (doubling(8) + "".join(f"let b{i} = a8, " for i in range(30)), "more than 20,000 names"),
        ("d(x, t, 7) ~ 0", "from 1 to 6"),
        ("d(d(x, t, 4), t, 3) ~ 0", "above order 6"),
        ("d(tanh(tanh(x)), t, 6) ~ 0", "the chain rule meets more than 200"),
        ("x ~ 0 #" + "." * 100_000, "at most 100,000 bytes"),
    ],
    ids=lambda value: value[:24],
)
def test_limits(written, refusal, body, words):
    message = refusal(written(body, signature="(t: 1) -> (x: 1)"))
    assert words in message
    assert len(message) < 500


def test_fields_and_unknowns_are_limited(written, refusal):
    fields = ", ".join(f"x{i}: 1" for i in range(101))
    assert "at most 100 fields" in refusal(written("x0 ~ 0", signature=f"(t: 1) -> ({fields})"))
    unknowns = "".join(f"a{i}: unknown 1;\n" for i in range(201))
    assert "m.nt:201:1: a model has at most 200 unknowns" in refusal(written("x ~ 0", unknowns))
