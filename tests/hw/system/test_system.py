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

CAPTURE, ACCELERATOR = "design/capture.tcl", "design/accelerator.tcl"
# The stand-in's checks pass each of these.
MISWIRINGS = [
    (CAPTURE, "camera0 camera1", "camera1 camera0", BUSES, "another camera answered"),
    ("pynq-z1.xdc", "PACKAGE_PIN Y18", "PACKAGE_PIN T14", BUSES, "not acknowledged"),
    (CAPTURE, "edgepinn_capture [list CLOCK_HZ $clock_hz]", "edgepinn_capture", SETS, "no set"),
    (ACCELERATOR, "mm2s_introut dma/s2mm_introut", "s2mm_introut dma/mm2s_introut", ROWS, "came early"),
    (ACCELERATOR, "c_sg_length_width 26", "c_sg_length_width 14", ROWS, "no interrupt"),
]


@pytest.fixture
def folder(program, tmp_path):
    program("tclsh")
    return project(tmp_path, clock_mhz=25)


def simulate(folder, simulator, *tests):
    simulation = build(system_of(folder).design, simulator, optimization="-O0")
    return simulation.run(BENCH, tests, environment={"PROJECT": str(folder)})


def test_the_overlay_works_as_its_tcl_wires_it(folder):
    assert "PASS=4" in simulate(folder, None)


@pytest.mark.parametrize(("file", "old", "new", "test", "complaint"), MISWIRINGS)
def test_a_wrong_connection_fails_the_bench(folder, program, file, old, new, test, complaint):
    """In Icarus, which builds at once."""
    program("iverilog")
    edit(folder / file, old, new)
    with pytest.raises(ToolError, match=f"Error: .*{complaint}"):
        simulate(folder, "icarus", test)
