// data_o is data_i of CYCLES enabled cycles ago; with none it is a wire. clear_i zeroes every stage.
module delay_line #(
    parameter integer BITS   = 1,
    parameter integer CYCLES = 2
) (
    /* verilator lint_off UNUSEDSIGNAL */
    input  logic            aclk,
    input  logic            clear_i,
    input  logic            enable_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic [BITS-1:0] data_i,
    output logic [BITS-1:0] data_o
);
  if (CYCLES == 0) begin : g_wire
    assign data_o = data_i;
  end else begin : g_stages
    logic [CYCLES*BITS-1:0] stages_q;
    wire [(CYCLES+1)*BITS-1:0] taps = {stages_q, data_i};

    always_ff @(posedge aclk) begin
      if (clear_i) stages_q <= '0;
      else if (enable_i) stages_q <= taps[CYCLES*BITS-1:0];
    end
    assign data_o = taps[CYCLES*BITS+:BITS];
  end
endmodule
