// Narrows COUNT signed lanes to BITS in narrow range, and says whether any was outside it. One cycle.
module saturate #(
    parameter integer COUNT = 3,
    parameter integer LANE_BITS = 16,
    parameter integer BITS = 12
) (
    input  logic                       aclk,
    input  logic                       enable_i,
    input  logic [COUNT*LANE_BITS-1:0] lanes_i,
    output logic [     COUNT*BITS-1:0] values_o,
    output logic                       saturated_o
);
  localparam logic [BITS-1:0] LARGEST = {1'b0, {BITS - 1{1'b1}}};

  wire [COUNT*BITS-1:0] values_d;
  wire [COUNT-1:0] outside;

  for (genvar n = 0; n < COUNT; n++) begin : g_lane
    wire [LANE_BITS-1:0] lane = lanes_i[n*LANE_BITS+:LANE_BITS];
    wire [LANE_BITS-BITS:0] signs = lane[LANE_BITS-1:BITS-1];
    assign outside[n] = !(signs == '0 || (&signs && |lane[BITS-2:0]));
    assign values_d[n*BITS+:BITS] = !outside[n] ? lane[BITS-1:0] : lane[LANE_BITS-1] ? -LARGEST : LARGEST;
  end

  always_ff @(posedge aclk) begin
    if (enable_i) begin
      values_o <= values_d;
      saturated_o <= |outside;
    end
  end
endmodule
