# The PYNQ-Z1's processing system, and the reset. The board boots with its image's own settings, so
# these only have to agree with it: the crystal, the memory, and Ethernet, whose 125 MHz makes Vivado
# choose the board's 1 GHz for the IO PLL.

new_ip ps processing_system7:5.5 {
    PCW_CRYSTAL_PERIPHERAL_FREQMHZ 50
    PCW_APU_PERIPHERAL_FREQMHZ 650
    PCW_PRESET_BANK1_VOLTAGE {LVCMOS 1.8V}
    PCW_UIPARAM_DDR_PARTNO {MT41J256M16 RE-125}
    PCW_UIPARAM_DDR_BUS_WIDTH {16 Bit}
    PCW_UIPARAM_DDR_FREQ_MHZ 525
    PCW_ENET0_PERIPHERAL_ENABLE 1
    PCW_ENET0_ENET0_IO {MIO 16 .. 27}
    PCW_ENET0_GRP_MDIO_ENABLE 1
    PCW_ENET0_GRP_MDIO_IO {MIO 52 .. 53}
    PCW_USE_M_AXI_GP0 1
    PCW_USE_FABRIC_INTERRUPT 1
    PCW_IRQ_F2P_INTR 1
}
configure_cell ps [list PCW_FPGA0_PERIPHERAL_FREQMHZ [expr {$clock_hz / 1000000}]]
join_pins ps/FCLK_CLK0 ps/M_AXI_GP0_ACLK

foreach {port kind} {DDR interface:ddrx_rtl FIXED_IO display_processing_system7:fixedio_rtl} {
    create_bd_intf_port -mode Master -vlnv xilinx.com:$kind:1.0 $port
    connect_bd_intf_net [get_bd_intf_ports $port] [get_bd_intf_pins ps/$port]
}

new_ip resets proc_sys_reset:5.0
join_pins ps/FCLK_CLK0 resets/slowest_sync_clk
join_pins ps/FCLK_RESET0_N resets/ext_reset_in
