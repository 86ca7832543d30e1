"""`edgepinn overlay`, without Vivado and with a fake one."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import edgepinn
from edgepinn import folder, sources
from edgepinn.compilation import tools
from edgepinn.errors import CompileError, RunError, ToolError
from edgepinn.runtime import load_deployment, save_deployment
from edgepinn.runtime.build import load_build, save_build
from edgepinn.vivado.standin.recorder import record
from tests.compilation.networks import built, exported, random_deployment

BUILD = ["-mode", "batch", "-source", "build.tcl"]
STORED_RUN = Path(__file__).parents[1] / "cli/stored/cooling-1"


@pytest.fixture(autouse=True)
def _no_vivado(program, monkeypatch):
    program("tclsh")
    places = [place for place in os.get_exec_path() if not shutil.which("vivado", path=place)]
    monkeypatch.setenv("PATH", os.pathsep.join(places))


@pytest.fixture
def vivado(_no_vivado, tmp_path, monkeypatch):
    """Puts the fake on the PATH, and sets its outcome."""
    launcher = tmp_path / "bin/vivado"
    launcher.parent.mkdir()
    command = shlex.join([sys.executable, str(Path(__file__).with_name("fake_vivado.py"))])
    launcher.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    launcher.chmod(0o755)

    def install(outcome="met"):
        monkeypatch.setenv("PATH", str(launcher.parent), prepend=os.pathsep)
        monkeypatch.setenv("VIVADO_OUTCOME", outcome)

    return install


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my [exit 1] $overlay"


def compiled(run, shape=(3, 2, 2), seed=0):
    """As `compile` leaves a run, but with RTL that must not be trusted."""
    shutil.copytree(STORED_RUN, run)
    deployment = random_deployment(seed, shape)
    save_deployment(deployment, run)
    save_build(built(deployment), run)
    (run / "rtl").mkdir()
    (run / "rtl/edgepinn_accelerator.v").write_text("planted")
    return run


def files(place):
    return {file.name: file.read_bytes() for file in place.iterdir() if file.is_file()}


def test_without_vivado_it_says_so_and_writes_a_project_that_can_be_carried(tmp_path):
    run = compiled(tmp_path / "a run; exit")
    done = subprocess.run(
        [sys.executable, "-m", "edgepinn", "overlay", run],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )

    assert done.returncode == 1
    assert "Vivado is not on the PATH" in done.stderr
    report = json.loads((run / "report.json").read_text())
    for text in (
        report["model"],
        report["records"][0]["label"],
        *(f"{name} = " for name in report["parameters"]),
    ):
        assert text in done.stdout
    assert not list(tmp_path.rglob("*.bit"))
    carried = (tmp_path / "overlays/accelerator/project").rename(tmp_path / "carried")
    assert record(carried / "project.tcl").cells["accelerator"].is_module
    for file in carried.rglob("*.*"):
        if file.suffix != ".txt":
            assert not any(
                text in file.read_text() for text in ("planted", str(tmp_path), str(sources.HW.parent))
            )
        assert not file.is_symlink()


def test_a_run_that_is_only_quantized_is_compiled(tmp_path, out):
    run = exported(random_deployment(0, (2, 3, 1)), tmp_path / "run")
    (run / folder.MANIFEST).write_text(json.dumps({"format": folder.FORMAT, folder.IMPORTED: "mine.onnx"}))
    said = []
    with pytest.raises(ToolError, match="not on the PATH"):
        edgepinn.overlay(run, out=out, announce=said.append)
    assert "mine.onnx" in said[0]
    assert load_build(out / "project/board").hardware_id == load_build(run).hardware_id


def test_a_build_leaves_all_that_the_board_needs(tmp_path, out, vivado):
    vivado()
    run = compiled(tmp_path / "run")
    assert edgepinn.overlay(run, out=out, iic="edgepinn", clock_mhz=50) == out / "accelerator.bit"
    expected = {f"accelerator.{suffix}" for suffix in ("bit", "hwh", "ipynb", "txt", "json")}
    assert files(out).keys() == expected | {"deployment.json", "overlay.json"}
    assert (out / "deployment.json").read_bytes() == (run / "deployment.json").read_bytes()
    assert record(shutil.copytree(out / "project", tmp_path / "p") / "project.tcl").cells["iic_0"].properties[
        "CLOCK_HZ"
    ] == str(50_000_000)


def test_a_second_build_replaces_the_first_but_for_the_notebook(tmp_path, out, vivado):
    vivado()
    first = edgepinn.overlay(compiled(tmp_path / "first"), out=out).read_bytes()
    (out / "accelerator.ipynb").write_text("my work")
    assert edgepinn.overlay(compiled(tmp_path / "second", (2, 3, 1)), out=out).read_bytes() != first
    assert load_build(out).shape == load_deployment(out).network.shape == (2, 3, 1)
    assert (out / "accelerator.ipynb").read_text() == "my work"


def test_no_failure_touches_an_earlier_build(tmp_path, out, vivado, monkeypatch):
    path = os.environ["PATH"]
    vivado()
    edgepinn.overlay(compiled(tmp_path / "first"), out=out)
    before, other = files(out), compiled(tmp_path / "second", (2, 3, 1))
    for outcome, complaint in {
        "slow": "timing is not met",
        "no_clock": "not timed",
        "unconstrained_internal_endpoints": "not timed",
        "unrouted": "implementation failed",
        "old": "need Vivado 2024.1",
        "silent": "without a bitstream",
        None: "not on the PATH",
    }.items():
        vivado(outcome) if outcome else monkeypatch.setenv("PATH", path)
        with pytest.raises(ToolError, match=f"(?s){complaint}.*still the earlier build's"):
            edgepinn.overlay(other, out=out)
        assert files(out) == before
        assert (out / "project/timing.rpt").exists() == (complaint in ("timing is not met", "not timed"))


def test_a_build_by_hand_in_the_project_survives_the_next_project(tmp_path, vivado):
    out = tmp_path / "capture"
    with pytest.raises(ToolError):
        edgepinn.overlay(overlay="capture", out=out)
    vivado()
    tools.run("vivado", BUILD, out / "project")
    by_hand = files(out / "project/board")
    vivado("slow")
    with pytest.raises(ToolError):
        edgepinn.overlay(overlay="capture", out=out, clock_mhz=125)
    assert by_hand.keys() == {f"capture.{suffix}" for suffix in ("bit", "hwh", "ipynb", "txt")}
    assert by_hand.items() < files(out).items()


def test_by_hand_a_path_that_vivado_cannot_take_is_refused(out, vivado):
    vivado("slow")
    with pytest.raises(ToolError, match="timing is not met"):
        edgepinn.overlay(overlay="capture", out=out)
    with pytest.raises(ToolError, match="cannot be trusted with the path"):
        tools.run("vivado", BUILD, out / "project")


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"overlay": "../vivado"}, "choose one of .accelerator., .capture."),
        ({"overlay": "capture", "iic": "xilinx; exit"}, "I2C controller cannot be"),
        ({"overlay": "capture", "clock_mhz": 150}, "25, 40, 50, 100, 125"),
        ({"overlay": "capture", "clock_mhz": 100.0}, "clock"),
        ({}, "name a quantized run"),
        ({"run": "nowhere"}, "no such run"),
        ({"run": STORED_RUN}, "quantize"),
    ],
)
def test_a_bad_request_writes_nothing(out, settings, complaint):
    with pytest.raises((CompileError, RunError), match=complaint):
        edgepinn.overlay(out=out, **settings)
    assert not out.exists()


def test_weights_that_do_not_fit_the_compiled_hardware_are_refused(tmp_path, out):
    run = compiled(tmp_path / "run")
    save_deployment(random_deployment(0, (3, 5, 2)), run)
    with pytest.raises(CompileError, match="do not fit"):
        edgepinn.overlay(run, out=out)


def test_hardware_that_leaves_no_room_is_refused(tmp_path, out):
    run = compiled(tmp_path / "run")
    build = load_build(run)
    save_build(replace(build, estimate=build.estimate | {"dsps": 200}), run)
    with pytest.raises(CompileError, match="no room"):
        edgepinn.overlay(run, out=out)


CAPTURE = '{"version": 1, "name": "capture", "accelerator": false, "iic": "edgepinn", "clock_mhz": 40}'


def test_a_folder_keeps_its_own_configuration(out):
    out.mkdir()
    (out / "overlay.json").write_text(CAPTURE, encoding="utf-8-sig")
    with pytest.raises(ToolError):
        edgepinn.overlay(overlay="capture", out=out)
    assert "set iic edgepinn\nset clock_hz 40000000\n" in (out / "project/settings.tcl").read_text()


@pytest.mark.parametrize(
    ("held", "complaint"),
    [
        ({"project": "mine"}, "not a folder of the overlay"),
        ({"overlay.json": CAPTURE.replace('"capture"', '"accelerator"')}, "not a folder of the overlay"),
        ({"overlay.json": CAPTURE, "capture.xsa": ""}, "in place of the new .hwh"),
        ({"overlay.json": CAPTURE.replace("1", "2")}, "upgrade edgepinn"),
        ({"overlay.json": CAPTURE.replace("40", '"[exit]"')}, "clock"),
        ({"overlay.json": CAPTURE[:30]}, "cannot be read"),
        ({"overlay.json": "[]"}, "cannot be read"),
    ],
)
def test_a_folder_that_is_not_the_overlays_is_left_alone(out, held, complaint):
    out.mkdir()
    for name, text in held.items():
        (out / name).write_text(text)
    with pytest.raises(CompileError, match=complaint):
        edgepinn.overlay(overlay="capture", out=out)
    assert {file.name: file.read_text() for file in out.iterdir()} == held
