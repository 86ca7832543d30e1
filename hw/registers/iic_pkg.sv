// The I2C controller's registers. Written by `make registers` from sw/edgepinn/board/registers/iic.py.

/* verilator lint_off UNUSEDPARAM */
package iic_pkg;
  localparam integer RESET_KEY = 'hA;
  localparam integer FIFO_DEPTH = 'h10;
  localparam integer TIMING_BITS = 'hA;
  localparam integer CLOCK_OVERHEAD = 'h8;

  localparam integer GIE = 'h1C;
  localparam integer GIE_ENABLE = 31;

  localparam integer ISR = 'h20;
  localparam integer ISR_ARBITRATION_LOST = 0;
  localparam integer ISR_NACK = 1;
  localparam integer ISR_TX_EMPTY = 2;
  localparam integer ISR_RX_FULL = 3;
  localparam integer ISR_BUS_FREE = 4;
  localparam integer ISR_ADDRESSED = 5;
  localparam integer ISR_NOT_ADDRESSED = 6;
  localparam integer ISR_TX_HALF = 7;

  localparam integer IER = 'h28;

  localparam integer SOFTR = 'h40;

  localparam integer CR = 'h100;
  localparam integer CR_ENABLE = 0;
  localparam integer CR_TX_RESET = 1;
  localparam integer CR_MSMS = 2;
  localparam integer CR_TRANSMIT = 3;
  localparam integer CR_TXAK = 4;
  localparam integer CR_RSTA = 5;
  localparam integer CR_GENERAL_CALL = 6;

  localparam integer SR = 'h104;
  localparam integer SR_BUSY = 2;
  localparam integer SR_TX_FULL = 4;
  localparam integer SR_RX_FULL = 5;
  localparam integer SR_RX_EMPTY = 6;
  localparam integer SR_TX_EMPTY = 7;

  localparam integer TX_FIFO = 'h108;
  localparam integer TX_FIFO_DATA = 0;
  localparam integer TX_FIFO_DATA_BITS = 8;
  localparam integer TX_FIFO_START = 8;
  localparam integer TX_FIFO_STOP = 9;

  localparam integer RX_FIFO = 'h10C;

  localparam integer TX_OCCUPANCY = 'h114;

  localparam integer RX_OCCUPANCY = 'h118;

  localparam integer RX_THRESHOLD = 'h120;

  localparam integer GPO = 'h124;

  localparam integer TSUSTA = 'h128;

  localparam integer TSUSTO = 'h12C;

  localparam integer THDSTA = 'h130;

  localparam integer TSUDAT = 'h134;

  localparam integer TBUF = 'h138;

  localparam integer THIGH = 'h13C;

  localparam integer TLOW = 'h140;

  localparam integer THDDAT = 'h144;
endpackage
/* verilator lint_on UNUSEDPARAM */
