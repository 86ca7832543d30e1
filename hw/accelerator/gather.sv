// Joins BEATS beats into a row, the first beat lowest, of which ROW_BITS are kept. The row and the last beat's
// tag come a cycle after that beat, and last one enabled cycle. With one beat this is only wiring.
module gather #(
    parameter integer BEATS = 3,
    parameter integer BEAT_BITS = 24,
    parameter integer ROW_BITS = 60,
    parameter integer TAG_BITS = 2
) (
    /* verilator lint_off UNUSEDSIGNAL */
    input logic aclk,
    input logic aresetn,
    input logic enable_i,
    /* verilator lint_on UNUSEDSIGNAL */

    input logic                 valid_i,
    input logic [ TAG_BITS-1:0] tag_i,
    input logic [BEAT_BITS-1:0] beat_i,

    output logic                valid_o,
    output logic [TAG_BITS-1:0] tag_o,
    output logic [ROW_BITS-1:0] row_o
);
  if (BEATS == 1) begin : g_wire
    assign {valid_o, tag_o, row_o} = {valid_i, tag_i, beat_i[ROW_BITS-1:0]};
  end else begin : g_shift
    localparam integer COUNT_BITS = $clog2(BEATS);

    /* verilator lint_off UNUSEDSIGNAL */
    logic [BEATS*BEAT_BITS-1:0] beats_q;
    /* verilator lint_on UNUSEDSIGNAL */
    logic [COUNT_BITS-1:0] count_q;
    logic [TAG_BITS-1:0] tag_q;
    logic valid_q;

    wire last = count_q == COUNT_BITS'(BEATS - 1);

    always_ff @(posedge aclk) begin
      if (enable_i) valid_q <= valid_i && last;
      if (enable_i && valid_i) begin
        beats_q <= {beat_i, beats_q[BEATS*BEAT_BITS-1:BEAT_BITS]};
        count_q <= last ? '0 : count_q + 1'b1;
        tag_q   <= tag_i;
      end
      if (!aresetn) begin
        count_q <= '0;
        valid_q <= 1'b0;
      end
    end
    assign {valid_o, tag_o, row_o} = {valid_q, tag_q, beats_q[ROW_BITS-1:0]};
  end
endmodule
