// Ends a transfer that the core has left, by trying a STOP again and again while run_i is high.
//
// With SDA free, the STOP needs no clock, so it adds no bit to a half-finished write. While a target
// holds SDA, each try is one clock, and it lets go within nine.
//
//   step  LOOK    FALL    DRIVE   RISE    LOOK
//   SCL   -------\_______________/----------------     only if SDA was low, and may_clock_i
//   SDA   ---------------\_______________/--------
module i2c_recovery (
    input logic aclk,

    input  logic run_i,
    input  logic step_i,  // The lines have been as they are for half a period of 100 kHz.
    input  logic may_clock_i,
    input  logic sda_i,
    output logic scl_t_o,
    output logic sda_t_o,
    output logic stuck_o
);
  localparam logic [1:0] LOOK = 0, FALL = 1, DRIVE = 2, RISE = 3;

  logic [1:0] step_q;

  always_ff @(posedge aclk) begin
    if (step_i) begin
      step_q <= step_q + 1'b1;
      case (step_q)
        LOOK: begin
          scl_t_o <= sda_i || !may_clock_i;
          if (!sda_i) stuck_o <= 1'b1;
        end
        FALL: sda_t_o <= 1'b0;
        DRIVE: scl_t_o <= 1'b1;
        RISE: sda_t_o <= 1'b1;
      endcase
    end

    if (!run_i) {step_q, scl_t_o, sda_t_o, stuck_o} <= {LOOK, 3'b110};
  end
endmodule
