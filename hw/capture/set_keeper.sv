// Turns every camera's banks at once at the end of each period, and lends the full one to the reader.
//
// While the reader holds its bank there is no swap: the set that was filling is lost whole. A set that
// was never taken is lost to the next. Either way its number is skipped, and it is counted.
module set_keeper (
    input logic aclk,
    input logic aresetn,
    input logic microsecond_i,
    input logic [31:0] time_i,

    input logic        restart_i,
    input logic [23:0] period_i,   // microseconds; zero for no sets
    input logic        take_i,
    input logic        give_back_i,

    output logic        turn_o,
    output logic        swap_o,
    output logic        ready_o,
    output logic        held_o,
    output logic [31:0] sequence_o,
    output logic [31:0] swapped_o,
    output logic [31:0] lost_o
);
  logic [23:0] period_q, elapsed_q;
  logic [31:0] periods_q;
  logic over_q;

  wire last = elapsed_q == period_q;

  assign turn_o = over_q || restart_i;
  assign swap_o = over_q && !held_o;

  always_ff @(posedge aclk) begin
    over_q <= microsecond_i && last && period_q != '0;
    if (microsecond_i) elapsed_q <= last ? 24'd1 : elapsed_q + 1'b1;

    if (over_q) begin
      periods_q <= periods_q + 1'b1;
      if (held_o || ready_o) lost_o <= lost_o + 1'b1;
    end
    if (swap_o) begin
      ready_o <= 1'b1;
      sequence_o <= periods_q;
      swapped_o <= time_i;
    end
    // A take in the cycle of a swap gets the new set.
    if (take_i && ready_o) begin
      ready_o <= 1'b0;
      held_o  <= 1'b1;
    end
    if (give_back_i) held_o <= 1'b0;

    if (restart_i || !aresetn) begin
      period_q <= aresetn ? period_i : '0;
      elapsed_q <= 24'd1;
      over_q <= 1'b0;
      periods_q <= '0;
      lost_o <= '0;
      ready_o <= 1'b0;
    end
    if (!aresetn) begin
      held_o <= 1'b0;
      sequence_o <= '0;
      swapped_o <= '0;
    end
  end
endmodule
