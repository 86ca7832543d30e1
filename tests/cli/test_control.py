"""`edgepinn control` on fitted runs, whose predictors are stored so that nothing is trained."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas
import pytest
from scipy.integrate import solve_ivp
from selenium.webdriver.support.ui import WebDriverWait
from typer.testing import CliRunner

import edgepinn
from edgepinn.cli.main import app
from edgepinn.controlling.goal_file import GOAL_FILE
from edgepinn.errors import ControlError, EdgepinnError
from edgepinn.runtime import load_deployment
from edgepinn.runtime.build import save_build
from edgepinn.sim.plants import FieldPlant, OdePlant, altered
from examples import simulated_motor, simulated_rod
from tests.browser import browser  # noqa: F401
from tests.compilation.networks import built

STORED = Path(__file__).parents[1] / "controlling" / "stored"
BRIEF = {"seconds": 0.5, "rollouts": 64}


def fitted(folders, model, example):
    example.save(log := folders.mktemp(model) / "log.csv")
    run = edgepinn.fit(model, log, out=log.with_name("run"))
    shutil.copytree(STORED / model, run.path, ignore=shutil.ignore_patterns(GOAL_FILE), dirs_exist_ok=True)
    return run


@pytest.fixture(scope="module")
def motor(tmp_path_factory):
    return fitted(tmp_path_factory, "pendulum-motor", simulated_motor)


@pytest.fixture(scope="module")
def rod(tmp_path_factory):
    return fitted(tmp_path_factory, "heat-rod-driven", simulated_rod)


def test_the_simulated_pendulum_obeys_its_equation_and_has_the_logs_sensor(motor):
    values = {"L": "50cm", "m": "100g", "viscous": 0.3, "gain": 2}
    plant = OdePlant(altered(motor.solution, values, 0.05, 0), {"phi": "90deg", "phi_dot": 1}, 0)
    plant.write({"torque": 0.1})
    plant.advance(1.0)
    exact = solve_ivp(
        lambda t, x: (x[1], 2 * 0.1 / (0.1 * 0.25) - 0.3 * x[1] - 9.81 / 0.5 * np.sin(x[0])),
        (0, 1),
        (np.pi / 2, 1),
        rtol=1e-10,
        atol=1e-10,
    ).y[:, -1]
    assert plant.truth(motor.model.goal.watched) == pytest.approx(exact, abs=1e-4)
    errors = np.array([plant.read()[1]["phi"] for _ in range(500)]) - exact[0]
    assert (errors.mean(), errors.std()) == pytest.approx(
        (simulated_motor.ZERO, simulated_motor.NOISE), rel=0.1
    )


def test_a_mismatch_spares_sensors_and_temperatures(motor, rod):
    for run, shares in ((motor, [0.05, 0.05, 0.05, 0]), (rod, [0.05, 0.05, 0, 0.05])):
        assert abs(altered(run.solution, {}, 0.05, 1).unknowns / run.solution.unknowns - 1) == pytest.approx(
            shares
        )


def test_the_simulated_rod_matches_the_exact_series(rod):
    goal, powers = rod.model.goal, np.repeat([5.0, 0.0, 2.0], 10)
    plant, found = FieldPlant(rod.solution, goal, 5.0, {"T": simulated_rod.AIR}, 0), []
    for power in powers:
        plant.write({"power": power})
        plant.advance(5.0)
        found.append(plant.truth(goal.probes))
    assert np.array(found) == pytest.approx(
        simulated_rod.temperatures(powers, 5.0, np.array([0.01, 0.1]))[1:], abs=0.02
    )


def test_a_new_goal_needs_no_refit_and_stays_with_the_run(rod, tmp_path):
    run = shutil.copytree(rod.path, tmp_path / "run")
    (goal := tmp_path / "goal.nt").write_text(
        "mild : control = { target T(5 cm) = 35 degC within 0.5 K, command power in [0.5 W, 3 W] safe 1 W }"
    )
    outcome = edgepinn.control(run, goal=goal, seconds=400, rollouts=256, mismatch=0.05)
    assert outcome.reached
    assert outcome.truths[-1, 0] == pytest.approx(308.15, abs=0.5)
    assert 0.5 <= outcome.commands.min() < 2.9 < outcome.commands.max() <= 3
    again = edgepinn.control(run, seconds=5, targets={"T": "30degC"}).goal
    assert again == replace(outcome.goal, targets=(replace(outcome.goal.targets[0], value=303.15),))


def test_the_board_gives_the_commands_of_the_integer_reference(motor):
    save_build(built(load_deployment(motor.path)), motor.path)
    on_board = edgepinn.control(motor, backend="board", board="sim", **BRIEF).commands
    assert on_board.any()
    assert np.array_equal(on_board, edgepinn.control(motor, **BRIEF).commands)


def test_the_command_logs_a_missed_goal_and_fails(motor, tmp_path):
    line = [
        "control",
        str(motor.path),
        "--seconds=0.5",
        "--initial=phi=30deg",
        f"--out={tmp_path / 'log.csv'}",
    ]
    done = CliRunner().invoke(app, line)
    assert isinstance(done.exception, ControlError)
    assert "the goal was not reached" in str(done.exception)
    assert "on a simulated plant" in done.stdout
    log = pandas.read_csv(tmp_path / "log.csv", comment="#")
    assert (len(log), log["true phi (rad)"][0]) == (10, pytest.approx(np.pi / 6))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"backend": "board"}, "go together"),
        ({"backend": "onnx"}, "no back end"),
        ({"seconds": -1}, "a positive number"),
        ({"rollouts": 10**9}, "number of rollouts"),
        ({"mismatch": 5}, "such as 0.05"),
        ({"targets": {"theta": 1}}, "name one of phi, phi_dot"),
        ({"targets": {"phi": "1m"}}, "cannot convert"),
        ({"targets": {"phi": "nan"}}, "a target is finite"),
        ({"targets": {"phi_dot": 99}}, "outside the predictor's range"),
        ({"initial": {"phy": 1}}, "did you mean phi"),
        ({"plant": object()}, "needs both"),
        ({"plant": "absent.py"}, "nothing was commanded"),
        ({"plant": object(), "mismatch": 0.1}, "describe a simulated plant"),
    ],
)
def test_a_wrong_request_is_refused(motor, options, words):
    with pytest.raises(EdgepinnError, match=words):
        edgepinn.control(motor, **options)


@pytest.mark.parametrize("option", ["out", "report"])
def test_no_file_of_anothers_is_overwritten(motor, option):
    with pytest.raises(EdgepinnError, match="exists"):
        edgepinn.control(motor, **{option: motor.path / "report.html"})


def test_the_report_replays_the_run(motor, browser, tmp_path):  # noqa: F811
    edgepinn.control(motor, report=(page := tmp_path / "control.html"), **BRIEF)
    browser.get(page.as_uri())
    text = browser.find_element("tag name", "main").text
    assert "Simulated plant" in text
    assert "The goal was not reached" in text
    picture = "return document.querySelector('.gauge').toDataURL()"
    browser.find_element("tag name", "input").send_keys("\ue011")  # Home
    first = browser.execute_script(picture)
    browser.find_element("tag name", "button").click()
    WebDriverWait(browser, 30, 0.1).until(lambda _: browser.execute_script(picture) != first)
    assert not browser.get_log("browser")
