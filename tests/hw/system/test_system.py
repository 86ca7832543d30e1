"""The whole overlay in simulation, wired from what its Tcl did."""

import pytest

from edgepinn.errors import ToolError
from edgepinn.sim.runner import build
from edgepinn.sim.system import system_of
from tests.vivado.projects import edit, project

BENCH = "tests.hw.system.system_bench"
BUSES = "each_bus_reaches_the_sensor_at_its_place_on_the_headers"
SETS = "a_set_interrupts_the_processor_on_time"
ROWS = "rows_go_from_memory_through_the_accelerator_and_back"

# Each is a design that Vivado would build, and that the stand-in's checks pass.
MISWIRINGS = {
    "cameras exchanged": ("design/capture.tcl", "camera0 camera1", "camera1 camera0", BUSES),
    "guard on another core": ("design/capture.tcl", "core${n}_$pin", "core[expr {$n ^ 1}]_$pin", BUSES),
    "IMU on the next pin": ("pynq-z1.xdc", "PACKAGE_PIN V17", "PACKAGE_PIN V18", BUSES),
    "time base for another clock": (
        "design/capture.tcl",
        "capture [list CLOCK_HZ $clock_hz]",
        "capture",
        SETS,
    ),
    "interrupts exchanged": (
        "design/accelerator.tcl",
        "dma/mm2s_introut dma/s2mm_introut",
        "dma/s2mm_introut dma/mm2s_introut",
        ROWS,
    ),
    "DMA too short": ("design/accelerator.tcl", "c_sg_length_width 26", "c_sg_length_width 14", ROWS),
}


@pytest.fixture
def folder(program, tmp_path):
    program("tclsh")
    return project(tmp_path, clock_mhz=25)


def simulate(folder, simulator, *tests):
    simulation = build(system_of(folder).design, simulator, optimization="-O0")
    return simulation.run(BENCH, tests, environment={"PROJECT": str(folder)})


def test_the_overlay_works_as_its_tcl_wires_it(folder, simulator):
    assert "PASS=4" in simulate(folder, simulator)


@pytest.mark.parametrize("miswiring", MISWIRINGS)
def test_a_wrong_connection_fails_the_bench(folder, program, miswiring):
    """In Icarus, which builds at once."""
    program("iverilog")
    name, old, new, test = MISWIRINGS[miswiring]
    edit(folder / name, old, new)
    with pytest.raises(ToolError, match="FAIL=1"):
        simulate(folder, "icarus", test)
