// The accelerator's registers. Written by `make registers` from sw/edgepinn/board/registers/accelerator.py.

/* verilator lint_off UNUSEDPARAM */
package accelerator_pkg;

  localparam integer ID = 'h0;

  localparam integer STATUS = 'h4;
  localparam integer STATUS_IDLE = 0;
  localparam integer STATUS_LOADING = 1;
  localparam integer STATUS_SATURATED = 2;

  localparam integer CONTROL = 'h8;
  localparam integer CONTROL_LOAD = 0;
  localparam integer CONTROL_CLEAR = 1;

  localparam integer WORD_HIGH = 'hC;

  localparam integer WORD = 'h10;
endpackage
/* verilator lint_on UNUSEDPARAM */
