// An AMG8833 behind an i2c_target: 64 pixels of 12 bits, low byte first, 10 times or once a second.
module amg8833 #(
    parameter integer CLOCK_HZ = 100_000_000
) (
    input logic   aclk,
    input logic   on_i,
    input longint cycle_i,
    input longint pace_i,
    input int     seed_i,

    input  logic       write_i,
    input  logic       fetch_i,
    input  int         position_i,
    input  logic [7:0] data_i,
    output logic [7:0] data_o
);
  localparam integer POWER = 'h00, FRAME_RATE = 'h02, THERMISTOR = 'h0E, PIXELS = 'h80;
  localparam logic [15:0] ROOM_TEMPERATURE = 25 * 16;

  /* verilator public_flat_rw_on */
  logic [7:0] registers[256];
  logic use_scene = 1'b0;
  logic [15:0] scene[64];
  integer frames = 0;
  longint frame_cycle = 0;
  /* verilator public_off */

  logic [15:0] pixel;
  logic [7:0] pointer = '0;
  logic was_on = 1'b0;
  longint due = 0;

  always @(posedge aclk) begin
    if (on_i && !was_on) begin
      for (int index = 0; index < 256; index++) registers[index] = '0;
      registers[THERMISTOR] = ROOM_TEMPERATURE[7:0];
      registers[THERMISTOR+1] = ROOM_TEMPERATURE[15:8];
    end else if (on_i && write_i && position_i == 0) begin
      pointer = data_i;
    end else if (on_i && (write_i || fetch_i)) begin
      if (fetch_i) data_o <= registers[pointer];
      else if (pointer < THERMISTOR) registers[pointer] = data_i;
      pointer = pointer + 1'b1;
    end

    if (on_i && (!was_on || cycle_i >= due)) begin
      if (was_on && registers[POWER] == 0) begin
        for (int index = 0; index < 64; index++) begin
          pixel = use_scene ? scene[index] : sensor_pkg::word(seed_i, frames, index);
          registers[PIXELS+2*index] = pixel[7:0];
          registers[PIXELS+2*index+1] = {4'b0, pixel[11:8]};
        end
        frame_cycle = cycle_i;
        frames = frames + 1;
      end
      due = cycle_i + sensor_pkg::cycles(registers[FRAME_RATE][0] ? 1_000_000 : 100_000, CLOCK_HZ, pace_i);
    end
    was_on = on_i;
  end
endmodule
