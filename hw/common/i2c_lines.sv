// SCL and SDA as a receiver must see them: synchronised, rid of spikes, and decoded into events.
//
// Each event lasts one cycle. There is no reset, so that a reset hides nothing on the bus.
// SDA is taken as low at power-up, so a free bus shows itself by a STOP.
/* verilator lint_off PROCASSINIT */
module i2c_lines #(
    parameter integer CLOCK_HZ = 100_000_000
) (
    input logic aclk,

    input  logic scl_i,
    input  logic sda_i,
    output logic scl_o,
    output logic sda_o,
    output logic rose_o,
    output logic start_o,
    output logic stop_o,
    output logic [4:0] latency_o  // Constant: cycles from a pad's edge to the register that acts on it.
);
  // One more than a spike of 50 ns can cover (the I2C specification's tSP).
  localparam integer SAMPLES = (CLOCK_HZ + 19_999_999) / 20_000_000 + 1;

  (* ASYNC_REG = "TRUE" *) logic [SAMPLES:0] scl_samples_q = '1, sda_samples_q = '0;
  logic scl_q = 1'b1, sda_q = 1'b0;
  logic scl_before_q = 1'b1, sda_before_q = 1'b0;

  assign latency_o = 5'(SAMPLES + 3);
  assign scl_o = scl_q;
  assign sda_o = sda_q;
  assign rose_o = scl_q && !scl_before_q;
  assign start_o = scl_q && scl_before_q && !sda_q && sda_before_q;
  assign stop_o = scl_q && scl_before_q && sda_q && !sda_before_q;

  always_ff @(posedge aclk) begin
    // Bit 0 may be metastable, and only the next stage reads it.
    scl_samples_q <= {scl_samples_q[SAMPLES-1:0], scl_i};
    sda_samples_q <= {sda_samples_q[SAMPLES-1:0], sda_i};
    scl_q <= scl_q ? |scl_samples_q[SAMPLES:1] : &scl_samples_q[SAMPLES:1];
    sda_q <= sda_q ? |sda_samples_q[SAMPLES:1] : &sda_samples_q[SAMPLES:1];
    scl_before_q <= scl_q;
    sda_before_q <= sda_q;
  end
endmodule
/* verilator lint_on PROCASSINIT */
