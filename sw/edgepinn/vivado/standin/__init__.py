"""A stand-in for Vivado, which runs the real Tcl in tclsh and records the design that it makes."""
