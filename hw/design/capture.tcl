# The capture logic, with an I2C controller for each sensor: sequencer -> controller -> guard -> pads.

new_module capture edgepinn_capture [list CLOCK_HZ $clock_hz]
synchronize capture aclk aresetn
dict set slaves capture/s_axi [list capture/s_axi/reg0 0x40000000 [address_range capture/s_axi]]
lappend interrupt_pins capture/irq

# The cycles of 50 ns, the longest spike that an I2C input must ignore, rounded up.
set spike [expr {($clock_hz + 19999999) / 20000000}]

set n 0
foreach sensor {camera0 camera1 camera2 camera3 camera4 imu} {
    if {$iic eq "xilinx"} {
        # IIC_FREQ_KHZ stays at 100. The sequencers write the timing registers for each rate, and a
        # higher value would make those too narrow for 400 kHz.
        new_ip iic_$n axi_iic:2.1 [list C_SCL_INERTIAL_DELAY $spike C_SDA_INERTIAL_DELAY $spike]
        set segment Reg
    } else {
        new_module iic_$n edgepinn_iic [list CLOCK_HZ $clock_hz]
        set segment reg0
    }
    synchronize iic_$n s_axi_aclk s_axi_aresetn
    join_buses capture/m${n}_axi iic_$n/S_AXI
    map_segment capture/m${n}_axi iic_$n/S_AXI/$segment 0 0x1000

    # Pin by pin, which holds whatever mode Vivado infers for the guard's side of the interface.
    foreach pin {scl_i scl_o scl_t sda_i sda_o sda_t} {join_pins iic_$n/$pin capture/core${n}_$pin}

    # Vivado's wrapper gives an IIC port its IOBUFs, and the pads SENSOR_scl_io and SENSOR_sda_io.
    create_bd_intf_port -mode Master -vlnv xilinx.com:interface:iic_rtl:1.0 $sensor
    connect_bd_intf_net [get_bd_intf_ports $sensor] [get_bd_intf_pins capture/pads$n]
    incr n
}

# The other pin of each coupled Pmod pair is held low, as a shield.
new_ip low xlconstant:1.1 {CONST_WIDTH 8 CONST_VAL 0}
create_bd_port -dir O -from 7 -to 0 shield
connect_bd_net [get_bd_pins low/dout] [get_bd_ports shield]
