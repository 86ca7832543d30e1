# The PYNQ-Z1's pins; docs/wiring.md has the picture. The clock's constraint comes with the Zynq's IP.
# The weak pull-ups only keep an empty bus idle: each sensor needs resistors of its own.

# Pmod A, pins 1, 3, 7 and 9
set_property -dict {PACKAGE_PIN Y18 IOSTANDARD LVCMOS33 PULLUP true} [get_ports camera0_scl_io]
set_property -dict {PACKAGE_PIN Y16 IOSTANDARD LVCMOS33 PULLUP true} [get_ports camera0_sda_io]
set_property -dict {PACKAGE_PIN U18 IOSTANDARD LVCMOS33 PULLUP true} [get_ports camera1_scl_io]
set_property -dict {PACKAGE_PIN W18 IOSTANDARD LVCMOS33 PULLUP true} [get_ports camera1_sda_io]

# Pmod B, pins 1, 3, 7 and 9
set_property -dict {PACKAGE_PIN W14 IOSTANDARD LVCMOS33 PULLUP true} [get_ports camera2_scl_io]
set_property -dict {PACKAGE_PIN T11 IOSTANDARD LVCMOS33 PULLUP true} [get_ports camera2_sda_io]
set_property -dict {PACKAGE_PIN V16 IOSTANDARD LVCMOS33 PULLUP true} [get_ports camera3_scl_io]
set_property -dict {PACKAGE_PIN V12 IOSTANDARD LVCMOS33 PULLUP true} [get_ports camera3_sda_io]

# Arduino SCL and SDA
set_property -dict {PACKAGE_PIN P16 IOSTANDARD LVCMOS33 PULLUP true} [get_ports camera4_scl_io]
set_property -dict {PACKAGE_PIN P15 IOSTANDARD LVCMOS33 PULLUP true} [get_ports camera4_sda_io]

# Arduino IO8 and IO10
set_property -dict {PACKAGE_PIN V17 IOSTANDARD LVCMOS33 PULLUP true} [get_ports imu_scl_io]
set_property -dict {PACKAGE_PIN T16 IOSTANDARD LVCMOS33 PULLUP true} [get_ports imu_sda_io]

# Pins 2, 4, 8 and 10 of Pmods A and B, each coupled to a line above
set_property -dict {PACKAGE_PIN Y19 IOSTANDARD LVCMOS33 DRIVE 4} [get_ports {shield[0]}]
set_property -dict {PACKAGE_PIN Y17 IOSTANDARD LVCMOS33 DRIVE 4} [get_ports {shield[1]}]
set_property -dict {PACKAGE_PIN U19 IOSTANDARD LVCMOS33 DRIVE 4} [get_ports {shield[2]}]
set_property -dict {PACKAGE_PIN W19 IOSTANDARD LVCMOS33 DRIVE 4} [get_ports {shield[3]}]
set_property -dict {PACKAGE_PIN Y14 IOSTANDARD LVCMOS33 DRIVE 4} [get_ports {shield[4]}]
set_property -dict {PACKAGE_PIN T10 IOSTANDARD LVCMOS33 DRIVE 4} [get_ports {shield[5]}]
set_property -dict {PACKAGE_PIN W16 IOSTANDARD LVCMOS33 DRIVE 4} [get_ports {shield[6]}]
set_property -dict {PACKAGE_PIN W13 IOSTANDARD LVCMOS33 DRIVE 4} [get_ports {shield[7]}]

# I2C is asynchronous to the clock, and its inputs are synchronized.
set_false_path -from [get_ports {*_scl_io *_sda_io}]
set_false_path -to [get_ports {*_scl_io *_sda_io}]
