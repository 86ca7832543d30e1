// AXI4-Stream on either side of a datapath that has a fixed latency and one enable.
//
// An output beat has each sum sign-extended to a lane, and in its top bit whether the row saturated. While the
// consumer stalls, so does the whole datapath, a cycle later.
module accelerator_streams #(
    parameter integer OUTPUTS = 2,
    parameter integer SUM_BITS = 28,
    parameter integer LANE_BITS = 32,
    parameter integer BEAT_BITS = 64
) (
    input logic aclk,
    input logic aresetn,

    input  logic                 s_axis_tvalid,
    output logic                 s_axis_tready,
    output logic [BEAT_BITS-1:0] m_axis_tdata,
    output logic                 m_axis_tvalid,
    input  logic                 m_axis_tready,
    output logic                 m_axis_tlast,

    input  logic open_i,  // Rows may enter.
    output logic entering_o,
    output logic leaving_o,

    output logic                        enable_o,
    input  logic                        ready_i,
    input  logic                        valid_i,
    input  logic                        last_i,
    input  logic                        saturated_i,
    input  logic [OUTPUTS*SUM_BITS-1:0] sums_i
);
  wire [OUTPUTS*SUM_BITS-1:0] sums;
  /* verilator lint_off UNUSEDSIGNAL */
  wire [OUTPUTS*LANE_BITS-1:0] lanes;  // The flag may take the place of the top bit, a repeated sign.
  /* verilator lint_on UNUSEDSIGNAL */
  wire saturated, valid;

  assign s_axis_tready = open_i && enable_o && ready_i;
  assign entering_o = s_axis_tvalid && s_axis_tready;
  assign leaving_o = valid_i && enable_o;

  skid_buffer #(.BITS(2 + OUTPUTS * SUM_BITS)) skid (
      .aclk, .aresetn,
      .valid_i, .ready_o(enable_o), .data_i({last_i, saturated_i, sums_i}),
      .valid_o(valid), .ready_i(m_axis_tready), .data_o({m_axis_tlast, saturated, sums})
  );

  for (genvar n = 0; n < OUTPUTS; n++) begin : g_lane
    wire [SUM_BITS-1:0] sum = sums[n*SUM_BITS+:SUM_BITS];
    assign lanes[n*LANE_BITS+:LANE_BITS] = {{LANE_BITS - SUM_BITS{sum[SUM_BITS-1]}}, sum};
  end

  assign m_axis_tdata  = {saturated, (BEAT_BITS - 1)'(lanes)};
  assign m_axis_tvalid = valid && aresetn;
endmodule
