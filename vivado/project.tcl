# Makes the Vivado project, in work/. To look at the design: vivado -source project.tcl

cd [file dirname [info script]]
source settings.tcl

if {![string match 2024.1* [version -short]]} {
    error "this is Vivado [version -short]; PYNQ 3.1 and this design's IP need Vivado 2024.1"
}
if {![regexp {^[-A-Za-z0-9_.:/]+$} [pwd]]} {
    error "Vivado cannot be trusted with the path [pwd]; use one of letters, digits and _.- alone"
}

create_project -force -part xc7z020clg400-1 overlay work
add_files -norecurse [lsort [glob rtl/*]]
add_files -fileset constrs_1 -norecurse pynq-z1.xdc
update_compile_order -fileset sources_1

create_bd_design overlay
source design/overlay.tcl

# One synthesis of the whole, so that our modules see their packages and tables.
set_property SYNTH_CHECKPOINT_MODE None [get_files overlay.bd]
make_wrapper -files [get_files overlay.bd] -import -fileset sources_1 -top
set_property top overlay_wrapper [get_filesets sources_1]
update_compile_order -fileset sources_1
