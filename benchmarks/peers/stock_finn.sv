// A network of one hidden layer on FINN's RTL matrix-vector units, TABLES neurons a cycle.
//
// All that is not FINN's own takes as little time as it can: there are no FIFOs, the weights are constants,
// the sine takes the one cycle of its table, and the last bias takes none.
module stock_finn #(
    // The sizes, the widths and the constants. Element 0 of each array is its lowest.
    `include "network.svh"
) (
    input  logic                            aclk,
    input  logic                            aresetn,
    input  logic [      INPUTS*BITS-1:0]    s_axis_tdata,
    input  logic                            s_axis_tvalid,
    output logic                            s_axis_tready,
    output logic [OUTPUTS-1:0][SUM_BITS-1:0] m_axis_tdata,
    output logic                            m_axis_tvalid,
    input  logic                            m_axis_tready
);
  localparam int BEATS = HIDDEN / TABLES;

  logic [TABLES-1:0][SUM_BITS-1:0] sums;
  logic [TABLES-1:0][BITS-1:0] sines;
  logic [OUTPUTS-1:0][SUM_BITS-1:0] results;
  logic sums_valid, sums_ready, sines_valid_q, sines_ready, first_taken, last_taken;

  typedef logic [$clog2(BEATS+1)-1:0] beat_t;
  beat_t first_beat_q, table_beat_q, last_beat_q;

  function automatic beat_t after(beat_t beat, logic taken);
    return !aresetn || BEATS == 1 ? 0 : !taken ? beat : beat == BEATS - 1 ? 0 : beat + 1;
  endfunction

  assign sums_ready = sines_ready || !sines_valid_q;

  always_ff @(posedge aclk) begin
    first_beat_q <= after(first_beat_q, first_taken);
    table_beat_q <= after(table_beat_q, sums_valid && sums_ready);
    last_beat_q  <= after(last_beat_q, last_taken);
    if (sums_ready) sines_valid_q <= sums_valid;
    if (!aresetn) sines_valid_q <= 0;
  end

  mvu_vvu_axi #(
      .IS_MVU(1), .VERSION(1), .MW(INPUTS), .MH(HIDDEN), .SIMD(INPUTS), .PE(TABLES), .ACCU_WIDTH(SUM_BITS),
      .ACTIVATION_WIDTH(BITS), .WEIGHT_WIDTH(WEIGHT_BITS), .NARROW_WEIGHTS(1), .SIGNED_ACTIVATIONS(1)
  ) first (
      .ap_clk(aclk), .ap_clk2x(aclk), .ap_rst_n(aresetn),
      .s_axis_weights_tdata(FIRST_WEIGHTS[first_beat_q]), .s_axis_weights_tvalid(1'b1),
      .s_axis_weights_tready(first_taken),
      .s_axis_input_tdata(s_axis_tdata), .s_axis_input_tvalid(s_axis_tvalid), .s_axis_input_tready(s_axis_tready),
      .m_axis_output_tdata(sums), .m_axis_output_tvalid(sums_valid), .m_axis_output_tready(sums_ready)
  );

  for (genvar lane = 0; lane < TABLES; lane++) begin : g_sine
    // From the trough to the crest, so that nothing is negated.
    logic [BITS-1:0] half_wave[2**(PHASE_BITS-1)];
    logic [SUM_BITS-1:0] biased;
    logic [PHASE_BITS-1:0] phase;
    initial $readmemh("half_wave.hex", half_wave);

    assign biased = sums[lane] + FIRST_BIASES[table_beat_q][lane];
    assign phase  = $signed({biased, PHASE_BITS'(0)}) >>> SHIFTS[table_beat_q][lane];
    always_ff @(posedge aclk)
      if (sums_ready) sines[lane] <= half_wave[phase[PHASE_BITS-2:0]^{(PHASE_BITS - 1) {^phase[PHASE_BITS-1-:2]}}];
  end

  mvu_vvu_axi #(
      .IS_MVU(1), .VERSION(1), .MW(HIDDEN), .MH(OUTPUTS), .SIMD(TABLES), .PE(OUTPUTS), .ACCU_WIDTH(SUM_BITS),
      .ACTIVATION_WIDTH(BITS), .WEIGHT_WIDTH(WEIGHT_BITS), .NARROW_WEIGHTS(1), .SIGNED_ACTIVATIONS(1)
  ) last (
      .ap_clk(aclk), .ap_clk2x(aclk), .ap_rst_n(aresetn),
      .s_axis_weights_tdata(LAST_WEIGHTS[last_beat_q]), .s_axis_weights_tvalid(1'b1),
      .s_axis_weights_tready(last_taken),
      .s_axis_input_tdata(sines), .s_axis_input_tvalid(sines_valid_q), .s_axis_input_tready(sines_ready),
      .m_axis_output_tdata(results), .m_axis_output_tvalid(m_axis_tvalid), .m_axis_output_tready(m_axis_tready)
  );

  for (genvar index = 0; index < OUTPUTS; index++) assign m_axis_tdata[index] = results[index] + LAST_BIASES[index];
endmodule
