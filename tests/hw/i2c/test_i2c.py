import pytest

from edgepinn.compilation.iic import IIC
from edgepinn.compilation.yosys import synthesize
from edgepinn.sim.runner import build, default_simulator
from tests.hw.i2c.design import BOARD, GUARD, SLOW


@pytest.mark.parametrize(
    ("design", "bench"),
    [(BOARD, "timing"), (SLOW, "core"), (SLOW, "guard"), (SLOW, "sensors")],
    ids=["timing", "core", "guard", "sensors"],
)
def test_bench(design, bench):
    if default_simulator() == "icarus" and bench != "core":
        pytest.skip("this bench would take Icarus minutes; `make tools` installs Verilator")
    assert "FAIL=0" in build(design).run(f"tests.hw.i2c.{bench}_bench")


def test_icarus_agrees(program):
    program("iverilog")
    simulation = build(SLOW, "icarus")
    for bench, test in (
        ("timing", "loading_the_design_leaves_the_wires_alone"),
        ("core", "registers_reset_and_read_back"),
        ("guard", "a_camera_left_holding_sda_is_clocked_free"),
        ("guard", "an_amg8833_is_usable_behind_the_protection"),
        ("sensors", "the_trigger_restarts_the_cameras_own_oscillator"),
    ):
        assert "PASS=1" in simulation.run(f"tests.hw.i2c.{bench}_bench", [test])


@pytest.mark.parametrize(
    ("design", "luts"),
    [(IIC, 400), (GUARD, 120)],
    ids=["core", "guard"],
)
def test_it_is_small_and_fast(program, design, luts):
    program("yosys")
    found = synthesize(design)
    assert found.resources.luts <= luts
    assert found.delay_ns < 6
