// An MLX90640 behind an i2c_target, from its datasheet and Melexis's driver notes.
//
// A measurement takes its rate and pattern from the control register as it begins. As it ends, it writes
// its subpage's pixels and the auxiliary words and raises the ready flag, whoever is reading.
module mlx90640 #(
    parameter integer CLOCK_HZ = 100_000_000,
    parameter integer SEED = 0
) (
    input logic   aclk,
    input logic   on_i,
    input longint cycle_i,
    input longint pace_i,
    input int     seed_i,
    input int     period_ns_i,

    output logic [6:0] address_o,
    input  logic       write_i,
    input  logic       general_i,
    input  logic       fetch_i,
    input  int         position_i,
    input  logic [7:0] data_i,
    output logic [7:0] data_o
);
  localparam integer WORDS = 832, PIXELS = 768, COLUMNS = 32;
  localparam integer RAM = 'h0400, EEPROM = 'h2400, STATUS = 'h8000, CONTROL = 'h800D;
  localparam integer READY = 3, OVERWRITE = 4;
  localparam integer SUBPAGES = 0, HOLD = 2, REPEAT = 3, SELECT = 4, CHESS = 12, TRIGGER = 15;
  localparam integer EEPROM_SERIAL = 'hEE, EEPROM_CONTROL = 12, EEPROM_PERIOD_NS = 2500, WARM_UP_US = 80_000;

  /* verilator public_flat_rw_on */
  logic [6:0] address = 7'h33;
  logic [15:0] control = '0, status = '0;
  logic [15:0] eeprom[WORDS];
  logic use_scene = 1'b0;
  logic [15:0] scene[2*WORDS];  // What subpage 0 measures, then subpage 1.
  integer subpages = 0;
  longint ready_cycle = 0, trigger_cycle = 0;
  longint ready_log[64];
  logic [7:0] subpage_log[64];
  integer forbidden_writes = 0, eeprom_writes = 0, eeprom_too_fast = 0;
  /* verilator public_off */

  logic [15:0] ram[WORDS];
  logic [15:0] pointer = '0, word = '0;
  logic was_on = 1'b0, subpage = 1'b0, chess = 1'b0;
  longint due = 0;

  assign address_o = address;

  initial begin
    for (int index = 0; index < WORDS; index++) eeprom[index] = sensor_pkg::word(SEED, EEPROM_SERIAL, index);
    eeprom[EEPROM_CONTROL] = 16'h1901;
  end

  task automatic measure(input logic next, input longint delay_us);
    subpage = control[REPEAT] ? control[SELECT] : control[SUBPAGES] && next;
    chess = control[CHESS];
    due = cycle_i + sensor_pkg::cycles(delay_us + (2_000_000 >> control[9:7]), CLOCK_HZ, pace_i);
  endtask

  task automatic publish;
    if (!control[HOLD] || status[OVERWRITE]) begin
      for (int index = 0; index < WORDS; index++) begin
        if (index >= PIXELS || 1'(index / COLUMNS ^ (chess ? index : 0)) == subpage)
          ram[index] = use_scene ? scene[subpage*WORDS+index] : sensor_pkg::word(seed_i, subpages, index);
      end
    end
    status[0] = subpage;
    status[READY] = 1'b1;
    ready_log[subpages%64] = cycle_i;
    subpage_log[subpages%64] = 8'(subpage);
    ready_cycle = cycle_i;
    subpages = subpages + 1;
  endtask

  task automatic load;
    word = pointer == STATUS ? status : pointer == CONTROL ? control : '0;
    if (pointer >= RAM && pointer < RAM + WORDS) word = ram[pointer-RAM];
    if (pointer >= EEPROM && pointer < EEPROM + WORDS) begin
      word = period_ns_i < EEPROM_PERIOD_NS ? '1 : eeprom[pointer-EEPROM];
      if (period_ns_i < EEPROM_PERIOD_NS) eeprom_too_fast = eeprom_too_fast + 1;
    end
  endtask

  // The ready flag can only be cleared, and the start bit reads back as 0.
  task automatic store;
    if (pointer == STATUS) status[OVERWRITE:READY] = {word[OVERWRITE], word[READY] && status[READY]};
    else if (pointer == CONTROL) control = word;
    else forbidden_writes = forbidden_writes + 1;
    if (pointer >= EEPROM && pointer < EEPROM + WORDS) begin
      eeprom[pointer-EEPROM] = word;
      eeprom_writes = eeprom_writes + 1;
    end
  endtask

  always @(posedge aclk) begin
    if (on_i && !was_on) begin
      for (int index = 0; index < WORDS; index++) ram[index] = '0;
      {status, control} = {16'h0, eeprom[EEPROM_CONTROL]};
      measure(1'b0, WARM_UP_US);
    end else if (on_i) begin
      if (fetch_i && position_i[0]) begin
        data_o <= word[7:0];
        pointer = pointer + 1'b1;
      end else if (fetch_i) begin
        load();
        data_o <= word[15:8];
      end else if (write_i && general_i) begin
        if (position_i == 0 && data_i == 8'h06 && control[TRIGGER]) begin
          control[TRIGGER] = 1'b0;
          trigger_cycle = cycle_i;
          measure(1'b0, 0);
        end
      end else if (write_i) begin
        word = {word[7:0], data_i};
        if (position_i == 1) begin
          pointer = word;
        end else if (position_i[0]) begin
          store();
          pointer = pointer + 1'b1;
        end
      end
      if (cycle_i >= due) begin
        publish();
        measure(!subpage, 0);
      end
    end
    was_on = on_i;
  end
endmodule
