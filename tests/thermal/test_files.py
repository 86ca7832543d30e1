"""The calibration's file, what the commands refuse, and what they print."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

import edgepinn
from edgepinn import CalibrationError, EdgepinnError
from edgepinn.cli.thermal import app
from edgepinn.thermal.calibration import bias, load_calibration

STORED = Path(__file__).parent / "stored" / "calibration-1.json"


def test_the_stored_calibration_reads_and_is_written_back_the_same(tmp_path):
    calibration = load_calibration(STORED)
    assert list(calibration.cameras) == [0, 1, 3, 4]
    assert bias(calibration.cameras[3]) == pytest.approx(-71.9, abs=0.1)
    calibration.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == STORED.read_text()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: content.update(version=2), "Update edgepinn"),
        (lambda content: content.pop("block"), "no 'block'"),
        (lambda content: content["block"].update(thickness="3mm"), "3mm"),
        (lambda content: content["block"].update(width=80), "its width in m"),
        (lambda content: content.update(left_out=dict.fromkeys("01234", "dirty")), "all its cameras"),
        (lambda content: content.update(cameras=[1]), "cannot read it"),
        (lambda content: content["cameras"]["0"].update(gain=float("nan")), "its gain"),
        (lambda content: content["cameras"]["0"].update(corners=[[1, 1]] * 4), "not those of a view"),
    ],
)
def test_a_damaged_or_later_calibration_is_refused(change, cause, tmp_path):
    change(content := json.loads(STORED.read_text()))
    (tmp_path / "changed.json").write_text(json.dumps(content))
    with pytest.raises(CalibrationError, match=cause):
        load_calibration(tmp_path / "changed.json")


@pytest.mark.parametrize("name", ["field.nc", "field.html"])
def test_foreign_files_are_not_replaced(name, videos, tmp_path):
    mine = "Notes on the edgepinn calibration, the edgepinn fused field and the edgepinn fusion report"
    (tmp_path / name).write_text(mine)
    with pytest.raises(EdgepinnError, match="exists"):
        edgepinn.fuse(*videos.paths, calibration=videos.calibration, out=tmp_path / "field.nc")
    with pytest.raises(EdgepinnError, match="exists"):
        edgepinn.calibrate(*videos.paths, block="80x60mm", out=tmp_path / name)
    assert (tmp_path / name).read_text() == mine


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"block": "80x60"}, "as in 80x60mm"),
        ({"corners": {0: "1,2:3,4"}}, "four corners"),
        ({"corners": {0: "5,5:25,20:25,5:5,20"}}, "going round"),
        ({"corners": {7: "5,5:25,5:25,20:5,20"}}, "numbered 0 to 4"),
        ({"probe": "probe.csv"}, "where the probe is"),
    ],
)
def test_bad_options(options, cause, videos, tmp_path):
    with pytest.raises(CalibrationError, match=cause):
        edgepinn.calibrate(*videos.paths, out=tmp_path / "new.json", **{"block": "80x60mm"} | options)


def test_other_cameras_than_the_calibrated_ones_are_refused(videos, tmp_path):
    with pytest.raises(CalibrationError, match="of 5 cameras, and there are 4"):
        edgepinn.fuse(*videos.paths[:4], calibration=videos.calibration, out=tmp_path / "field.nc")


def test_a_place_that_cannot_be_written_is_refused_before_reading(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(EdgepinnError, match="cannot write it"):
        edgepinn.calibrate("absent.mcap", block="80x60mm", out=tmp_path / "file" / "new" / "rig.json")


def test_a_question_about_the_probe_names_its_own_flag(videos, tmp_path):
    (log := tmp_path / "probe.csv").write_text("a,tip (K)\n0,300\n1,301\n2,302\n")
    with pytest.raises(EdgepinnError, match="--probe-column t="):
        edgepinn.calibrate(
            *videos.paths,
            block="80x60mm",
            out=tmp_path / "new.json",
            probe=log,
            probe_columns=["T@9mm,9mm=tip"],
        )


def test_the_emissivity_of_the_calibration_holds_for_the_field(videos, tmp_path):
    known, field = tmp_path / "new.json", tmp_path / "field.nc"
    calibration = edgepinn.calibrate(videos.paths[2], block="80x60mm", out=known, emissivity=0.8)
    assert load_calibration(known).emissivity == 0.8
    fused = edgepinn.fuse(videos.paths[2], calibration=known, out=field)
    assert any("--emissivity does not change it" in warning for warning in fused.warnings)
    replace(calibration, scale_error=0.1).save(known)
    with pytest.raises(CalibrationError, match="the probe set the scale"):
        edgepinn.fuse(videos.paths[2], calibration=known, out=field, emissivity=0.9)


def test_the_commands(videos, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout

    three, known = videos.paths[1:4], tmp_path / "new.json"
    printed = run("calibrate", *three, "--block", "80x60mm", "--out", known)
    assert "Camera 2 reads" in printed
    assert "scale is relative" in printed
    printed = run("fuse", *three, "--calibration", known, "--out", tmp_path / "field.nc", "--step", 20)
    assert "Fused simulated cameras 0, 1, 2 into 11 pictures" in printed
    assert "Simulated data" in (tmp_path / "field.html").read_text(encoding="utf-8")
    assert "100%" in run("plan", "--block", "80x60mm", "--angle", 49)
