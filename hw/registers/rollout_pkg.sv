// The rollout engine's registers. Written by `make registers` from sw/edgepinn/board/registers/rollout.py.

/* verilator lint_off UNUSEDPARAM */
package rollout_pkg;
  localparam integer WORD_BITS = 'h18;
  localparam integer FACTOR_BITS = 'h12;
  localparam integer COEFFICIENT_FRACTION = 'hF;
  localparam integer SQUARE_DROP = 'h4;
  localparam integer BREACH_SHIFT = 'h2A;
  localparam integer COST_BITS = 'h33;
  localparam integer ROUNDS = 'h8;
  localparam integer ELITE = 'h20;
  localparam integer TERM_LANES = 'h2;
  localparam integer MOST_TERMS = 'h10;
  localparam integer MOST_STEPS = 'h100;
  localparam integer MOST_ROLLOUTS = 'h1000;

  localparam integer START = 'h100;

  localparam integer PROGRESS = 'h104;
  localparam integer PROGRESS_BUSY = 0;
  localparam integer PROGRESS_DONE = 1;

  localparam integer ELAPSED = 'h108;

  localparam integer COST_LOW = 'h10C;

  localparam integer COST_HIGH = 'h110;

  localparam integer ROLLOUTS = 'h114;

  localparam integer HORIZON = 'h118;

  localparam integer TERMS = 'h11C;

  localparam integer SELECT = 'h120;

  localparam integer GAIN = 'h130;

  localparam integer SHIFT = 'h134;

  localparam integer DRIFT = 'h138;

  localparam integer WRAPS = 'h13C;

  localparam integer LEAST = 'h140;

  localparam integer MOST = 'h144;

  localparam integer NARROWING = 'h148;

  localparam integer BIAS = 'h150;

  localparam integer ROOT = 'h154;

  localparam integer LAST_ROOT = 'h158;

  localparam integer FLOOR = 'h15C;

  localparam integer CEILING = 'h160;

  localparam integer COEFFICIENT = 'h180;
  localparam integer COEFFICIENT_COUNT = 32;
  localparam integer COEFFICIENT_STRIDE = 'h4;

  localparam integer INPUT = 'h200;
  localparam integer INPUT_COUNT = 32;
  localparam integer INPUT_STRIDE = 'h4;

  localparam integer COMMAND = 'h400;
  localparam integer COMMAND_COUNT = 256;
  localparam integer COMMAND_STRIDE = 'h4;
endpackage
/* verilator lint_on UNUSEDPARAM */
