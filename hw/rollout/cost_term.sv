// One lane of the cost: a stored term's weighted square, and whether it is beyond its limits.
//
// fold_i chooses the term, and words_i come a cycle after it. The results follow fold_i by DOT_CYCLES + 6 cycles,
// and are zero unless used_i came with it.
module cost_term
  import rollout_pkg::*;
#(
    parameter integer WORDS = 3,
    parameter integer FOLD_BITS = 3,
    parameter integer CHAIN = 3,  // See dot_product.
    parameter integer DOT_CYCLES = 2
) (
    input logic aclk,

    input logic                 write_i,  // To the registers of this lane's term in write_fold_i.
    input logic [FOLD_BITS-1:0] write_fold_i,
    input logic [         11:0] address_i,
    input logic [WORD_BITS-1:0] data_i,

    input logic [      FOLD_BITS-1:0] fold_i,
    input logic                       used_i,
    input logic                       last_i,
    input logic [WORDS*WORD_BITS-1:0] words_i,

    output logic [BREACH_SHIFT-1:0] cost_o,
    output logic                    beyond_o
);
  localparam integer FOLDS = 1 << FOLD_BITS, SUM_BITS = WORD_BITS + COEFFICIENT_FRACTION;

  logic [WORD_BITS-1:0] biases[0:FOLDS-1], floors[0:FOLDS-1], ceilings[0:FOLDS-1];
  logic [FACTOR_BITS-1:0] roots[0:2*FOLDS-1];
  (* keep *) logic signed [WORD_BITS-1:0] term_q;  // It must wrap, which a DSP's wider pre-adder would not.
  logic signed [WORD_BITS-1:0] floor_q, ceiling_q;
  logic signed [FACTOR_BITS-1:0] root_q, weighted_q;
  logic signed [2*FACTOR_BITS-1:0] square_q;
  /* verilator lint_off UNUSEDSIGNAL */
  logic signed [WORD_BITS+FACTOR_BITS-1:0] product_q;
  wire [SUM_BITS-1:0] sum;
  /* verilator lint_on UNUSEDSIGNAL */

  wire [WORDS*FACTOR_BITS-1:0] coefficients;
  wire [FOLD_BITS-1:0] fold;
  wire last, used, beyond;
  wire last_root = address_i == 12'(LAST_ROOT);

  for (genvar n = 0; n < WORDS; n++) begin : g_coefficient
    logic [FACTOR_BITS-1:0] stored[0:FOLDS-1], coefficient_q;

    always_ff @(posedge aclk) begin
      if (write_i && address_i == 12'(COEFFICIENT + n * COEFFICIENT_STRIDE))
        stored[write_fold_i] <= data_i[FACTOR_BITS-1:0];
      coefficient_q <= stored[fold_i];
    end
    assign coefficients[n*FACTOR_BITS+:FACTOR_BITS] = coefficient_q;
  end

  dot_product #(
      .TERMS(WORDS), .CHAIN(CHAIN), .RUN(CHAIN), .OPERAND_BITS(WORD_BITS), .WEIGHT_BITS(FACTOR_BITS), .SUM_BITS(SUM_BITS)
  ) dot (
      .aclk, .enable_i(1'b1), .operands_i(words_i), .weights_i(coefficients), .bias_i({SUM_BITS{1'b0}}), .sum_o(sum)
  );
  delay_line #(.BITS(1 + FOLD_BITS), .CYCLES(DOT_CYCLES + 1)) folds (
      .aclk, .clear_i(1'b0), .enable_i(1'b1), .data_i({last_i, fold_i}), .data_o({last, fold})
  );
  delay_line #(.BITS(1), .CYCLES(DOT_CYCLES + 5)) uses (
      .aclk, .clear_i(1'b0), .enable_i(1'b1), .data_i(used_i), .data_o(used)
  );
  delay_line #(.BITS(1), .CYCLES(3)) limits (
      .aclk, .clear_i(1'b0), .enable_i(1'b1), .data_i(term_q < floor_q || term_q > ceiling_q), .data_o(beyond)
  );

  always_ff @(posedge aclk) begin
    if (write_i && address_i == 12'(BIAS)) biases[write_fold_i] <= data_i;
    if (write_i && address_i == 12'(FLOOR)) floors[write_fold_i] <= data_i;
    if (write_i && address_i == 12'(CEILING)) ceilings[write_fold_i] <= data_i;
    if (write_i && (address_i == 12'(ROOT) || last_root)) roots[{last_root, write_fold_i}] <= data_i[FACTOR_BITS-1:0];

    term_q <= sum[COEFFICIENT_FRACTION+:WORD_BITS] + biases[fold];
    {root_q, floor_q, ceiling_q} <= {roots[{last, fold}], floors[fold], ceilings[fold]};
    product_q <= term_q * root_q;
    weighted_q <= product_q[WORD_BITS-1+:FACTOR_BITS];
    square_q <= weighted_q * weighted_q;
    cost_o <= used ? BREACH_SHIFT'($unsigned(square_q) >> SQUARE_DROP) : '0;
    beyond_o <= used && beyond;
  end
endmodule
