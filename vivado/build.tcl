# Builds the overlay: vivado -mode batch -source build.tcl
# Only if timing is met does board/ get its .bit and .hwh. That folder is then all that the board needs.

source [file join [file dirname [info script]] project.tcl]

# A table that cannot be read would otherwise be only a warning, and hold zeros.
set_msg_config -id {Synth 8-4445} -new_severity ERROR

launch_runs impl_1 -to_step write_bitstream -jobs 4
wait_on_run impl_1
if {[get_property PROGRESS [get_runs impl_1]] ne "100%"} {
    error "synthesis or implementation failed; the first ERROR above says why"
}

open_run impl_1
report_utilization -file utilization.rpt
report_timing_summary -file timing.rpt
set file [open timing.rpt]
set report [read $file]
close $file

# The verdict covers setup, hold and pulse width, but only on paths that have a constraint.
if {![string match {*All user specified timing constraints are met.*} $report]} {
    error "timing is not met; see timing.rpt, and choose a slower clock or a smaller network"
}
foreach check {no_clock unconstrained_internal_endpoints loops latch_loops} {
    if {![string match "*checking $check (0)*" $report]} {
        error "some paths are not timed; see \"checking $check\" in timing.rpt"
    }
}

file copy -force work/overlay.gen/sources_1/bd/overlay/hw_handoff/overlay.hwh board/$overlay_name.hwh
file copy -force work/overlay.runs/impl_1/overlay_wrapper.bit board/$overlay_name.bit
puts "Timing is met. Copy the folder [file join [pwd] board] to the board."
