// The bit level of a sensor's I2C port, with the faults that belong there.
//
// write_o delivers a byte as its last bit arrives. fetch_o asks for one, which data_i must hold a cycle
// later. With either, position_o counts the bytes between the address and this one.
module i2c_target #(
    parameter integer CLOCK_HZ = 100_000_000
) (
    input logic aclk,

    input logic       on_i,
    input logic [6:0] address_i,
    input logic       general_call_i,
    input int         nack_byte_i,       // Counted from 1 at the first address of a transfer.
    input logic       miss_restart_i,
    input int         stretch_cycles_i,  // After each acknowledged byte.

    input  logic scl_i,
    input  logic sda_i,
    output logic scl_pull_o,
    output logic sda_pull_o,

    output logic       write_o,
    output logic       general_o,
    output logic       fetch_o,
    output int         position_o,
    output logic [7:0] data_o,
    input  logic [7:0] data_i
);
  localparam integer IDLE = 0, ADDRESS = 1, WRITING = 2, READING = 3;
  localparam integer SETUP_CYCLES = CLOCK_HZ / 500_000;

  logic scl, sda, rose, started, stopped;
  i2c_lines #(.CLOCK_HZ(CLOCK_HZ)) lines (
      .aclk, .scl_i, .sda_i, .scl_o(scl), .sda_o(sda), .rose_o(rose), .start_o(started), .stop_o(stopped),
      .latency_o()
  );

  integer state = IDLE, clocks = 0, received = 0, stretch = 0;
  logic [7:0] bits = '0;
  logic scl_q = 1'b1, acknowledging = 1'b0, pulling = 1'b0;

  initial {scl_pull_o, sda_pull_o, write_o, fetch_o} = '0;

  always @(posedge aclk) begin
    {write_o, fetch_o} <= '0;
    if (stretch != 0) stretch = stretch - 1;

    if (!on_i || stopped) begin
      state = IDLE;
      received = 0;
      stretch = 0;
      pulling = 1'b0;
    end else if (started && !(miss_restart_i && state != IDLE)) begin
      state = ADDRESS;
      clocks = 0;
      pulling = 1'b0;
    end else if (state != IDLE && rose) begin
      clocks = clocks + 1;
      bits   = {bits[6:0], sda};
      if (clocks == 8) acknowledging = state != READING;
      if (clocks == 8 && state != READING) begin
        received = received + 1;
        if (received == nack_byte_i) begin
          state = IDLE;
        end else if (state == WRITING) begin
          {write_o, data_o} <= {1'b1, bits};
          position_o <= position_o + 1;
        end else begin
          state = bits[0] ? READING : WRITING;
          if (bits[7:1] != address_i && !(general_call_i && bits == 0)) state = IDLE;
          general_o  <= bits == 0;
          position_o <= -1;
        end
      end else if (clocks == 9 && state == READING) begin
        if (sda) state = IDLE;
        fetch_o <= !sda;
        position_o <= position_o + 1;
      end
    end else if (state != IDLE && scl_q && !scl) begin
      if (clocks == 9) begin
        clocks  = 0;
        stretch = stretch_cycles_i;
      end
      pulling = clocks == 8 ? acknowledging : state == READING && !data_i[7-clocks];
    end

    scl_q <= scl;
    scl_pull_o <= stretch != 0;
    // The next bit is wrong until shortly before a stretch ends, which catches a controller that samples early.
    sda_pull_o <= stretch > SETUP_CYCLES && state == READING ? !pulling : pulling;
  end
endmodule
