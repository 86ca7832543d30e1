"""The vendor's IP that the stand-in knows: names, properties with their defaults, pins and segments.

Each fact was checked against a design that Vivado wrote or builds; docs/overlay.md lists them. A name that
is not here is refused, so look a new one up in such a design before adding it. Every memory-mapped bus is
given the signals of AXI4-Lite, which the bench's stand-ins speak, whatever the real one adds or lacks.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from edgepinn.vivado.standin.netlist import Bus, Cell, Pin
from edgepinn.vivado.standin.shell import RefusalError

REQUEST = {"awaddr": 32, "awvalid": 1, "wdata": 32, "wstrb": 4, "wvalid": 1, "bready": 1}
REQUEST |= {"araddr": 32, "arvalid": 1, "rready": 1}
RESPONSE = {
    "awready": 1,
    "wready": 1,
    "bresp": 2,
    "bvalid": 1,
    "arready": 1,
    "rdata": 32,
    "rresp": 2,
    "rvalid": 1,
}

PORT_KINDS = {
    "xilinx.com:interface:iic_rtl:1.0": "iic",
    "xilinx.com:interface:ddrx_rtl:1.0": "ddrx",
    "xilinx.com:display_processing_system7:fixedio_rtl:1.0": "fixedio",
}

_FLAG = ("0", "1")
_STREAM_WIDTHS = ("32", "8", "16", "64", "128", "256", "512", "1024")
_MEMORY_WIDTHS = ("32", "64", "128", "256", "512", "1024")


def _numbers(default: int, lowest: int, highest: int) -> tuple[str, ...]:
    return tuple(map(str, [default, *range(lowest, highest + 1)]))


# The values that a property may take, its default first.
PROPERTIES: dict[str, dict[str, tuple[str, ...]]] = {
    "xilinx.com:ip:processing_system7:5.5": {
        "PCW_CRYSTAL_PERIPHERAL_FREQMHZ": ("33.333333", "50"),
        "PCW_APU_PERIPHERAL_FREQMHZ": ("666.666666", "650"),
        "PCW_FPGA0_PERIPHERAL_FREQMHZ": _numbers(50, 1, 250),
        "PCW_PRESET_BANK1_VOLTAGE": ("LVCMOS 3.3V", "LVCMOS 1.8V"),
        "PCW_UIPARAM_DDR_PARTNO": ("MT41J128M8 JP-125", "MT41J256M16 RE-125"),
        "PCW_UIPARAM_DDR_BUS_WIDTH": ("32 Bit", "16 Bit"),
        "PCW_UIPARAM_DDR_FREQ_MHZ": ("533.333333", "525"),
        "PCW_ENET0_PERIPHERAL_ENABLE": _FLAG,
        "PCW_ENET0_ENET0_IO": ("<Select>", "MIO 16 .. 27"),
        "PCW_ENET0_GRP_MDIO_ENABLE": _FLAG,
        "PCW_ENET0_GRP_MDIO_IO": ("<Select>", "MIO 52 .. 53"),
        "PCW_USE_M_AXI_GP0": ("1",),
        "PCW_USE_S_AXI_HP0": _FLAG,
        "PCW_S_AXI_HP0_DATA_WIDTH": ("64", "32"),
        "PCW_USE_FABRIC_INTERRUPT": _FLAG,
        "PCW_IRQ_F2P_INTR": _FLAG,
    },
    "xilinx.com:ip:proc_sys_reset:5.0": {},
    "xilinx.com:ip:axi_interconnect:2.1": {"NUM_SI": _numbers(1, 1, 16), "NUM_MI": _numbers(2, 1, 16)},
    "xilinx.com:ip:axi_intc:4.1": {"C_IRQ_CONNECTION": _FLAG},
    "xilinx.com:ip:axi_iic:2.1": dict.fromkeys(
        ("C_SCL_INERTIAL_DELAY", "C_SDA_INERTIAL_DELAY"), _numbers(0, 0, 255)
    ),
    "xilinx.com:ip:axi_dma:7.1": {
        "c_include_sg": ("1", "0"),
        "c_include_mm2s": ("1",),
        "c_include_s2mm": ("1",),
        "c_include_mm2s_dre": ("0",),
        "c_include_s2mm_dre": ("0",),
        "c_sg_length_width": _numbers(14, 8, 26),
        "c_m_axi_mm2s_data_width": _MEMORY_WIDTHS,
        "c_m_axi_s2mm_data_width": _MEMORY_WIDTHS,
        "c_m_axis_mm2s_tdata_width": _STREAM_WIDTHS,
        "c_s_axis_s2mm_tdata_width": _STREAM_WIDTHS,
    },
    "xilinx.com:ip:xlconcat:2.1": {"NUM_PORTS": _numbers(2, 1, 32)},
    "xilinx.com:ip:xlconstant:1.1": {"CONST_WIDTH": _numbers(1, 1, 32), "CONST_VAL": ("1", "0")},
}


def vendor_cell(vlnv: str, settings: Mapping[str, str]) -> Cell:
    if vlnv not in PROPERTIES:
        raise RefusalError(f"there is no IP {vlnv}")
    known = PROPERTIES[vlnv]
    for name, value in settings.items():
        if name not in known:
            raise RefusalError(f"{vlnv} has no property {name}")
        if value not in known[name]:
            raise RefusalError(f"{name} cannot be {value}")
    ports = Ports({name: values[0] for name, values in known.items()} | dict(settings))
    _DESCRIBE[vlnv.split(":")[2]](ports)
    return Cell(vlnv, ports.properties, ports.pins, ports.buses)


@dataclass
class Ports:
    """A cell's pins and buses, while they are being listed."""

    properties: dict[str, str] = field(default_factory=dict)
    pins: dict[str, Pin] = field(default_factory=dict)
    buses: dict[str, Bus] = field(default_factory=dict)

    def clocked(self, clock: str, reset: str | None = None) -> str:
        self.pins[clock] = Pin(False, role="clock")
        if reset:
            self.pins[reset] = Pin(False, role="reset")
        return clock

    def axi(self, name: str, master: bool, clock: str, addresses: str | None = None, bits: int = 32) -> None:
        signals = self._signals(
            f"{name.lower()}_", master, REQUEST | {"awaddr": bits, "araddr": bits}, RESPONSE
        )
        self.buses[name] = Bus("aximm", master, signals, clock, addresses)

    def stream(self, name: str, master: bool, clock: str, width: int) -> None:
        signals = self._signals(
            f"{name.lower()}_", master, {"tdata": width, "tvalid": 1, "tlast": 1}, {"tready": 1}
        )
        self.buses[name] = Bus("axis", master, signals, clock)

    def iic(self, name: str, master: bool, prefix: str = "") -> None:
        forward = dict.fromkeys(("scl_o", "scl_t", "sda_o", "sda_t"), 1)
        self.buses[name] = Bus(
            "iic", master, self._signals(prefix, master, forward, {"scl_i": 1, "sda_i": 1})
        )

    def _signals(
        self, prefix: str, master: bool, forward: dict[str, int], back: dict[str, int]
    ) -> dict[str, str]:
        for signal, width in (forward | back).items():
            self.pins[prefix + signal] = Pin((signal in forward) == master, width)
        return {signal: prefix + signal for signal in forward | back}


def _zynq(ports: Ports) -> None:
    settings = ports.properties
    # Only with the board's crystal and Ethernet is the PLL known: Vivado takes 1,600 MHz by default.
    as_board = (settings["PCW_CRYSTAL_PERIPHERAL_FREQMHZ"], settings["PCW_ENET0_PERIPHERAL_ENABLE"]) == (
        "50",
        "1",
    )
    divisor = round((1000 if as_board else 1600) / int(settings["PCW_FPGA0_PERIPHERAL_FREQMHZ"]))
    for clock in range(4):
        settings[f"PCW_FPGA_FCLK{clock}_ENABLE"] = "0" if clock else "1"
        settings[f"PCW_FCLK{clock}_PERIPHERAL_DIVISOR0"] = "1" if clock else str(divisor)
        settings[f"PCW_FCLK{clock}_PERIPHERAL_DIVISOR1"] = "1"
    ports.pins |= {"FCLK_CLK0": Pin(True, role="clock"), "FCLK_RESET0_N": Pin(True, role="reset")}
    ports.buses |= {"DDR": Bus("ddrx", True), "FIXED_IO": Bus("fixedio", True)}
    ports.axi("M_AXI_GP0", True, ports.clocked("M_AXI_GP0_ACLK"), "Data")
    if settings["PCW_USE_S_AXI_HP0"] == "1":
        ports.axi("S_AXI_HP0", False, ports.clocked("S_AXI_HP0_ACLK"), "S_AXI_HP0/HP0_DDR_LOWOCM", bits=29)
    if settings["PCW_USE_FABRIC_INTERRUPT"] == settings["PCW_IRQ_F2P_INTR"] == "1":
        ports.pins["IRQ_F2P"] = Pin(False, role="interrupt")


def _resets(ports: Ports) -> None:
    ports.clocked("slowest_sync_clk", "ext_reset_in")
    ports.pins |= dict.fromkeys(("interconnect_aresetn", "peripheral_aresetn"), Pin(True, role="reset"))


def _interconnect(ports: Ports) -> None:
    ports.clocked("ACLK", "ARESETN")
    for side in "SM":
        for index in range(int(ports.properties[f"NUM_{side}I"])):
            port = f"{side}{index:02}"
            ports.axi(f"{port}_AXI", side == "M", ports.clocked(f"{port}_ACLK", f"{port}_ARESETN"))


def _interrupt_controller(ports: Ports) -> None:
    ports.axi("s_axi", False, ports.clocked("s_axi_aclk", "s_axi_aresetn"), "S_AXI/Reg", bits=9)
    ports.pins |= {"intr": Pin(False, 32, "interrupt"), "irq": Pin(True, role="interrupt")}


def _iic(ports: Ports) -> None:
    ports.axi("S_AXI", False, ports.clocked("s_axi_aclk", "s_axi_aresetn"), "S_AXI/Reg", bits=9)
    ports.iic("IIC", True)
    ports.pins |= {"iic2intc_irpt": Pin(True, role="interrupt"), "gpo": Pin(True)}


def _dma(ports: Ports) -> None:
    ports.axi("S_AXI_LITE", False, ports.clocked("s_axi_lite_aclk", "axi_resetn"), "S_AXI_LITE/Reg", bits=10)
    if ports.properties["c_include_sg"] == "1":
        ports.axi("M_AXI_SG", True, ports.clocked("m_axi_sg_aclk"), "Data_SG")
    for channel, stream in (("mm2s", "m_axis_mm2s"), ("s2mm", "s_axis_s2mm")):
        width = int(ports.properties[f"c_{stream}_tdata_width"])
        if width > int(ports.properties[f"c_m_axi_{channel}_data_width"]):
            raise RefusalError(f"the stream of {channel} is wider than its memory side")
        clock = ports.clocked(f"m_axi_{channel}_aclk")
        ports.axi(f"M_AXI_{channel.upper()}", True, clock, f"Data_{channel.upper()}")
        ports.stream(stream.upper(), channel == "mm2s", clock, width)
        ports.pins[f"{channel}_introut"] = Pin(True, role="interrupt")


def _concatenation(ports: Ports) -> None:
    count = int(ports.properties["NUM_PORTS"])
    ports.pins |= {f"In{index}": Pin(False, role="interrupt") for index in range(count)}
    ports.pins["dout"] = Pin(True, count, "interrupt")


def _constant(ports: Ports) -> None:
    ports.pins["dout"] = Pin(True, int(ports.properties["CONST_WIDTH"]))


_DESCRIBE = {
    "processing_system7": _zynq,
    "proc_sys_reset": _resets,
    "axi_interconnect": _interconnect,
    "axi_intc": _interrupt_controller,
    "axi_iic": _iic,
    "axi_dma": _dma,
    "xlconcat": _concatenation,
    "xlconstant": _constant,
}
