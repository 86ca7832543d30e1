// Sums to phases: each is shifted right, rounding down, by SHIFT; a negative one shifts left.
//
// The weights usually take up the differences between neurons, and then this is only wiring. If there are
// several CHOICES, a neuron's stored choice c makes its shift SHIFT - c * STRIDE, and this takes two cycles.
// In a reload and in INITIAL, each of the PE has one store, with a word for each neuron fold.
module phase_shift #(
    parameter integer NEURON_FOLDS = 2,
    parameter integer PE = 2,
    parameter integer SUM_BITS = 28,
    parameter integer PHASE_BITS = 12,
    parameter integer SHIFT = 10,
    parameter integer CHOICES = 2,
    parameter integer STRIDE = 8,
    parameter integer TAG_BITS = 2,
    /* verilator lint_off UNUSEDPARAM */
    parameter integer STEP_BITS = 2,
    parameter integer INDEX_BITS = 6,
    parameter integer FIRST_WORD = 0,
    parameter logic [(PE*SUM_BITS<<STEP_BITS)-1:0] INITIAL = '0
    /* verilator lint_on UNUSEDPARAM */
) (
    input logic aclk,
    input logic aresetn,
    input logic enable_i,

    /* verilator lint_off UNUSEDSIGNAL */
    input logic                  load_i,
    input logic [INDEX_BITS-1:0] load_index_i,
    input logic [  SUM_BITS-1:0] load_word_i,
    /* verilator lint_on UNUSEDSIGNAL */

    input logic                   valid_i,
    input logic [   TAG_BITS-1:0] tag_i,
    input logic [PE*SUM_BITS-1:0] sums_i,

    output logic                     valid_o,
    output logic [     TAG_BITS-1:0] tag_o,
    output logic [PE*PHASE_BITS-1:0] phases_o
);
  localparam integer ADDRESS_BITS = STEP_BITS > 0 ? STEP_BITS : 1;
  localparam integer STORE_BITS = SUM_BITS << STEP_BITS;
  localparam integer CHOICE_BITS = CHOICES > 1 ? $clog2(CHOICES) : 1;

  function automatic [PHASE_BITS-1:0] shifted(input [SUM_BITS-1:0] sum, input integer shift);
    /* verilator lint_off UNUSEDSIGNAL */
    logic signed [PHASE_BITS+SUM_BITS-1:0] wide;
    /* verilator lint_on UNUSEDSIGNAL */
    wide = {{PHASE_BITS{sum[SUM_BITS-1]}}, sum};
    wide = shift < 0 ? wide <<< -shift : wide >>> shift;
    shifted = wide[PHASE_BITS-1:0];
  endfunction

  delay_line #(.BITS(1 + TAG_BITS), .CYCLES(CHOICES > 1 ? 2 : 0)) marks (
      .aclk, .clear_i(!aresetn), .enable_i, .data_i({valid_i, tag_i}), .data_o({valid_o, tag_o})
  );

  if (CHOICES == 1) begin : g_fixed
    for (genvar p = 0; p < PE; p++) begin : g_neuron
      assign phases_o[p*PHASE_BITS+:PHASE_BITS] = shifted(sums_i[p*SUM_BITS+:SUM_BITS], SHIFT);
    end
  end else begin : g_chosen
    logic [ADDRESS_BITS-1:0] fold_q;

    always_ff @(posedge aclk) begin
      if (!aresetn) fold_q <= '0;
      else if (enable_i && valid_i) fold_q <= fold_q == ADDRESS_BITS'(NEURON_FOLDS - 1) ? '0 : fold_q + 1'b1;
    end

    for (genvar p = 0; p < PE; p++) begin : g_neuron
      wire [CHOICE_BITS-1:0] choice;
      wire [PHASE_BITS-1:0] phases[0:CHOICES-1];
      logic [SUM_BITS-1:0] sum_q;
      logic [PHASE_BITS-1:0] phase_q;

      parameter_store #(
          .BITS(CHOICE_BITS), .STEP_BITS(STEP_BITS), .INDEX_BITS(INDEX_BITS),
          .FIRST_WORD(FIRST_WORD + (p << STEP_BITS)),
          .INITIAL_BITS(SUM_BITS), .INITIAL(INITIAL[p*STORE_BITS+:STORE_BITS])
      ) store (
          .aclk, .load_i, .load_index_i, .load_word_i(load_word_i[CHOICE_BITS-1:0]),
          .enable_i, .step_i(fold_q), .word_o(choice)
      );

      for (genvar c = 0; c < CHOICES; c++) begin : g_choice
        assign phases[c] = shifted(sum_q, SHIFT - c * STRIDE);
      end

      always_ff @(posedge aclk) begin
        if (enable_i) begin
          sum_q   <= sums_i[p*SUM_BITS+:SUM_BITS];
          phase_q <= phases[choice];
        end
      end
      assign phases_o[p*PHASE_BITS+:PHASE_BITS] = phase_q;
    end
  end
endmodule
