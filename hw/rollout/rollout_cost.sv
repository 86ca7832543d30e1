// Sums each rollout's cost over its terms and its steps. SLOTS rollouts take turns, a step each.
//
// A step takes a cycle for each TERM_LANES terms, and the next must not come sooner. cost_o comes with valid_o
// after a rollout's last step, and counts from bit BREACH_SHIFT the steps that saturated or left a term's limits.
module rollout_cost
  import rollout_pkg::*;
#(
    parameter integer WORDS = 3,
    parameter integer SLOTS = 11
) (
    input logic aclk,
    input logic aresetn,

    input logic                 write_i,
    input logic [          3:0] select_i,
    input logic [         11:0] address_i,
    input logic [WORD_BITS-1:0] data_i,
    input logic [          4:0] terms_i,

    input logic                       valid_i,
    input logic                       first_i,
    input logic                       last_i,
    input logic                       saturated_i,
    input logic [WORDS*WORD_BITS-1:0] words_i,

    output logic                 valid_o,
    output logic [COST_BITS-1:0] cost_o
);
  localparam integer LANE_BITS = $clog2(TERM_LANES), FOLD_BITS = $clog2(MOST_TERMS) - LANE_BITS;
  localparam integer CHAIN = WORDS < 4 ? WORDS : 4;  // The DSP adders that a sum can pass in a cycle.
  localparam integer DOT_CYCLES = WORDS > CHAIN ? 3 : 2;

  logic [WORDS*WORD_BITS-1:0] held_q, words_q;
  logic [FOLD_BITS-1:0] fold_q;
  logic busy_q, first_q, last_q, saturated_q;
  logic [BREACH_SHIFT-1:0] step_q;
  logic breach_q, summed_q, from_zero_q, ends_q;

  wire [TERM_LANES-1:0] beyond;
  wire [COST_BITS-1:0] earlier;
  wire opens, closes, first, last, saturated;
  wire last_fold = 5'({fold_q, {LANE_BITS{1'b1}}}) + 5'd1 >= terms_i;
  wire [COST_BITS-1:0] total = (from_zero_q ? '0 : earlier) + COST_BITS'({breach_q, step_q});

  for (genvar n = 0; n < TERM_LANES; n++) begin : g_lane
    wire [BREACH_SHIFT-1:0] cost, sum;
    wire write = write_i && select_i[LANE_BITS-1:0] == LANE_BITS'(n);
    wire used = 5'({fold_q, LANE_BITS'(n)}) < terms_i;

    cost_term #(.WORDS(WORDS), .FOLD_BITS(FOLD_BITS), .CHAIN(CHAIN), .DOT_CYCLES(DOT_CYCLES)) term (
        .aclk, .write_i(write), .write_fold_i(select_i[LANE_BITS+:FOLD_BITS]), .address_i, .data_i,
        .fold_i(fold_q), .used_i(used), .last_i(last_q), .words_i(words_q), .cost_o(cost), .beyond_o(beyond[n])
    );
    if (n == 0) begin : g_head
      assign sum = cost + (opens ? '0 : step_q);
    end else begin : g_link
      assign sum = cost + g_lane[n-1].sum;
    end
  end

  delay_line #(.BITS(5), .CYCLES(DOT_CYCLES + 6)) marks (
      .aclk, .clear_i(!aresetn), .enable_i(1'b1),
      .data_i({fold_q == '0, busy_q && last_fold, first_q, last_q, saturated_q}),
      .data_o({opens, closes, first, last, saturated})
  );
  delay_line #(.BITS(COST_BITS), .CYCLES(SLOTS)) totals (
      .aclk, .clear_i(1'b0), .enable_i(summed_q), .data_i(total), .data_o(earlier)
  );

  always_ff @(posedge aclk) begin
    if (valid_i) {held_q, first_q, last_q, saturated_q} <= {words_i, first_i, last_i, saturated_i};
    fold_q <= valid_i || !busy_q ? '0 : fold_q + 1'b1;
    busy_q <= valid_i || (busy_q && !last_fold);
    words_q <= held_q;

    step_q <= g_lane[TERM_LANES-1].sum;
    breach_q <= (opens ? saturated : breach_q) || |beyond;
    {summed_q, from_zero_q, ends_q} <= {closes, first, last};

    cost_o <= total;
    valid_o <= summed_q && ends_q;
    if (!aresetn) {busy_q, summed_q, valid_o} <= '0;
  end
endmodule
