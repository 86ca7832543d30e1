"""The whole way from the simulated board's recording to a fit, against the rig's truth."""

from dataclasses import replace

import netCDF4
import numpy as np
import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import edgepinn
from benchmarks import rigs
from edgepinn.report.fusion import render_fusion
from edgepinn.sim.block import EDGE_LOSS
from edgepinn.sim.rig import example_rig, random_rig
from edgepinn.thermal.calibration import Calibration, bias
from edgepinn.thermal.clocks import Clock
from edgepinn.thermal.geometry import SQUARE, Block, View
from edgepinn.thermal.imaging import Camera
from tests.browser import browser as browser


def test_views_align_and_both_faulty_cameras_are_named(experiment):
    calibration, rig = experiment.calibration, experiment.rig
    assert rigs.alignment(calibration, rig)[0] < 0.25
    assert rigs.faults_are_named(experiment.fused, rig)
    found = np.array([bias(camera) for camera in calibration.cameras.values()])
    true = np.array([rig.cameras[number].offsets.mean() for number in calibration.cameras])
    assert np.ptp(found - true) < 0.3


def test_the_fused_field_beats_each_camera_and_knows_its_error(experiment, tmp_path):
    calibration, rig = experiment.calibration, experiment.rig
    _, origin = rigs.alignment(calibration, rig)
    field = rigs.Field(experiment.fused.path, rig, origin)
    singles = [
        rigs.Field(rigs.fuse_alone(experiment.recording, calibration, number, tmp_path), rig, origin)
        for number in calibration.cameras
    ]
    assert field.error < 0.75 * min(single.error for single in singles)
    assert rigs.differences(singles, field)[0] < 0.3
    assert field.coverage > 0.9
    assert 0.7 < experiment.fused.uncertainty / field.error < 1.5


def test_a_small_hot_spot_in_one_slanted_camera_is_no_move(tmp_path):
    rig, times = random_rig(3004), np.linspace(0, 300, 100)
    optics, video = rig.cameras[4].optics, tmp_path / "video.npz"
    np.savez(video, t=times, T=np.random.default_rng(0).normal(rig.readings(4, times), 0.1), unit="K")
    view = View(np.array([32, 24]), optics.project(SQUARE * rig.size), np.full(2, 0.09))
    camera = Camera(view, optics.position * (1, 1, -1), thickness=rig.thickness)
    Calibration(Block(*rig.size, rig.thickness), {0: camera}, {}, None, (), True).save(tmp_path / "one.json")
    assert edgepinn.fuse(video, calibration=tmp_path / "one.json", out=tmp_path / "one.nc").left_out == {}


def test_the_file_has_units_and_says_what_it_is(experiment):
    with netCDF4.Dataset(experiment.fused.path) as file:
        units = {name: variable.units for name, variable in file.variables.items()}
        assert units == {"t": "s", "y": "m", "x": "m", "T": "K", "uncertainty": "K"}
        assert (file.simulated, file.cameras) == ("true", "0 1 3 4")
        assert file.temperature_scale.startswith("relative")
        assert file["x"][0] + file["x"][-1] == pytest.approx(0.08)


def test_fit_takes_the_field_with_no_flags(experiment):
    run = edgepinn.fit("heat-plate", experiment.fused.path)
    assert run.parameters["alpha"].value == pytest.approx(experiment.rig.block.alpha, rel=0.02)
    low, high = np.divide(run.parameters["alpha"].ci95, experiment.rig.block.alpha)
    assert low < 1 < high
    assert 0.01 < high - low < 0.05  # Noise alone gives 0.003; the rest is the alignment's error.
    assert run.parameters["edge_loss"].value == pytest.approx(EDGE_LOSS, rel=0.5)
    assert run.report["simulated"]


def test_the_report_draws_views_histograms_and_skew(experiment, browser, tmp_path):
    fused = replace(experiment.fused, warnings=("<b id=markup>a.mcap</b>",))
    (tmp_path / "page.html").write_text(render_fusion(fused), encoding="utf-8")
    browser.get((tmp_path / "page.html").as_uri())
    WebDriverWait(browser, 30).until(
        lambda page: len(page.find_elements(By.CSS_SELECTOR, "[data-ready]")) == 4
    )
    painted = """return [...document.querySelectorAll(arguments[0])].map((canvas) =>
        canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean))"""
    WebDriverWait(browser, 30).until(lambda page: all(page.execute_script(painted, "canvas")))
    counts = [
        len(browser.execute_script(painted, f"#{name} canvas")) for name in ("views", "differences", "skew")
    ]
    assert counts == [12, 6, 3]
    assert browser.find_elements(By.ID, "markup") == []
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
    assert abs(fused.comparison.before[3].mean()) > 50
    assert abs(fused.comparison.after[3].mean()) < 0.3


@pytest.mark.parametrize(("heating", "events"), [((20.0, 70.0), 2), ((40.0, 500.0), 1), ((-30.0, 500.0), 0)])
def test_clocks_of_separate_boards(heating, events, tmp_path):
    rig = example_rig(100)
    rig = replace(rig, heating=heating, block=replace(rig.block, power=4 * rig.block.power))
    clocks, random = {0: Clock(), 1: Clock(5.5, 4e-3)}, np.random.default_rng(0)
    files = [tmp_path / f"{number}.npz" for number in clocks]
    for file, (number, clock) in zip(files, clocks.items(), strict=True):
        times = np.arange(random.random(), 100, 0.25)
        np.savez(file, t=clock.own(times), T=random.normal(rig.readings(number, times), 0.4), unit="K")
    edgepinn.calibrate(*files, block="80x60x3mm", out=tmp_path / "boards.json")
    fused = edgepinn.fuse(*files, calibration=tmp_path / "boards.json", out=tmp_path / "boards.nc")
    found, checked = fused.clocks[1], np.array([0.0, 100.0] if events == 2 else heating[:events])
    assert len(found.events) == events
    assert found.own(checked) == pytest.approx(clocks[1].own(checked), abs=0.1)
    assert (found.error is None) == (events == 0)
    assert any("undetermined" in warning for warning in fused.warnings) == (events < 2)
