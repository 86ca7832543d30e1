"""The real pynq and our drivers on the whole overlay's RTL, with the fast model held to what they find."""

from dataclasses import replace

import numpy as np
import pynq
import pytest

from edgepinn.board import overlay, programs
from edgepinn.board.capture import Capture
from edgepinn.board.registers import accelerator as accelerator_registers
from edgepinn.board.registers import capture as reg
from edgepinn.runtime import load_deployment
from edgepinn.sensors.bno055 import decode
from edgepinn.sensors.mlx90640 import subpage_of_pixels
from edgepinn.sensors.recording import Recording
from edgepinn.sim.board import WarmSpot, World
from edgepinn.sim.board.model import Model
from edgepinn.sim.board.rtl import Rtl
from edgepinn.sim.board.system import Window
from tests.compilation.networks import refitted
from tests.conftest import absent

pytestmark = pytest.mark.filterwarnings("ignore:Interrupt .* not created")

WORLD = World(WarmSpot(period=np.inf), dead={3}, noise=0)
TAKE = {"seconds": 1 / 16, "emissivity": 0.95, "rate": 64, "pattern": "interleaved"}


@pytest.fixture(scope="module")
def rtl(made, workstation_python):
    if (made / "simulator").read_text() != "verilator":
        absent("the whole overlay would take an hour in Icarus; `make tools` gets Verilator from conda-forge")
    system = Rtl(WORLD, made / "run", workstation_python)
    yield system
    system.close()


@pytest.fixture(scope="module")
def board(rtl, made, install):
    install(rtl)
    bound = overlay.bind(pynq.Overlay(str(rtl.hwh)), made / "run", rtl.sleep, simulated=True)
    bound.accelerator.load(made / "run")
    return bound


@pytest.fixture(scope="module")
def recorded(board, tmp_path_factory):
    return board.record(tmp_path_factory.mktemp("rtl") / "take.mcap", **TAKE)


@pytest.fixture
def model(rtl, board):
    return Model(WORLD, rtl.build, board.capture.clock_hz)


def test_from_the_sensors_pins_to_temperatures(recorded):
    assert [warning[:14] for warning in recorded.warnings] == ["camera 3: dead"]
    recording = Recording(recorded.path)
    readings = list(recording.temperatures())
    assert [one.camera for one in readings] == [0, 1, 2, 4]
    for one in readings:
        truth = replace(WORLD.scene, emissivity=1.0).view(one.camera, one.times)
        assert np.isfinite(one.kelvin).any(axis=0).all()
        assert np.nanmax(np.abs(one.kelvin - truth)) < 0.3
    (block,) = recording.blocks()
    assert len(block.imu) >= 8
    assert decode(block.imu).valid.all()


def test_from_model_onnx_to_the_rtls_answers(board, made):
    onnx = np.load(made / "onnx.npz")
    outputs, out_of_range = board.accelerator.run(onnx["rows"])
    np.testing.assert_array_equal(outputs, onnx["outputs"])
    np.testing.assert_array_equal(out_of_range, onnx["out_of_range"])
    assert 0 < out_of_range.sum() < len(outputs)


def test_the_fast_model_records_what_the_rtl_does(recorded, model, made, tmp_path):
    board = model.board()
    board.accelerator.load(made / "run")
    modelled = board.record(tmp_path / "model.mcap", **TAKE)
    for ours, theirs in zip(modelled.self_test.buses, recorded.self_test.buses, strict=True):
        assert (ours.name, ours.faults, ours.dead) == (theirs.name, theirs.faults, theirs.dead)
        # The IMU stretches its clock at random.
        close = 0.05 if ours.name == "IMU" else 0.01
        measured = theirs.rate, theirs.scl_hz, theirs.margin
        assert (ours.rate, ours.scl_hz, ours.margin) == pytest.approx(measured, rel=close)

    fast, exact = Recording(modelled.path), Recording(recorded.path)
    for ours, theirs in zip(fast.setup.cameras, exact.setup.cameras, strict=True):
        np.testing.assert_array_equal(ours.eeprom, theirs.eeprom)
    (first,), (second,) = fast.blocks(), exact.blocks()
    for name in ("sequence", "lost", "faults"):
        np.testing.assert_array_equal(first.sets[name], second.sets[name])

    def assert_simultaneous(ours, theirs, microseconds):
        np.testing.assert_allclose(
            ours - fast.setup.origin, theirs - exact.setup.origin, rtol=0, atol=microseconds
        )

    assert_simultaneous(first.sets["stamp"], second.sets["stamp"], 10)
    assert_simultaneous(first.imu.stamps, second.imu.stamps, 500)
    # The RTL's sensor is shown the pendulum every 10 ms, and fuses that up to 10 ms later.
    np.testing.assert_allclose(decode(first.imu).quaternions, decode(second.imu).quaternions, atol=0.02)
    for ours, theirs in zip(first.subpages, second.subpages, strict=True):
        assert_simultaneous(ours.stamps, theirs.stamps, 250)
        np.testing.assert_allclose(ours.uncertainties, theirs.uncertainties, atol=10)
        for name in ("flags", "numbers", "controls"):
            np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name))
        for number, words, due in zip(ours.numbers, ours.words, theirs.words, strict=True):
            read = np.append(subpage_of_pixels(chess=False) == number, [True] * 64)
            np.testing.assert_array_equal(words[read], due[read])


@pytest.mark.parametrize("seed", range(2))
def test_the_fast_models_double_buffer_answers_any_reader_as_the_rtls_does(rtl, model, seed):
    """Sets of a millisecond, an IMU that is not there, and a reader that acts at random between the swaps."""

    def trace(system):
        window, rng, seen = Window(system, "capture"), np.random.default_rng(seed), []
        capture = Capture(window)
        silent = programs.bno055(capture.clock_hz, address=0x29)
        capture.start(replace(silent, period=1000), silent)
        system.sleep(500e-6)
        for _ in range(12):
            system.sleep(1e-3)
            window.write(reg.SET.at(), int(rng.integers(2)))
            seen.append(
                [window.read(register.at()) for register in (reg.SET, reg.SEQUENCE, reg.LOST, reg.RUN)]
            )
            seen.append(capture.faults(capture.cameras))
        capture.stop()
        return seen

    assert trace(model) == trace(rtl)


def test_the_fast_models_accelerator_reloads_as_the_rtls_does(rtl, board, model, made):
    first, rows = load_deployment(made / "run"), np.load(made / "onnx.npz")["rows"][:100]
    second = replace(first, network=refitted(first.network, 1))
    traces = []
    for system, accelerator in ((model, model.board().accelerator), (rtl, board.accelerator)):
        registers, status = Window(system, "accelerator"), accelerator_registers.STATUS.at()
        registers.write(
            accelerator_registers.CONTROL.at(), accelerator_registers.CONTROL.word(LOAD=1, CLEAR=1)
        )
        loading = registers.read(status)
        accelerator.load(second)
        traces.append((loading, registers.read(status), accelerator.run(rows)[0].tolist()))
        accelerator.load(first)
    assert traces[0] == traces[1]
    assert traces[1][2] == second.run(rows)[0].tolist() != first.run(rows)[0].tolist()
