// Passes a stream on in the same cycle, but with a ready_o that comes from a register: the beat that arrives
// as ready_i falls is kept here. That lets ready_o enable a whole pipeline.
module skid_buffer #(
    parameter integer BITS = 8
) (
    input logic aclk,
    input logic aresetn,

    input  logic            valid_i,
    output logic            ready_o,
    input  logic [BITS-1:0] data_i,

    output logic            valid_o,
    input  logic            ready_i,
    output logic [BITS-1:0] data_o
);
  logic [BITS-1:0] kept_q;

  assign valid_o = valid_i || !ready_o;
  assign data_o  = ready_o ? data_i : kept_q;

  always_ff @(posedge aclk) begin
    if (ready_o) kept_q <= data_i;
    ready_o <= !aresetn || ready_i || !valid_o;
  end
endmodule
