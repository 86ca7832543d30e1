"""The page of a model with several variables."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from edgepinn.model import load_model, parse_model
from edgepinn.model.definition import Bounded
from edgepinn.report.formulas import formulas_of
from edgepinn.report.notation import MINUS
from edgepinn.report.page import render_report
from edgepinn.run.frames import Frames

TIME, X, Y = Bounded("t", "s", 0, 40), Bounded("x", "m", 0, 0.08), Bounded("y", "m", 0, 0.06)
IDLE = {"unit": "K", "share": 0.0, "peak": 0.0, "at": {}, "onset": None}
HEATER = {"unit": "K/s", "share": 0.031, "peak": 2.5, "at": {"t": 30, "x": 0.02, "y": 0.04}, "onset": 12.0}
COLOUR_AT = """
const [canvas, x, y] = arguments, copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
copy.drawImage(canvas, 0, 0);
return [...copy.getImageData(canvas.width / 2 + x, canvas.height / 2 + y, 1, 1).data];
"""


@pytest.fixture(scope="module")
def video():
    """Three rows of four pixels, which warm by 10 K a picture. The last row is masked."""
    fitted = 300 + 10 * np.arange(5.0)[:, None, None] + np.arange(12).reshape(3, 4) / 4
    measured = fitted + np.where(np.arange(4) < 2, -0.5, 0.25)
    fitted[:, 2] = measured[:, 2] = np.nan
    return Frames("T", "K", X, Y, TIME, np.linspace(0, 40, 5), fitted, measured)


@pytest.fixture(scope="module")
def field_run(run):
    def make(frames, model="heat-plate", **entries):
        report = run.report | {
            "model": model,
            "sensors": {"T": run.report["sensors"]["x"]},
            "initial_states": [],
            "unexplained": [],
            "error_estimate": None,
            "domain": {v.name: [v.lower, v.upper] for v in (TIME, X, Y)},
            "sources": {"heater": HEATER, "unevenness": IDLE},
        }
        return SimpleNamespace(model=load_model(model), report=report | entries, traces=(), frames=frames)

    return make


@pytest.fixture
def opened(show):
    def open_page(run, **options):
        page = show(run, **options)
        WebDriverWait(page, 30, 0.05).until(lambda _: not every(page, "figure.pictures:not([data-ready])"))
        return page

    return open_page


def every(page, selector):
    return page.find_elements(By.CSS_SELECTOR, selector)


def text(page, selector):
    return " ".join(every(page, selector)[0].text.split())


def reading(page, panel, x, y):
    canvas = every(page, f"[data-panel={panel}]")[0]
    ActionChains(page, duration=0).move_to_element_with_offset(canvas, x, y).perform()
    return text(page, ".pictures .readout")


def plain(line):
    return re.sub("<[^>]*>", "", "".join(line))


def test_the_slider_moves_the_pictures_and_the_read_out(opened, field_run, video):
    page = opened(field_run((video,)))
    canvases, [slider] = every(page, ".pictures canvas"), every(page, "input")
    assert [canvas.get_attribute("data-panel") for canvas in canvases] == ["measured", "fitted", "residual"]
    assert len({canvas.location["y"] for canvas in canvases}) == 1

    slider.send_keys(Keys.HOME)
    cold = page.execute_script(COLOUR_AT, canvases[1], -100, -100)
    assert text(page, "output") == "t = 0 s"
    assert reading(page, "fitted", -100, -100) == (
        f"x = 0.010 m y = 0.010 m measured 299.50 K fitted 300.00 K residual {MINUS}0.50 K"
    )
    slider.send_keys(Keys.END, Keys.LEFT)
    assert text(page, "output") == "t = 30.00 s"
    assert reading(page, "residual", 120, -35).endswith("measured 332.00 K fitted 331.75 K residual 0.25 K")
    assert sum(page.execute_script(COLOUR_AT, canvases[1], -100, -100)) > sum(cold) + 200
    red, _, blue, _ = page.execute_script(COLOUR_AT, canvases[2], -100, -100)
    assert blue > red + 80
    assert reading(page, "measured", 0, 35).endswith("measured none fitted none residual none")
    assert reading(page, "measured", 0, 120) == ""


def test_play_runs_to_the_end(opened, field_run, video):
    page = opened(field_run((video,)))
    every(page, "input")[0].send_keys(Keys.END, Keys.LEFT, Keys.LEFT)
    every(page, ".player button")[0].click()
    WebDriverWait(page, 30, 0.05).until(lambda _: text(page, "output") == "t = 40.00 s")
    assert text(page, ".player button") == "Play"


def test_a_solution_is_one_picture_with_row_0_at_the_bottom(opened, field_run):
    frames = Frames("u", "m/s", TIME, X, None, np.zeros(1), np.array([[[-1.0], [1.0]]]))
    entries = {"sensors": {}, "sources": {}, "parameters": {}, "error_estimate": 3.2e-5}
    page = opened(field_run((frames,), "burgers", **entries))
    assert len(every(page, "canvas")) == 1
    assert every(page, "input, output, #plots") == []
    assert reading(page, "fitted", 0, 60) == f"t = 20 s x = 0.020 m fitted {MINUS}1.000 m/s"
    assert "Estimated error 3.2\N{MULTIPLICATION SIGN}10⁻⁵, relative L2" in text(page, "#quality")


@pytest.mark.parametrize("value", [0.0, 300.0, np.nan])
def test_flat_and_empty_pictures_on_a_phone(opened, field_run, video, value):
    flat = np.full_like(video.fitted, value)
    page = opened(field_run((replace(video, fitted=flat, measured=flat),)), width=360, scheme="dark")
    assert page.execute_script("return document.documentElement.scrollWidth") <= 360


def test_a_spike_neither_flattens_the_colours_nor_costs_digits(opened, field_run, video):
    fitted = np.broadcast_to(np.linspace(300, 310, 64), (5, 48, 64))
    measured = fitted + 0.125
    measured[0, 0, 0] = 2500
    page = opened(field_run((replace(video, fitted=fitted, measured=measured),)))
    left, right = (page.execute_script(COLOUR_AT, every(page, "canvas")[0], x, -35) for x in (-100, 140))
    assert sum(right) > sum(left) + 400
    assert float(reading(page, "fitted", 0, -35).split()[-2]) == pytest.approx(0.125, abs=0.011)


def test_the_largest_video_stays_small(field_run, video):
    t, y, x = np.ogrid[0:1:120j, -1:1:128j, -1:1:128j]
    fitted = 300 + 60 * t * np.exp(-4 * (x**2 + y**2))
    measured = fitted + np.random.default_rng(0).normal(0, 2, fitted.shape)
    frames = replace(video, positions=t.ravel(), fitted=fitted, measured=measured)
    assert len(render_report(field_run((frames,)))) < 4e6


def test_sources_domain_and_quantization(opened, field_run, video, quantization):
    tanh = quantization | {"activation": "tanh", "rollouts": [], "fastest_period": None}
    page = opened(field_run((video,), quantization=tanh))
    assert "heater 3.1% 2.50 K/s t = 30 s" in text(page, "#sources")
    assert "y = 0.04 m 12 s unevenness not needed" in text(page, "#sources")
    assert "from 0 to 0.08 m" in text(page, "#equations")
    assert "of its largest term, RMS on fresh points" in text(page, "#quality")
    assert "network gives the field" in text(page, "#quantization")
    assert "11-bit arguments to its tanh table" in text(page, "#quantization")


def test_boundaries_and_regions_are_typeset():
    model = parse_model("""k : constant = 2 m;
    m : dynamics(x: distance, y: distance, z: distance) -> (u: dimensionless) = {
        region = polygon((0, 0), (2 m, 0), (0, 2 m)), hole bore = disc((0.5 m, 0.5 m), 1 cm),
        d(u, x, 2) + d(u, y, 2) ~ u / k**2,
        on bore: k * normal(u) ~ 1 - u, on boundary: u ~ normal(y), at z = end(z): u ~ 0
    }""")
    formulas = formulas_of(model, ())
    assert plain(formulas.equations[0]) == "∂2u∂x2+∂2u∂y2=uk2"
    assert [(plain(line), place) for line, place in formulas.boundaries] == [
        (f"k∂u∂n=1{MINUS}u", "the outline of bore"),
        ("u=ny", "the rest of the boundary"),
    ]
    assert plain(formulas.conditions[0][1]) == "z=zend"
    assert [" ".join(outline.split()) for _, outline in formulas.regions] == [
        "a polygon through (0, 0), (2, 0), (0, 2) m",
        "a disc of radius 0.01 m at (0.5, 0.5) m",
    ]
