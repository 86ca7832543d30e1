// The eight timing registers, counted from TSUSTA, with a port for software and one for the bus.
//
// They reset to what edgepinn.board.iic.timing gives for CLOCK_HZ and IIC_FREQ_KHZ.
module iic_timing #(
    parameter integer CLOCK_HZ = 100_000_000,
    parameter integer IIC_FREQ_KHZ = 100
) (
    input logic aclk,
    input logic aresetn,

    input  logic                            write_i,
    input  logic [                     2:0] index_i,
    input  logic [iic_pkg::TIMING_BITS-1:0] data_i,
    output logic [iic_pkg::TIMING_BITS-1:0] data_o,

    input  logic [                     2:0] phase_i,
    output logic [iic_pkg::TIMING_BITS-1:0] cycles_o
);
  localparam integer BITS = iic_pkg::TIMING_BITS;
  localparam integer PERIOD = (CLOCK_HZ + 1000 * IIC_FREQ_KHZ - 1) / (1000 * IIC_FREQ_KHZ);
  // Fast mode needs 52% of the period low, and no other time in any mode needs more.
  localparam integer LOW = (52 * PERIOD + 99) / 100;
  localparam logic [8*BITS-1:0] DEFAULTS = {
    BITS'(1),
    BITS'(LOW - iic_pkg::CLOCK_OVERHEAD),
    BITS'(PERIOD - LOW - iic_pkg::CLOCK_OVERHEAD),
    BITS'(LOW),
    BITS'(LOW / 2),
    {3{BITS'(LOW)}}
  };

  wire [BITS-1:0] values[8];
  assign data_o   = values[index_i];
  assign cycles_o = values[phase_i];

  for (genvar index = 0; index < 8; index++) begin : g_register
    logic [BITS-1:0] value_q;
    assign values[index] = value_q;
    always_ff @(posedge aclk) begin
      if (write_i && index_i == 3'(index)) value_q <= data_i;
      if (!aresetn) value_q <= DEFAULTS[index*BITS+:BITS];
    end
  end
endmodule
