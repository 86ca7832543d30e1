# The accelerator, with a DMA engine that streams rows from memory through it and back.

new_module accelerator edgepinn_accelerator
synchronize accelerator aclk aresetn
dict set slaves accelerator/s_axi [list accelerator/s_axi/reg0 0x44000000 [address_range accelerator/s_axi]]

set input_bits [expr {8 * [get_property CONFIG.TDATA_NUM_BYTES [get_bd_intf_pins accelerator/s_axis]]}]
set output_bits [expr {8 * [get_property CONFIG.TDATA_NUM_BYTES [get_bd_intf_pins accelerator/m_axis]]}]

# The default length register of 14 bits would end a transfer at 16 kB. The memory side may not be
# narrower than the stream, and need not be narrower than the HP port's 64 bits.
new_ip dma axi_dma:7.1 [list \
    c_include_sg 0 \
    c_sg_length_width 26 \
    c_m_axi_mm2s_data_width [expr {max(64, $input_bits)}] \
    c_m_axis_mm2s_tdata_width $input_bits \
    c_m_axi_s2mm_data_width [expr {max(64, $output_bits)}] \
    c_s_axis_s2mm_tdata_width $output_bits \
]
synchronize dma {s_axi_lite_aclk m_axi_mm2s_aclk m_axi_s2mm_aclk} axi_resetn
dict set slaves dma/S_AXI_LITE {dma/S_AXI_LITE/Reg 0x41000000 0x10000}
lappend interrupt_pins dma/mm2s_introut dma/s2mm_introut
join_buses dma/M_AXIS_MM2S accelerator/s_axis
join_buses accelerator/m_axis dma/S_AXIS_S2MM

configure_cell ps {PCW_USE_S_AXI_HP0 1 PCW_S_AXI_HP0_DATA_WIDTH 64}
join_pins ps/FCLK_CLK0 ps/S_AXI_HP0_ACLK
new_interconnect memory_bus {dma/M_AXI_MM2S dma/M_AXI_S2MM} ps/S_AXI_HP0
foreach space {Data_MM2S Data_S2MM} {map_segment dma/$space ps/S_AXI_HP0/HP0_DDR_LOWOCM 0 0x20000000}
