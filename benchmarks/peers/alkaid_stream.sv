// For simulation alone: alkaid's pipeline has no handshake, so a valid bit runs beside it.
// Its results are the right ones only if LATENCY is the pipeline's.
module alkaid_stream #(
    parameter int INPUT_BITS = 1,
    parameter int OUTPUT_BITS = 1,
    parameter int LATENCY = 2
) (
    input  logic                   aclk,
    input  logic                   aresetn,
    input  logic [ INPUT_BITS-1:0] s_axis_tdata,
    input  logic                   s_axis_tvalid,
    output logic                   s_axis_tready,
    output logic [OUTPUT_BITS-1:0] m_axis_tdata,
    output logic                   m_axis_tvalid,
    input  logic                   m_axis_tready
);
  logic [LATENCY-1:0] valid_q;

  always_ff @(posedge aclk) valid_q <= aresetn ? {valid_q[LATENCY-2:0], s_axis_tvalid} : '0;

  assign s_axis_tready = 1'b1;
  assign m_axis_tvalid = valid_q[LATENCY-1];

  network_wrapper network (
      .clk(aclk),
      .model_inp(s_axis_tdata),
      .model_out(m_axis_tdata)
  );
endmodule
