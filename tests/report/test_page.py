import html
import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from edgepinn.data.measurements import Measurements
from edgepinn.model import load_model, parse_model
from edgepinn.report import notation
from edgepinn.report.digits import interval_texts
from edgepinn.report.page import render_report


def text_of(run):
    body = re.sub(r"<(script|style|pre)\b.*?</\1>", "", render_report(run), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_the_page_tells_what_was_fitted_to_what(run):
    text = text_of(run)
    omega = run.parameters["omega"]
    assert "Fitted to 401 samples of x from swing.csv" in text
    assert "omega {} rad/s {} to {}".format(*interval_texts(omega.value, omega.ci95)) in text
    assert "t swing.csv time s assumed x swing.csv height cm from the header" in text
    assert "1 of the 401 samples of x were left out as spikes." in text
    assert "No warnings" in text
    for absent in ("imulated", "quantization", "The plots hold"):
        assert absent not in text


def test_a_stored_report_gives_the_same_page(altered, quantization):
    run = altered(quantization=quantization)
    assert render_report(replace(run, report=json.loads(json.dumps(run.report)))) == render_report(run)


def test_simulated_data_and_warnings_come_first(altered):
    text = text_of(altered(simulated=True, warnings=["it is aliased"], equation_fits=False))
    assert text.index("Simulated data") < text.index("1 warning it is aliased") < text.index("Equation")
    assert "The equation does not fit the data" in text
    assert "No warnings" not in text


def test_parameters_that_are_no_measurements_are_marked(altered):
    vague = {"value": 2.0, "unit": "kg", "ci95": None, "identifiable": False, "held": False}
    text = text_of(
        altered(
            parameters={"m": vague, "drift": vague | {"value": 0.0, "unit": "m/s**2", "held": True}},
            combinations=[{"expression": "k / m", "value": 9.00423, "ci95": [8.9971, 9.0113]}],
            correlations={"a": {"a": 1.0, "b": -0.974}, "b": {"a": -0.974, "b": 1.0}},
        )
    )
    assert "m 2.000 kg not determined drift 0 m/s² not needed" in text
    assert "k / m 9.004 8.997 to 9.011" in text
    assert f"Correlations a b {notation.MINUS}0.97" in text


@pytest.mark.parametrize(("weight", "words"), [(1e9, "Strict."), (0.1, "0.10 , chosen from the data")])
def test_the_physics_weight(altered, weight, words):
    assert f"Physics weight {words}" in text_of(altered(physics_weight=weight))


def test_thinning_is_owned_up_to(run, altered):
    sensors = {"x": run.report["sensors"]["x"] | {"samples": 10_000_000}}
    assert "The plots hold 401 of the 10,000,000 samples" in text_of(altered(sensors=sensors))


def test_what_quantization_cost(altered, quantization):
    text = text_of(altered(quantization=quantization))
    assert "A 3-32-2 network" in text
    assert "x_next 0.120 m 0.020% 0.13% 0.20% 0.60%" in text
    assert "period within 0.040% amplitude within 1.2% the worst" in text
    assert "1 warning the amplitude drifts" in text


def test_a_plain_network_claims_no_physics(fitted, measurements):
    text = text_of(fitted(load_model("spring"), measurements, "network"))
    assert "A plain network, with no physics" in text
    for absent in ("Equation", "Parameters", "Free run", "No warnings"):
        assert absent not in text


def test_a_solution_with_no_data(fitted):
    source = """
    tau : constant = 2 s;
    decay : dynamics(t: time in [0, 5 s]) -> (x: distance) = { d(x, t) ~ -x / tau, at t = 0: x ~ 1 m }
    """
    text = text_of(fitted(parse_model(source, "decay"), Measurements(())))
    assert "with no data" in text
    assert "x = 1 at t = 0" in text
    assert "τ = 2 s" in text


def test_a_file_name_that_is_not_unicode_can_be_saved(run, altered):
    records = [run.report["records"][0] | {"label": "caf\udce9.csv"}]
    assert b"caf?.csv" in render_report(altered(records=records)).encode()


@pytest.mark.parametrize(
    ("value", "interval", "texts"),
    [
        (0.457299, (0.45681, 0.45779), ("0.45730", "0.45681", "0.45779")),
        (0.011529, (0.00993, 0.01312), ("0.0115", "0.0099", "0.0131")),
        (2323.75, (1294.2, 4172.8), ("2300", "1300", "4200")),
        (1e-9, (-0.0123, 0.0123), ("1.0e-09", "-0.012", "0.012")),
        (0.0, (0.0, 0.0123), ("0", "0", "0.012")),
        (3.4123e-5, (3.39e-5, 3.43e-5), ("3.412e-05", "3.390e-05", "3.430e-05")),
        (2.0, (2.0, 2.0), ("2.00000",) * 3),
    ],
)
def test_digits_follow_the_interval(value, interval, texts):
    assert interval_texts(value, interval) == texts


def test_units_and_stretches():
    assert [notation.unit(u) for u in ("1", "kg*m/s**2", "V**0.5/s")] == ["", "kg·m/s²", "V^0.5/s"]
    assert notation.stretch(1_700_000_040.25, 1_700_000_051.5) == "1700000040.25 to 1700000051.5"


def test_the_digits_load_nothing_heavy():
    check = "import sys, edgepinn.report.digits; assert not {'numpy', 'sympy', 'jinja2'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize("path", ["/home/ada/lab/swing.csv", r"C:\Users\ada\swing.csv", "ada/swing.csv/"])
def test_the_page_names_files_but_not_their_folders(run, altered, path):
    changed = altered(
        records=[run.report["records"][0] | {"label": f"{path}, part 2"}],
        columns=[column | {"source": path} for column in run.report["columns"]],
        notes=[f"{path}: speeds are in m/s."],
        warnings=[f"{path}, part 2 is short"],
    )
    assert not re.search(r"\bada[/\\]", render_report(changed))
    assert re.search("from swing.csv/?, part 2 .* swing.csv/?: speeds are in m/s.", text_of(changed))
