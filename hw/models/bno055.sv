// Page 0 of a BNO055 behind an i2c_target: its modes, and 100 samples a second outside CONFIG.
//
// One burst reads one sample, and separate reads may not. Settings change only in CONFIG, where the
// outputs are zero. A quarter of all bytes are stretched by up to 32 us.
module bno055 #(
    parameter integer CLOCK_HZ = 100_000_000
) (
    input logic   aclk,
    input logic   on_i,
    input longint cycle_i,
    input longint pace_i,
    input int     seed_i,

    output logic       answering_o,
    output int         stretch_ns_o,
    input  logic       write_i,
    input  logic       fetch_i,
    input  int         position_i,
    input  logic [7:0] data_i,
    output logic [7:0] data_o
);
  localparam integer CHIP_ID = 'h00, PAGE = 'h07, DATA = 'h08, SYSTEM_STATUS = 'h39, UNITS = 'h3B, MODE = 'h3D;
  localparam integer TRIGGER = 'h3F, DATA_BYTES = 46, CONFIG = 0, FIRST_FUSION = 8, RESET = 5;
  localparam integer SAMPLE_US = 10_000, INTO_CONFIG_US = 19_000, OUT_OF_CONFIG_US = 7000, RESET_US = 650_000;

  /* verilator public_flat_rw_on */
  logic [7:0] registers[128];
  logic use_scene = 1'b0;
  logic [7:0] scene[DATA_BYTES];
  integer samples = 0;
  longint sample_cycle = 0;
  /* verilator public_off */

  logic [7:0] latest[DATA_BYTES];
  logic [15:0] word;
  logic [31:0] random = '0;
  logic [6:0] pointer = '0;
  logic [3:0] mode = CONFIG;  // The one in force, which follows the register at `due`.
  logic was_on = 1'b0, waiting = 1'b0;
  longint due = 0;

  initial {answering_o, stretch_ns_o} = '0;

  task automatic wake_in(input longint microseconds);
    due = cycle_i + sensor_pkg::cycles(microseconds, CLOCK_HZ, pace_i);
    waiting = 1'b1;
  endtask

  task automatic restart(input longint microseconds);
    for (int index = 0; index < 128; index++) registers[index] = '0;
    registers[CHIP_ID] = 8'hA0;
    registers[UNITS] = 8'h80;
    mode = CONFIG;
    answering_o <= 1'b0;
    wake_in(microseconds);
  endtask

  task automatic store;
    if (pointer == PAGE) begin
      registers[PAGE] = data_i;
    end else if (registers[PAGE] == 0) begin
      if (pointer == TRIGGER && data_i[RESET]) begin
        restart(RESET_US);
      end else if (pointer == MODE) begin
        registers[MODE] = data_i;
        if (data_i[3:0] != mode) wake_in(data_i[3:0] == CONFIG ? INTO_CONFIG_US : OUT_OF_CONFIG_US);
      end else if (pointer >= UNITS && mode == CONFIG) begin
        registers[pointer] = data_i;
      end
    end
  endtask

  task automatic wake;
    answering_o <= 1'b1;
    mode = registers[MODE][3:0];
    registers[SYSTEM_STATUS] = mode == CONFIG ? 0 : mode >= FIRST_FUSION ? 5 : 6;
    for (int index = 0; index < DATA_BYTES; index++) begin
      word = sensor_pkg::word(seed_i, samples, index / 2);
      latest[index] = mode == CONFIG ? '0 : use_scene ? scene[index] : word[8*(index%2)+:8];
    end
    waiting = 1'b0;
    if (mode != CONFIG) begin
      sample_cycle = cycle_i;
      samples = samples + 1;
      wake_in(SAMPLE_US);
    end
  endtask

  always @(posedge aclk) begin
    if (on_i && !was_on) begin
      random = seed_i;
      restart(0);
    end else if (on_i) begin
      if (write_i || fetch_i) begin
        random = random * 1_664_525 + 1_013_904_223;
        stretch_ns_o <= random[31:30] == 0 ? 32'(random[29:15]) : 0;
        if (fetch_i && position_i == 0)
          for (int index = 0; index < DATA_BYTES; index++) registers[DATA+index] = latest[index];
        if (fetch_i) data_o <= registers[PAGE] == 0 || pointer == PAGE ? registers[pointer] : '0;
        else if (position_i != 0) store();
        pointer = write_i && position_i == 0 ? data_i[6:0] : pointer + 1'b1;
      end
      if (waiting && cycle_i >= due) wake();
    end
    was_on = on_i;
  end
endmodule
