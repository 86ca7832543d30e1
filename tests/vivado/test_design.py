"""The real Tcl, run in tclsh against the stand-in."""

import re
from importlib.metadata import distribution
from itertools import product

import pytest

from edgepinn import sources
from edgepinn.errors import ToolError
from edgepinn.vivado.configuration import CLOCKS_MHZ, CONTROLLERS, overlay_names
from edgepinn.vivado.standin import wiring
from edgepinn.vivado.standin.recorder import record
from tests.vivado.projects import edit, project

OVERLAY, ZYNQ, CAPTURE, ACCELERATOR = (
    f"design/{name}.tcl" for name in ("overlay", "zynq", "capture", "accelerator")
)
XDC, TOP = "pynq-z1.xdc", "rtl/edgepinn_capture.v"


@pytest.fixture(autouse=True)
def _tclsh(program):
    program("tclsh")


def recorded(folder, *arguments, **settings):
    return record(project(folder, *arguments, **settings) / "project.tcl")


@pytest.mark.parametrize(("name", "iic"), list(product(overlay_names(), CONTROLLERS)))
def test_each_overlay_has_its_blocks_at_their_documented_addresses(tmp_path, name, iic):
    design = recorded(tmp_path, name, iic=iic)

    controller = "axi_iic" if iic == "xilinx" else "edgepinn_iic"
    assert [cell.kind for cell in design.cells.values()].count(controller) == 6
    found = {window.slave.split("/")[0]: window.offset for window in design.windows if "GP0" in window.master}
    expected = {"capture": 0x4000_0000, "interrupts": 0x4180_0000}
    if name == "accelerator":
        expected |= {"accelerator": 0x4400_0000, "dma": 0x4100_0000}
    assert found == expected


@pytest.mark.parametrize("clock_mhz", CLOCKS_MHZ)
def test_one_setting_gives_the_clock_the_dividers_and_the_spike_filters(tmp_path, clock_mhz):
    ours = recorded(tmp_path / "ours", "capture", iic="edgepinn", clock_mhz=clock_mhz).cells
    theirs = recorded(tmp_path / "theirs", "capture", clock_mhz=clock_mhz).cells

    assert ours["ps"].properties["PCW_FPGA0_PERIPHERAL_FREQMHZ"] == str(clock_mhz)
    assert {cell.properties["CLOCK_HZ"] for cell in ours.values() if cell.is_module} == {f"{clock_mhz}000000"}
    for bus, line in product(range(6), ("SCL", "SDA")):
        cycles = int(theirs[f"iic_{bus}"].properties[f"C_{line}_INERTIAL_DELAY"])
        assert (cycles - 1) * 1000 / clock_mhz < 50 <= cycles * 1000 / clock_mhz


@pytest.mark.parametrize(("shape", "widths"), [((1, 2, 1), ["32", "32"]), ((40, 2, 20), ["1024", "1024"])])
def test_the_dma_takes_the_widths_of_the_streams(tmp_path, shape, widths):
    dma = recorded(tmp_path, shape=shape).cells["dma"].properties
    assert [dma["c_m_axis_mm2s_tdata_width"], dma["c_s_axis_s2mm_tdata_width"]] == widths


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        (OVERLAY, "validate_bd_design", "validate_design", "validate_design: no such command"),
        (OVERLAY, "-target_address_space", "-address_space", "no such option"),
        (OVERLAY, "axi_intc:4.1", "axi_intc:4.2", "no IP"),
        (OVERLAY, "C_IRQ_CONNECTION", "C_IRQ_CONNECT", "no property"),
        (OVERLAY, "interrupts/intr\n", "interrupts/Intr\n", "no pin"),
        (OVERLAY, "get_bd_intf_pins $to", "get_bd_pins $to", "no pin"),
        (OVERLAY, "interrupts/S_AXI/Reg", "interrupts/S_AXI/reg0", "no segment"),
        (OVERLAY, "join_pins interrupts/irq ps/IRQ_F2P", "", "ps/IRQ_F2P is not connected"),
        (OVERLAY, "resets/peripheral_aresetn", "ps/FCLK_RESET0_N", "through a proc_sys_reset"),
        (OVERLAY, "ps/FCLK_CLK0 $cell/ACLK", "ps/FCLK_RESET0_N $cell/ACLK", "ACLK takes clock"),
        (OVERLAY, "0x41800000", "0x41000000", "overlap"),
        (OVERLAY, "0x41800000", "0x41808000", "a multiple of it"),
        (OVERLAY, "0x41800000", "0x81800000", "beyond the reach"),
        (ZYNQ, "    PCW_IRQ_F2P_INTR 1\n", "", "no pin ps/IRQ_F2P"),
        (ZYNQ, "PCW_ENET0_PERIPHERAL_ENABLE 1", "", "FCLK0 would run at 1 GHz / 16"),
        (CAPTURE, "iic_$n/S_AXI\n", "iic_0/S_AXI\n", "connected already"),
        (CAPTURE, "scl_t sda_i", "sda_i", "core0_scl_t is not connected"),
        (CAPTURE, "map_segment capture", "# ", "m0_axi has no address"),
        (CAPTURE, "[address_range capture/s_axi]", "0x10000", "does not cover"),
        (CAPTURE, "CONST_VAL 0", "CONST_VAL 1", "must be held low"),
        (ACCELERATOR, "c_include_sg 0", "c_include_sg 1", "M_AXI_SG is not connected"),
        (ACCELERATOR, "c_sg_length_width 26", "c_sg_length_width 27", "cannot be 27"),
        (ACCELERATOR, "tdata_width $output_bits", "tdata_width 64", "has 64 bits"),
        (ACCELERATOR, "max(64, $output_bits)", "64", "wider than its memory side"),
        (ACCELERATOR, " m_axi_s2mm_aclk", "", "m_axi_s2mm_aclk is not connected"),
        (ACCELERATOR, "{Data_MM2S Data_S2MM}", "{Data_MM2S Data_MM2S}", "no address.*an address too many"),
        (ACCELERATOR, "dma/s2mm_introut", "dma/mm2s_introut", "drives 2 inputs"),
        (TOP, "ASSOCIATED_BUSIF s_axi:", "ASSOCIATED_BUSIF ", "no clock names s_axi"),
        (TOP, "ASSOCIATED_BUSIF", "FREQ_HZ 100000000, ASSOCIATED_BUSIF", "fixes FREQ_HZ"),
        (TOP, "ACTIVE_LOW", "ACTIVE_HIGH", "must declare POLARITY"),
        (TOP, "integer CLOCK_HZ", "integer CLOCK", "no parameter CLOCK_HZ"),
        (XDC, "imu_scl_io", "imu_scl", "no port imu_scl"),
        (XDC, "PACKAGE_PIN V17 ", "", "imu_scl_io needs a pin"),
        (XDC, "PACKAGE_PIN V17", "PACKAGE_PIN T16", "share the pin"),
        (XDC, "PACKAGE_PIN Y19", "PACKAGE_PIN T14", "coupled to camera0_scl_io"),
    ],
)
def test_a_fault_is_refused(tmp_path, file, old, new, complaint):
    edit(project(tmp_path) / file, old, new)
    with pytest.raises(ToolError, match=complaint):
        record(tmp_path / "project.tcl")


def test_the_constraints_put_each_sensor_where_the_manual_and_its_picture_do(tmp_path):
    pads = recorded(tmp_path, "capture").pads
    manual, picture = (
        (sources.HW.parent / "docs" / name).read_text() for name in ("wiring.md", "wiring.svg")
    )
    for sensor, places in wiring.SENSORS.items():
        pins = [pads[f"{sensor.replace('_', '')}_{line}_io"]["PACKAGE_PIN"] for line in ("scl", "sda")]
        assert pins == [wiring.HEADERS[place] for place in places]
        row = " | ".join(f"{place} ({pin})" for place, pin in zip(places, pins, strict=True))
        assert f"| {sensor.replace('_', ' ')} | {row} |".lower() in manual.lower()
        assert re.search(f"{sensor.replace('_', ' ')}.*{places[0]}.*{places[1]}", picture, re.IGNORECASE)


def test_our_names_are_those_of_finns_own_zynq_design(tmp_path):
    """The one real design that is installed. Its Tcl names the Zynq zynq_ps, and so on."""
    template = next(
        text
        for file in distribution("finn-plus").files
        if file.name == "templates.py" and "custom_zynq_shell_template" in (text := file.read_text())
    )
    design = recorded(tmp_path)
    for ours, theirs in (("ps", "zynq_ps"), ("resets", "proc_sys_reset_0")):
        cell = design.cells[ours]
        assert cell.vlnv.rpartition(":")[0] in template
        used = {name for name, pin in cell.pins.items() if pin.role in ("clock", "reset")}
        assert used <= set(re.findall(rf"{theirs}/(\w+)", template))
