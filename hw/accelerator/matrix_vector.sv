// weights @ row + bias, with PE neurons taking SIMD inputs a cycle, and weights that can be reloaded.
//
// A row is taken whole. Its sums leave PE at a time, in NEURON_FOLDS beats that each carry its tag. There is no
// back-pressure: enable_i stops everything, and rows must be as many cycles apart as there are steps.
// In a reload and in INITIAL, each neuron of the PE has SIMD stores of weights and then one of biases, with a
// word for each step; a bias is zero but in its first synapse fold.
module matrix_vector #(
    parameter integer INPUTS = 5,
    parameter integer NEURON_FOLDS = 2,
    parameter integer PE = 2,
    parameter integer SIMD = 3,
    parameter integer CHAIN = 3,  // See dot_product.
    parameter integer RUN = 4,
    parameter integer OPERAND_BITS = 12,
    parameter integer WEIGHT_BITS = 10,
    parameter integer SUM_BITS = 28,
    parameter integer TAG_BITS = 2,
    parameter integer STEP_BITS = 2,
    parameter integer INDEX_BITS = 6,
    parameter integer FIRST_WORD = 0,
    parameter logic [(PE*(SIMD+1)*SUM_BITS<<STEP_BITS)-1:0] INITIAL = '0
) (
    input logic aclk,
    input logic aresetn,
    input logic enable_i,

    input logic                  load_i,
    input logic [INDEX_BITS-1:0] load_index_i,
    input logic [  SUM_BITS-1:0] load_word_i,

    input logic                           valid_i,
    input logic [           TAG_BITS-1:0] tag_i,
    input logic [INPUTS*OPERAND_BITS-1:0] row_i,

    output logic                   valid_o,
    output logic [   TAG_BITS-1:0] tag_o,
    output logic [PE*SUM_BITS-1:0] sums_o
);
  localparam integer ADDRESS_BITS = STEP_BITS > 0 ? STEP_BITS : 1;
  localparam integer STORE_BITS = SUM_BITS << STEP_BITS;
  localparam integer RUNS = (CHAIN + RUN - 1) / RUN;
  localparam integer DOT_CYCLES = 1 + RUNS + (SIMD > CHAIN ? 1 : 0);
  localparam integer CYCLES = DOT_CYCLES + (INPUTS > SIMD ? 1 : 0);

  wire [ADDRESS_BITS-1:0] step;
  wire [SIMD*OPERAND_BITS-1:0] operands, skewed;
  wire [TAG_BITS-1:0] tag;
  wire opens, closes;
  /* verilator lint_off UNUSEDSIGNAL */
  wire restart;
  /* verilator lint_on UNUSEDSIGNAL */

  if (STEP_BITS == 0) begin : g_unfolded
    assign {step, operands, tag, opens, closes} = {1'b0, row_i, tag_i, 1'b1, valid_i};
  end else begin : g_folded
    fold_sequencer #(
        .INPUTS(INPUTS), .SIMD(SIMD), .NEURON_FOLDS(NEURON_FOLDS),
        .BITS(OPERAND_BITS), .TAG_BITS(TAG_BITS), .STEP_BITS(STEP_BITS)
    ) sequencer (
        .aclk, .aresetn, .enable_i, .valid_i, .tag_i, .row_i,
        .step_o(step), .operands_o(operands), .tag_o(tag), .opens_o(opens), .closes_o(closes)
    );
  end

  delay_line #(.BITS(1 + TAG_BITS), .CYCLES(CYCLES)) marks (
      .aclk, .clear_i(!aresetn), .enable_i, .data_i({closes, tag}), .data_o({valid_o, tag_o})
  );
  delay_line #(.BITS(1), .CYCLES(DOT_CYCLES)) openings (
      .aclk, .clear_i(1'b0), .enable_i, .data_i(opens), .data_o(restart)
  );

  for (genvar n = 0; n < RUNS; n++) begin : g_late
    wire [ADDRESS_BITS-1:0] late_step;

    delay_line #(.BITS(ADDRESS_BITS), .CYCLES(n)) delay (
        .aclk, .clear_i(1'b0), .enable_i, .data_i(step), .data_o(late_step)
    );
  end

  for (genvar s = 0; s < SIMD; s++) begin : g_operand
    delay_line #(.BITS(OPERAND_BITS), .CYCLES(s % CHAIN / RUN)) skew (
        .aclk, .clear_i(1'b0), .enable_i,
        .data_i(operands[s*OPERAND_BITS+:OPERAND_BITS]), .data_o(skewed[s*OPERAND_BITS+:OPERAND_BITS])
    );
  end

  for (genvar p = 0; p < PE; p++) begin : g_neuron
    wire [SIMD*WEIGHT_BITS+SUM_BITS-1:0] words;  // The weights, and above them the bias.
    wire [SUM_BITS-1:0] bias, sum;

    for (genvar s = 0; s <= SIMD; s++) begin : g_store
      localparam integer STORE = p * (SIMD + 1) + s;
      localparam integer BITS = s < SIMD ? WEIGHT_BITS : SUM_BITS;
      localparam integer LATE = s < SIMD ? s % CHAIN / RUN : 0;

      parameter_store #(
          .BITS(BITS), .STEP_BITS(STEP_BITS), .INDEX_BITS(INDEX_BITS),
          .FIRST_WORD(FIRST_WORD + (STORE << STEP_BITS)),
          .INITIAL_BITS(SUM_BITS), .INITIAL(INITIAL[STORE*STORE_BITS+:STORE_BITS])
      ) store (
          .aclk, .load_i, .load_index_i, .load_word_i(load_word_i[BITS-1:0]),
          .enable_i, .step_i(g_late[LATE].late_step), .word_o(words[s*WEIGHT_BITS+:BITS])
      );
    end

    // A block RAM is too slow to feed a run of adders directly.
    delay_line #(.BITS(SUM_BITS), .CYCLES(STEP_BITS > 0 ? 1 : 0)) late_bias (
        .aclk, .clear_i(1'b0), .enable_i, .data_i(words[SIMD*WEIGHT_BITS+:SUM_BITS]), .data_o(bias)
    );

    dot_product #(
        .TERMS(SIMD), .CHAIN(CHAIN), .RUN(RUN),
        .OPERAND_BITS(OPERAND_BITS), .WEIGHT_BITS(WEIGHT_BITS), .SUM_BITS(SUM_BITS)
    ) dot (
        .aclk, .enable_i, .operands_i(skewed), .weights_i(words[SIMD*WEIGHT_BITS-1:0]), .bias_i(bias), .sum_o(sum)
    );

    if (INPUTS > SIMD) begin : g_accumulate
      logic [SUM_BITS-1:0] total_q;

      always_ff @(posedge aclk) if (enable_i) total_q <= sum + (restart ? '0 : total_q);
      assign sums_o[p*SUM_BITS+:SUM_BITS] = total_q;
    end else begin : g_whole
      assign sums_o[p*SUM_BITS+:SUM_BITS] = sum;
    end
  end
endmodule
