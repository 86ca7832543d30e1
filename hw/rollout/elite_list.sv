// The ELITE cheapest rollouts so far, in order; of two that cost the same, the earlier comes first.
//
// It takes a rollout in any cycle. rotate_i moves the dearest, which cost_o and rollout_o show, to the front,
// so ELITE rotations show them all and restore the order.
module elite_list
  import rollout_pkg::*;
(
    input logic aclk,
    input logic clear_i,

    input logic                 valid_i,
    input logic [COST_BITS-1:0] cost_i,
    input logic [         11:0] rollout_i,

    input  logic                 rotate_i,
    output logic [COST_BITS-1:0] cost_o,
    output logic [         11:0] rollout_o,
    output logic [COST_BITS-1:0] front_o
);
  wire [COST_BITS+11:0] newcomer = rotate_i ? {cost_o, rollout_o} : {cost_i, rollout_i};

  for (genvar n = 0; n < ELITE; n++) begin : g_rank
    logic [COST_BITS-1:0] cost_q;
    logic [11:0] rollout_q;
    wire [COST_BITS+11:0] successor;
    wire yields = rotate_i || (valid_i && cost_i < cost_q);

    if (n == 0) begin : g_front
      assign successor = newcomer;
    end else begin : g_behind
      assign successor = g_rank[n-1].yields ? {g_rank[n-1].cost_q, g_rank[n-1].rollout_q} : newcomer;
    end

    always_ff @(posedge aclk) begin
      if (yields) {cost_q, rollout_q} <= successor;
      if (clear_i) cost_q <= '1;
    end
  end

  assign {cost_o, rollout_o, front_o} = {g_rank[ELITE-1].cost_q, g_rank[ELITE-1].rollout_q, g_rank[0].cost_q};
endmodule
