// The capture block's registers. Written by `make registers` from sw/edgepinn/board/registers/capture.py.

/* verilator lint_off UNUSEDPARAM */
package capture_pkg;
  localparam integer HARDWARE_ID = 'hEDCA0001;
  localparam integer BANK_SLOTS = 'h3;
  localparam integer SLOT_WORDS = 'h200;
  localparam integer EPOCH_SHIFT = 'h18;
  localparam integer TICK_MICROSECONDS = 'h64;
  localparam integer OP_JUMP_IF_NONE = 'h0;
  localparam integer OP_JUMP_IF_ANY = 'h1;
  localparam integer OP_JUMP_IF_TIMER = 'h2;
  localparam integer OP_CATCH = 'h3;
  localparam integer OP_TIMER = 'h4;
  localparam integer OP_FLAG = 'h5;
  localparam integer OP_MARK = 'h6;
  localparam integer OP_STORE = 'h7;
  localparam integer OP_COMMIT = 'h8;
  localparam integer OP_POKE = 'h9;
  localparam integer OP_RECEIVE = 'hA;
  localparam integer OP_FINISH = 'hB;
  localparam integer SOURCE_WORD = 'h0;
  localparam integer SOURCE_TIME = 'h1;
  localparam integer SOURCE_MARK = 'h2;
  localparam integer SOURCE_EPOCH = 'h3;
  localparam integer FAULT_TORN = 'h1;
  localparam integer FAULT_LOOSE_STAMP = 'h2;
  localparam integer FAULT_MISSED = 'h4;
  localparam integer FAULT_NACK = 'h8;
  localparam integer FAULT_STUCK_SDA = 'h10;
  localparam integer FAULT_STUCK_SCL = 'h20;
  localparam integer FAULT_TIMEOUT = 'h40;
  localparam integer FAULT_BLOCKED_WRITE = 'h80;
  localparam integer FAULT_SILENT = 'h100;
  localparam integer FAULT_LOST_ARBITRATION = 'h200;
  localparam integer FAULT_UNTRIGGERED = 'h400;
  localparam integer FAULT_RESTARTED = 'h800;

  localparam integer ID = 'h0;

  localparam integer CAMERA_COUNT = 'h4;

  localparam integer CLOCK = 'h8;

  localparam integer TIME = 'hC;

  localparam integer EPOCH = 'h10;

  localparam integer RUN = 'h14;

  localparam integer PERIOD = 'h1C;

  localparam integer SET = 'h20;
  localparam integer SET_HELD = 0;
  localparam integer SET_READY = 1;

  localparam integer SEQUENCE = 'h24;

  localparam integer SWAPPED = 'h28;

  localparam integer LOST = 'h2C;

  localparam integer IMU_HEAD = 'h30;

  localparam integer IMU_TAIL = 'h34;

  localparam integer BUS = 'h100;
  localparam integer BUS_COUNT = 9;
  localparam integer BUS_STRIDE = 'h4;
  localparam integer BUS_FAULTS = 0;
  localparam integer BUS_FAULTS_BITS = 12;
  localparam integer BUS_SUBPAGES = 16;
  localparam integer BUS_SUBPAGES_BITS = 2;
  localparam integer BUS_RUNNING = 24;

  localparam integer CORE = 'h2000;
  localparam integer CORE_COUNT = 9;
  localparam integer CORE_STRIDE = 'h200;

  localparam integer IMU = 'h4000;
  localparam integer IMU_COUNT = 128;
  localparam integer IMU_STRIDE = 'h40;

  localparam integer PROGRAM = 'h8000;
  localparam integer PROGRAM_COUNT = 9;
  localparam integer PROGRAM_STRIDE = 'h800;

  localparam integer BANK = 'h10000;
  localparam integer BANK_COUNT = 8;
  localparam integer BANK_STRIDE = 'h2000;

  localparam integer INSTRUCTION_VALUE = 0;
  localparam integer INSTRUCTION_VALUE_BITS = 16;
  localparam integer INSTRUCTION_PLACE = 16;
  localparam integer INSTRUCTION_PLACE_BITS = 10;
  localparam integer INSTRUCTION_OP = 28;
  localparam integer INSTRUCTION_OP_BITS = 4;
endpackage
/* verilator lint_on UNUSEDPARAM */
