# Runs a script, and hands each command that Tcl does not know to the process on stdin and stdout.
# Vivado takes every argument as a list, so each goes out as one: a line of JSON, in hexadecimal words.

fconfigure stdin -encoding utf-8

proc unknown args {
    foreach argument $args {
        set words {}
        foreach word $argument {
            binary scan [encoding convertto utf-8 $word] H* digits
            lappend words \"$digits\"
        }
        lappend arguments "\[[join $words ,]\]"
    }
    puts "relay \[[join $arguments ,]\]"
    flush stdout
    set code [gets stdin]
    return -code $code [gets stdin]
}

source [lindex $argv 0]
