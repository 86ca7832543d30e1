// The one time base: microseconds since reset, and the pulses that pace the sequencers.
module time_base #(
    parameter integer CLOCK_HZ = 100_000_000  // a whole number of MHz
) (
    input logic aclk,
    input logic aresetn,

    output logic [31:0] time_o,
    output logic [31:0] epoch_o,
    output logic        microsecond_o,
    output logic        tick_o,         // every TICK_MICROSECONDS
    output logic        overdue_o       // every 16.384 ms
);
  import capture_pkg::*;

  localparam integer CYCLES = CLOCK_HZ / 1_000_000;

  logic [$clog2(CYCLES)-1:0] cycles_q;
  logic [$clog2(TICK_MICROSECONDS)-1:0] microseconds_q;
  logic [EPOCH_SHIFT+31:0] now_q;  // wraps after 2,283 years

  assign time_o  = now_q[31:0];
  assign epoch_o = now_q[EPOCH_SHIFT+:32];

  wire last_cycle = 32'(cycles_q) == CYCLES - 1;
  wire last_microsecond = 32'(microseconds_q) == TICK_MICROSECONDS - 1;

  always_ff @(posedge aclk) begin
    cycles_q <= last_cycle ? '0 : cycles_q + 1'b1;
    microsecond_o <= last_cycle;
    tick_o <= microsecond_o && last_microsecond;
    overdue_o <= microsecond_o && &now_q[13:0];
    if (microsecond_o) begin
      now_q <= now_q + 1'b1;
      microseconds_q <= last_microsecond ? '0 : microseconds_q + 1'b1;
    end

    if (!aresetn) begin
      cycles_q <= '0;
      microseconds_q <= '0;
      now_q <= '0;
      microsecond_o <= 1'b0;
    end
  end
endmodule
