# The block design: the Zynq, the blocks that the settings name, and the buses between them.
# Everything runs on one clock, FCLK0. Reads $blocks, $clock_hz and $iic.

proc configure_cell {cell settings} {
    dict for {name value} $settings {lappend properties CONFIG.$name $value}
    if {[llength $settings]} {set_property -dict $properties [get_bd_cells $cell]}
}

proc new_ip {cell ip {settings {}}} {
    create_bd_cell -type ip -vlnv xilinx.com:ip:$ip $cell
    configure_cell $cell $settings
}

proc new_module {cell module {settings {}}} {
    create_bd_cell -type module -reference $module $cell
    configure_cell $cell $settings
}

proc join_pins {from to} {connect_bd_net [get_bd_pins $from] [get_bd_pins $to]}
proc join_buses {from to} {connect_bd_intf_net [get_bd_intf_pins $from] [get_bd_intf_pins $to]}

proc synchronize {cell clocks reset} {
    foreach clock $clocks {join_pins ps/FCLK_CLK0 $cell/$clock}
    join_pins resets/peripheral_aresetn $cell/$reset
}

# An interconnect answers DECERR to an address that has no slave, so that every access completes.
proc new_interconnect {cell masters slaves} {
    new_ip $cell axi_interconnect:2.1 [list NUM_SI [llength $masters] NUM_MI [llength $slaves]]
    join_pins ps/FCLK_CLK0 $cell/ACLK
    join_pins resets/interconnect_aresetn $cell/ARESETN
    foreach side {S M} buses [list $masters $slaves] {
        for {set n 0} {$n < [llength $buses]} {incr n} {
            set port [format %s%02d $side $n]
            join_buses [lindex $buses $n] $cell/${port}_AXI
            synchronize $cell ${port}_ACLK ${port}_ARESETN
        }
    }
}

proc map_segment {space segment offset range} {
    assign_bd_address -offset [format 0x%08X $offset] -range [format 0x%08X $range] \
        -target_address_space [get_bd_addr_spaces $space] [get_bd_addr_segs $segment] -force
}

# All that a module's address lines can reach.
proc address_range {bus} {expr {1 << [get_property CONFIG.ADDR_WIDTH [get_bd_intf_pins $bus]]}}

# Each block adds its slaves, as BUS {SEGMENT OFFSET RANGE}, and its interrupt pins.
set slaves {}
set interrupt_pins {}
foreach block [list zynq {*}$blocks] {source design/$block.tcl}

# pynq takes interrupts only through an AXI interrupt controller on IRQ_F2P[0].
new_ip interrupt_lines xlconcat:2.1 [list NUM_PORTS [llength $interrupt_pins]]
new_ip interrupts axi_intc:4.1 {C_IRQ_CONNECTION 1}
synchronize interrupts s_axi_aclk s_axi_aresetn
for {set n 0} {$n < [llength $interrupt_pins]} {incr n} {
    join_pins [lindex $interrupt_pins $n] interrupt_lines/In$n
}
join_pins interrupt_lines/dout interrupts/intr
join_pins interrupts/irq ps/IRQ_F2P
dict set slaves interrupts/s_axi {interrupts/S_AXI/Reg 0x41800000 0x10000}

new_interconnect control_bus ps/M_AXI_GP0 [dict keys $slaves]
foreach window [dict values $slaves] {map_segment ps/Data {*}$window}

validate_bd_design

# pynq sets FCLK0's divisors, but leaves the IO PLL at the 1 GHz that the board booted with. Had Vivado
# assumed another PLL, the overlay would run at the wrong rate, and every time stamp would be wrong.
set divisor 1
foreach stage {0 1} {
    set divisor [expr {$divisor * [get_property CONFIG.PCW_FCLK0_PERIPHERAL_DIVISOR$stage [get_bd_cells ps]]}]
}
if {$divisor * $clock_hz != 1000000000} {
    error "FCLK0 would run at 1 GHz / $divisor on the board, not at $clock_hz Hz; choose another clock"
}
save_bd_design
