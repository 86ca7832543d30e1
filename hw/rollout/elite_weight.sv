// 2^(11 - excess / temperature), in straight lines between whole powers, five cycles after a cost.
//
// A run of costs opens with the dearest, and least_i. Its temperature is an eighth of the power of two above
// their difference, so no division is needed.
module elite_weight
  import rollout_pkg::*;
(
    input  logic                 aclk,
    input  logic                 opens_i,
    input  logic [COST_BITS-1:0] least_i,
    input  logic [COST_BITS-1:0] cost_i,
    output logic [         11:0] weight_o
);
  function automatic [5:0] bit_length(input [COST_BITS-1:0] value);
    bit_length = '0;
    for (int n = 0; n < COST_BITS; n++) if (value[n]) bit_length = 6'(n + 1);
  endfunction

  logic [COST_BITS-1:0] least_q, cost_q, excess_q, waiting_q;
  logic [5:0] spread_bits_q, level_q;
  logic [1:0] opens_q;

  always_ff @(posedge aclk) begin
    opens_q <= {opens_q[0], opens_i};
    if (opens_i) least_q <= least_i;
    cost_q <= cost_i;

    excess_q <= cost_q - least_q;

    if (opens_q[1]) spread_bits_q <= bit_length(excess_q);
    waiting_q <= excess_q;

    level_q <= 6'({waiting_q, 6'b0} >> spread_bits_q);

    weight_o <= {5'd16 - 5'(level_q[2:0]), 7'b0} >> level_q[5:3];
  end
endmodule
