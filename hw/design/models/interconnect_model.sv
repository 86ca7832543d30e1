// Stands in for axi_interconnect: one access at a time, the masters in turn, and DECERR where no slave is.
//
// Word m * SLAVES + s of OFFSETS and SIZES gives the window in which master m finds slave s.
module interconnect_model
  import axi_model_pkg::*;
#(
    parameter integer MASTERS = 1,
    parameter integer SLAVES = 1,
    parameter [32*MASTERS*SLAVES-1:0] OFFSETS = 0,
    parameter [32*MASTERS*SLAVES-1:0] SIZES = 0
) (
    input  logic                             aclk,
    input  logic                             aresetn,
    input  logic [ MASTERS*REQUEST_BITS-1:0] s_requests_i,
    output logic [MASTERS*RESPONSE_BITS-1:0] s_responses_o,
    output logic [  SLAVES*REQUEST_BITS-1:0] m_requests_o,
    input  logic [ SLAVES*RESPONSE_BITS-1:0] m_responses_i
);
  localparam integer NONE = SLAVES;

  integer master_q = 0, slave_q = 0;
  logic busy_q = 1'b0, refusing_q = 1'b0, writing_q = 1'b0;
  request_t request;
  response_t response;

  function automatic integer slave_at(input integer master, input logic [31:0] address);
    slave_at = NONE;
    for (integer slave = 0; slave < SLAVES; slave++)
      if (address - OFFSETS[32*(master*SLAVES+slave)+:32] < SIZES[32*(master*SLAVES+slave)+:32]) slave_at = slave;
  endfunction

  wire [RESPONSE_BITS-1:0] refusal = {
    {2{!refusing_q}}, 2'b11, refusing_q && writing_q, !refusing_q, 32'b0, 2'b11, refusing_q && !writing_q
  };

  assign request = s_requests_i[REQUEST_BITS*master_q+:REQUEST_BITS];
  assign response = slave_q == NONE ? refusal : m_responses_i[RESPONSE_BITS*slave_q+:RESPONSE_BITS];
  for (genvar master = 0; master < MASTERS; master++)
    assign s_responses_o[RESPONSE_BITS*master+:RESPONSE_BITS] = busy_q && master_q == master ? response : '0;
  for (genvar slave = 0; slave < SLAVES; slave++)
    assign m_requests_o[REQUEST_BITS*slave+:REQUEST_BITS] = busy_q && slave_q == slave ? request : '0;

  always @(posedge aclk)
    if (!aresetn) busy_q <= 1'b0;
    else if (busy_q) begin
      refusing_q <= 1'b1;
      if (response.bvalid || response.rvalid) begin
        busy_q   <= 1'b0;
        master_q <= (master_q + 1) % MASTERS;
      end
    end else if (request.awvalid || request.arvalid) begin
      {busy_q, refusing_q, writing_q} <= {2'b10, request.awvalid};
      slave_q <= slave_at(master_q, request.awvalid ? request.awaddr : request.araddr);
    end else master_q <= (master_q + 1) % MASTERS;
endmodule
