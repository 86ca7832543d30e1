// The weighted mean, rounded down, of each run of ELITE values from opens_i to closes_i, one a cycle.
//
// The division takes a cycle for each bit, WORD_BITS + 3 after closes_i in all, while the next run is summed.
module weighted_mean
  import rollout_pkg::*;
(
    input logic aclk,
    input logic aresetn,

    input logic                 opens_i,
    input logic                 closes_i,
    input logic [WORD_BITS-1:0] value_i,
    input logic [         11:0] weight_i,

    output logic                 valid_o,
    output logic [WORD_BITS-1:0] mean_o
);
  localparam integer TOTAL_BITS = 12 + $clog2(ELITE), SUM_BITS = TOTAL_BITS + WORD_BITS;
  // With its sign inverted a word is unsigned, and so the division is.
  localparam logic [WORD_BITS-1:0] SIGN = {1'b1, {WORD_BITS - 1{1'b0}}};

  logic [WORD_BITS+11:0] product_q;
  logic [SUM_BITS-1:0] sum_q;
  logic [TOTAL_BITS-1:0] total_q, divisor_q, remainder_q;
  logic [WORD_BITS-1:0] bits_q;  // The dividend's leave at the top, as the quotient's come in.
  logic [11:0] weight_q;
  logic opens_q;

  wire summed;
  wire [WORD_BITS-1:0] raised = value_i ^ SIGN;
  wire [TOTAL_BITS:0] trial = {remainder_q, bits_q[WORD_BITS-1]};
  wire fits = trial >= {1'b0, divisor_q};

  delay_line #(.BITS(1), .CYCLES(2)) summing (
      .aclk, .clear_i(!aresetn), .enable_i(1'b1), .data_i(closes_i), .data_o(summed)
  );
  delay_line #(.BITS(1), .CYCLES(WORD_BITS + 1)) dividing (
      .aclk, .clear_i(!aresetn), .enable_i(1'b1), .data_i(summed), .data_o(valid_o)
  );

  always_ff @(posedge aclk) begin
    product_q <= raised * weight_i;
    {opens_q, weight_q} <= {opens_i, weight_i};
    sum_q <= (opens_q ? '0 : sum_q) + SUM_BITS'(product_q);
    total_q <= (opens_q ? '0 : total_q) + TOTAL_BITS'(weight_q);

    if (summed) begin
      {remainder_q, bits_q} <= sum_q;
      divisor_q <= total_q;
    end else begin
      remainder_q <= trial[TOTAL_BITS-1:0] - (fits ? divisor_q : '0);
      bits_q <= {bits_q[WORD_BITS-2:0], fits};
    end
  end
  assign mean_o = bits_q ^ SIGN;
endmodule
