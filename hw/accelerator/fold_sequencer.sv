// Holds a row while a folded layer works through it: for each neuron fold, each synapse fold of SIMD inputs.
//
// step_o counts from the cycle after valid_i, and addresses the weights. The other outputs follow it by a
// cycle, as the weights do. The next row may come NEURON_FOLDS * SYNAPSE_FOLDS cycles after the last.
module fold_sequencer #(
    parameter integer INPUTS = 5,
    parameter integer SIMD = 2,
    parameter integer NEURON_FOLDS = 3,
    parameter integer BITS = 12,
    parameter integer TAG_BITS = 2,
    parameter integer STEP_BITS = 4
) (
    input logic aclk,
    input logic aresetn,
    input logic enable_i,

    input logic                   valid_i,
    input logic [   TAG_BITS-1:0] tag_i,
    input logic [INPUTS*BITS-1:0] row_i,

    output logic [STEP_BITS-1:0] step_o,
    output logic [SIMD*BITS-1:0] operands_o,
    output logic [ TAG_BITS-1:0] tag_o,
    output logic                 opens_o,     // These operands begin a neuron's sum,
    output logic                 closes_o     // and these end it.
);
  localparam integer SYNAPSE_FOLDS = (INPUTS + SIMD - 1) / SIMD;
  localparam integer FOLD_BITS = SYNAPSE_FOLDS > 1 ? $clog2(SYNAPSE_FOLDS) : 1;
  localparam integer HELD_BITS = SYNAPSE_FOLDS * SIMD * BITS;

  logic [HELD_BITS-1:0] row_q;
  logic [TAG_BITS-1:0] tag_q;
  logic [FOLD_BITS-1:0] fold_q;
  logic busy_q;

  wire last_fold = SYNAPSE_FOLDS == 1 || fold_q == FOLD_BITS'(SYNAPSE_FOLDS - 1);

  // As an array, so that choosing a fold is a multiplexer and not a multiplication and a shifter.
  wire [SIMD*BITS-1:0] folds[0:SYNAPSE_FOLDS-1];
  for (genvar n = 0; n < SYNAPSE_FOLDS; n++) begin : g_fold
    assign folds[n] = row_q[n*SIMD*BITS+:SIMD*BITS];
  end

  always_ff @(posedge aclk) begin
    if (enable_i) begin
      if (valid_i) begin
        row_q <= HELD_BITS'(row_i);
        tag_q <= tag_i;
      end
      if (valid_i || busy_q) begin
        step_o <= valid_i ? '0 : step_o + 1'b1;
        fold_q <= valid_i || last_fold ? '0 : fold_q + 1'b1;
      end
      busy_q <= valid_i || (busy_q && step_o != STEP_BITS'(NEURON_FOLDS * SYNAPSE_FOLDS - 1));

      operands_o <= folds[fold_q];
      tag_o <= tag_q;
      opens_o <= fold_q == '0;
      closes_o <= busy_q && last_fold;
    end
    if (!aresetn) begin
      busy_q   <= 1'b0;
      closes_o <= 1'b0;
    end
  end
endmodule
