"""Runs to render, and a real browser to open them in."""

from dataclasses import asdict, replace

import numpy as np
import pytest

from edgepinn.data.measurements import ColumnReading, Measurements, Record, Series
from edgepinn.fitting.engine import FitOptions, fit_model
from edgepinn.model import load_model
from edgepinn.quantization.result import Agreement, OutputError, QuantizeResult, Rollout
from edgepinn.report.page import render_report
from edgepinn.run.fitted import run_of
from edgepinn.runtime import InputPort
from tests.browser import browser as browser


@pytest.fixture(scope="session")
def fitted():
    def fit(model, measurements, method="pinn"):
        options = FitOptions(method)
        return run_of(model, measurements, options, fit_model(model, measurements, options))

    return fit


@pytest.fixture(scope="session")
def measurements():
    times = np.linspace(0, 10, 401)
    values = 0.4 + 0.1 * np.exp(-0.05 * times) * np.cos(3 * times)
    values += np.random.default_rng(0).normal(0, 1e-3, len(times))
    values[150] += 0.5
    columns = (
        ColumnReading("t", "swing.csv", "time", "s", "assumed"),
        ColumnReading("x", "swing.csv", "height", "cm", "header"),
    )
    return Measurements((Record("swing.csv", {"x": Series(times, values)}, {}),), columns)


@pytest.fixture(scope="session")
def run(fitted, measurements):
    return fitted(load_model("spring"), measurements)


@pytest.fixture(scope="session")
def altered(run):
    """The run, with other traces or other entries in its report."""

    def alter(traces=run.traces, **entries):
        return replace(run, report=run.report | entries, make_plots=lambda: (tuple(traces), ()))

    return alter


@pytest.fixture(scope="session")
def quantization():
    return asdict(
        QuantizeResult(
            tolerance=2e-3,
            shape=(3, 32, 2),
            weight_bits=8,
            activation_bits=12,
            phase_bits=11,
            accumulator_bits=(21, 23),
            exact_in_float32=True,
            multiplications=160,
            fastest_period=2.1,
            inputs=(InputPort("x", "m", -0.12, 0.12), InputPort("dt", "s", 0.0, 0.21)),
            outputs=(OutputError("x_next", "m", 0.12, 2e-4, 1.3e-3, 6e-3),),
            rollouts=(Rollout((0.1, 0.0), 0.05, 420, 4e-4, 0.012),),
            period_error=4e-4,
            amplitude_error=0.012,
            path_error=None,
            agreement=Agreement(4096, 0, 0, 0),
            warnings=("the amplitude drifts",),
        )
    )


@pytest.fixture
def show(browser, tmp_path):
    """Opens a run's page from a file. The test fails if anything reaches the console."""

    def open_page(run, width=1200, scheme="light"):
        path = tmp_path / "report.html"
        path.write_text(render_report(run), encoding="utf-8")
        browser.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride",
            {"width": width, "height": 2000, "deviceScaleFactor": 1, "mobile": False},
        )
        browser.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )
        browser.get("about:blank")
        browser.get_log("performance")
        browser.get(path.as_uri())
        return browser

    yield open_page
    assert browser.get_log("browser") == []
