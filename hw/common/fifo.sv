// A FIFO in distributed RAM, whose oldest word shows on data_o unless it is empty.
//
// A push when full and a pop when empty do nothing. DEPTH is a power of two.
module fifo #(
    parameter integer WIDTH = 8,
    parameter integer DEPTH = 16
) (
    input logic aclk,
    input logic aresetn,

    input  logic                     push_i,
    input  logic [        WIDTH-1:0] data_i,
    input  logic                     pop_i,
    output logic [        WIDTH-1:0] data_o,
    output logic                     empty_o,
    output logic                     full_o,
    output logic [$clog2(DEPTH)-1:0] behind_o  // Words that wait behind the oldest.
);
  logic [WIDTH-1:0] words[DEPTH];
  logic [$clog2(DEPTH)-1:0] write_q, read_q;

  wire push = push_i && !full_o;
  wire pop = pop_i && !empty_o;

  assign data_o = words[read_q];
  assign full_o = &behind_o;

  always_ff @(posedge aclk) begin
    if (push) begin
      words[write_q] <= data_i;
      write_q <= write_q + 1'b1;
    end
    if (pop) read_q <= read_q + 1'b1;

    if (push && !pop) begin
      if (empty_o) empty_o <= 1'b0;
      else behind_o <= behind_o + 1'b1;
    end else if (pop && !push) begin
      if (behind_o == '0) empty_o <= 1'b1;
      else behind_o <= behind_o - 1'b1;
    end

    if (!aresetn) begin
      write_q  <= '0;
      read_q   <= '0;
      behind_o <= '0;
      empty_o  <= 1'b1;
    end
  end
endmodule
