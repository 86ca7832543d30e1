// Holds a bus to the I2C specification's minimum times, for the mode whose highest rate is limit_khz_i.
//
// A wire reads high only when its rise is over, so the rise is taken off each time that ends in one.
// `broken` has a bit for each rule, in the order of edgepinn.sim.sensors.Rule.
module i2c_checks #(
    parameter integer CLOCK_HZ = 100_000_000
) (
    input  logic   aclk,
    input  longint cycle_i,
    input  int     limit_khz_i,
    input  int     rise_cycles_i,
    input  logic   scl_i,
    input  logic   sda_i,
    output int     period_ns_o
);
  localparam integer RATE = 0, LOW = 1, HIGH = 2, START_HOLD = 3, START_SETUP = 4, STOP_SETUP = 5, BUS_FREE = 6;
  localparam integer DATA_SETUP = 7;
  localparam longint LONG_AGO = -CLOCK_HZ;

  /* verilator public_flat_rw_on */
  integer violations = 0;
  logic [7:0] broken = '0;
  integer period_ns = 0;  // Of the latest clock.
  longint start_cycle = LONG_AGO;
  /* verilator public_off */

  longint rose = LONG_AGO, fell = LONG_AGO, changed = LONG_AGO, stopped = LONG_AGO;
  logic scl_q = 1'b1, sda_q = 1'b1;

  assign period_ns_o = period_ns;

  function automatic integer nanoseconds(input longint cycles);
    nanoseconds = cycles > CLOCK_HZ ? 1_000_000_000 : 32'(cycles * 1_000_000_000 / CLOCK_HZ);
  endfunction

  task automatic at_least(input int rule, input longint cycles, input integer standard, fast, plus);
    if (nanoseconds(cycles) < (limit_khz_i <= 100 ? standard : limit_khz_i <= 400 ? fast : plus)) begin
      violations = violations + 1;
      broken[rule] = 1'b1;
    end
  endtask

  always @(posedge aclk) begin
    if (sda_i != sda_q) begin
      if (!(scl_i && scl_q)) begin
        changed = cycle_i;
      end else if (sda_i) begin
        at_least(STOP_SETUP, cycle_i - rise_cycles_i - rose, 4000, 600, 260);
        stopped = cycle_i;
      end else begin
        at_least(START_SETUP, cycle_i - rose, 4700, 600, 260);
        at_least(BUS_FREE, cycle_i - stopped, 4700, 1300, 500);
        start_cycle = cycle_i;
      end
    end
    if (scl_i && !scl_q) begin
      at_least(RATE, cycle_i - rose, 10_000, 2500, 1000);
      at_least(LOW, cycle_i - rise_cycles_i - fell, 4700, 1300, 500);
      at_least(DATA_SETUP, cycle_i - rise_cycles_i - changed, 250, 100, 50);
      period_ns <= nanoseconds(cycle_i - rose);
      rose = cycle_i;
    end
    if (!scl_i && scl_q) begin
      at_least(HIGH, cycle_i - rose, 4000, 600, 260);
      at_least(START_HOLD, cycle_i - start_cycle, 4000, 600, 260);
      fell = cycle_i;
    end
    {scl_q, sda_q} <= {scl_i, sda_i};
  end
endmodule
