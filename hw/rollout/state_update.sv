// One state's next word, five cycles after the network's sum for its rate. An angle wraps; any other saturates.
module state_update
  import rollout_pkg::*;
#(
    parameter integer SUM_BITS  = 31,
    parameter integer RATE_DROP = 6
) (
    input logic aclk,

    input logic                 write_i,  // To this state's registers.
    input logic [         11:0] address_i,
    input logic [WORD_BITS-1:0] data_i,

    input  logic signed [ SUM_BITS-1:0] sum_i,
    input  logic signed [WORD_BITS-1:0] state_i,
    output logic        [WORD_BITS-1:0] state_o,
    output logic                        saturated_o
);
  localparam integer RATE_BITS = 25, BITS = RATE_BITS + FACTOR_BITS;

  logic signed [FACTOR_BITS-1:0] gain_q;
  logic signed [WORD_BITS-1:0] drift_q, state_q;
  logic [4:0] shift_q;
  logic wraps_q;
  logic signed [RATE_BITS-1:0] rate_q;
  logic signed [WORD_BITS:0] drifted_q, waiting_q;
  logic signed [BITS-1:0] product_q, change_q, moved_q;

  wire [BITS-WORD_BITS:0] signs = moved_q[BITS-1:WORD_BITS-1];
  wire outside = !wraps_q && signs != '0 && !(&signs);

  always_ff @(posedge aclk) begin
    if (write_i && address_i == 12'(GAIN)) gain_q <= data_i[FACTOR_BITS-1:0];
    if (write_i && address_i == 12'(SHIFT)) shift_q <= data_i[4:0];
    if (write_i && address_i == 12'(DRIFT)) drift_q <= data_i;
    if (write_i && address_i == 12'(WRAPS)) wraps_q <= data_i[0];

    rate_q <= RATE_BITS'(sum_i >>> RATE_DROP);
    state_q <= state_i;

    product_q <= rate_q * gain_q;
    drifted_q <= {state_q[WORD_BITS-1], state_q} + {drift_q[WORD_BITS-1], drift_q};

    change_q <= product_q >>> shift_q;
    waiting_q <= drifted_q;

    moved_q <= BITS'(waiting_q) + change_q;

    state_o <= outside ? {moved_q[BITS-1], {WORD_BITS - 1{!moved_q[BITS-1]}}} : moved_q[WORD_BITS-1:0];
    saturated_o <= outside;
  end
endmodule
