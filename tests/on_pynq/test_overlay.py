"""The real pynq, the .hwh of the recorded block design, and the fast model."""

import importlib.util
import shutil
import subprocess
import sys

import numpy as np
import pynq
import pytest

from edgepinn.board import overlay
from edgepinn.errors import BoardError, RunError
from edgepinn.runtime import beats, load_deployment
from edgepinn.runtime.build import load_build, save_build
from edgepinn.sim.board import World
from edgepinn.sim.board.model import Model
from tests.board.builds import build_for

pytestmark = pytest.mark.filterwarnings("ignore:Interrupt .* not created")


def test_the_environment_is_like_the_boards():
    assert (sys.version_info[:2], np.__version__[:2], pynq.__version__[:4]) == ((3, 10), "1.", "3.1.")
    assert not importlib.util.find_spec("torch")


def test_pynq_binds_our_driver_to_the_capture_block(made, install):
    install(Model(World()))
    capture = pynq.Overlay(str(made / "capture" / "capture.hwh")).capture
    assert (type(capture), capture.cameras, capture.clock_hz) == (overlay.CaptureIP, 5, 100_000_000)


def test_the_capture_overlay_records_and_has_no_accelerator(made, install, tmp_path):
    system = Model(World())
    install(system)
    with overlay.load(made / "capture" / "capture.hwh", system.sleep) as board:
        assert not board.has_accelerator
        recorded = board.record(tmp_path / "take.mcap", 1, emissivity=0.95)
    assert (recorded.survey.sets.count, recorded.warnings) == (17, [])


def test_pynqs_own_dma_driver_works_on_the_fast_model(made, install):
    build, deployment = load_build(made / "run"), load_deployment(made / "run")
    system = Model(World(), build)
    system.board().accelerator.load(deployment)
    install(system)
    dma = pynq.Overlay(str(made / "accelerator" / "accelerator.hwh")).dma
    question = beats.pack(build, np.arange(-30, 30, dtype=np.int64).reshape(-1, 3))
    due = beats.respond(build, deployment.network, question).ravel()
    source, sink = pynq.allocate(question.size, np.uint8), pynq.allocate(2 * due.size, np.uint8)
    source[:] = question.ravel()
    dma.sendchannel.transfer(source)
    dma.recvchannel.transfer(sink)
    assert dma.recvchannel.idle  # or its wait would never end
    dma.recvchannel.wait()
    np.testing.assert_array_equal(sink[: dma.recvchannel.transferred], due)


def test_a_folder_whose_files_describe_other_hardware_is_refused(made, install, tmp_path):
    folder = shutil.copytree(made / "accelerator", tmp_path / "overlay")
    install(Model(World(), load_build(folder)))
    save_build(build_for(load_deployment(folder).network), folder)
    with pytest.raises(BoardError, match=r"hardware ID .* stale"):
        overlay.load(folder / "accelerator.hwh")
    (folder / "accelerator.json").unlink()
    with pytest.raises(RunError, match=r"accelerator\.json"):
        overlay.load(folder / "accelerator.hwh")


def test_a_clock_that_would_falsify_every_stamp_is_refused(made, install):
    install(Model(World(), clock_hz=50_000_000))
    with pytest.raises(BoardError, match="runs at 100 MHz, and the overlay was built for 50"):
        overlay.load(made / "capture" / "capture.hwh")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace("edgepinn_capture", "blinker"), "not ours"),
        (lambda text: text[:999], "cannot load"),
    ],
)
def test_a_foreign_or_damaged_overlay_is_never_downloaded(made, install, tmp_path, change, message):
    (tmp_path / "other.hwh").write_text(change((made / "capture" / "capture.hwh").read_text()))
    device = install(Model(World()))
    with pytest.raises(BoardError, match=message):
        overlay.load(tmp_path / "other.hwh")
    assert not device.downloads


def test_another_program_cannot_take_an_open_board_but_this_one_can(made, install):
    def try_elsewhere():
        code = f"import pathlib, edgepinn.board.overlay as o; o.load(pathlib.Path({str(hwh)!r}))"
        return subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, timeout=120
        ).stderr

    hwh = made / "capture" / "capture.hwh"
    install(Model(World()))
    overlay.load(hwh)
    with overlay.load(hwh):
        assert "another program has the board open" in try_elsewhere()
    assert "run this on the board" in try_elsewhere()
