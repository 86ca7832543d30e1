// All that lies beyond one pair of pads: the wires, a sensor, faults to inject, and timing checks.
//
// For simulation only. A bench sets the public variables, here and in the instances, at any time.
// Times are counted in cycles of aclk, from the simulation's start.
module sensor_bus #(
    parameter integer CLOCK_HZ = 100_000_000,
    parameter integer SENSOR = 1,
    parameter integer SEED = 0,
    parameter integer PPM = 0,
    parameter integer RISE_NS = 120,
    parameter integer SPEEDUP = 1
) (
    input  logic aclk,
    input  logic scl_t_i,
    input  logic sda_t_i,
    output logic scl_o,
    output logic sda_o
);
  /* verilator public_flat_rw_on */
  integer sensor = SENSOR;    // As sensor_pkg numbers them, or 0 for none.
  integer seed = SEED;
  integer ppm = PPM;          // How much faster the sensor's oscillator is than it should be.
  integer speedup = SPEEDUP;  // Divides the sensor's periods and waits, to shorten a test.
  integer rise_ns = RISE_NS;
  integer limit_khz = SENSOR == sensor_pkg::MLX90640 ? 1000 : 400;
  logic   plugged = 1'b1;
  integer boot_us = 0;        // From plugging in to the first answer.

  integer nack_byte = 0;
  integer stretch_ns = 0;
  integer spike_ns = 0;       // On each line in turn, at no fixed place in a bit.
  logic hold_scl = 1'b0, hold_sda = 1'b0, miss_restart = 1'b0;

  longint cycle = 0;
  /* verilator public_off */

  localparam integer SPIKE_GAP = CLOCK_HZ / 430_000 | 1;

  function automatic integer whole_cycles(input longint nanoseconds);
    whole_cycles = 32'((nanoseconds * CLOCK_HZ + 999_999_999) / 1_000_000_000);
  endfunction

  longint pace = 1_000_000, plugged_cycle = 0;
  integer rise_cycles = 0, stretch_cycles = 0, own_stretch_ns, period_ns, position;
  logic on = 1'b0, scl_spike = 1'b0, sda_spike = 1'b0;
  logic scl, sda, scl_pull, sda_pull, write, general, fetch, bno_answering;
  logic [6:0] mlx_address;
  logic [7:0] written, mlx_data, amg_data, bno_data;

  wire is_mlx = sensor == sensor_pkg::MLX90640;
  wire is_amg = sensor == sensor_pkg::AMG8833;
  wire is_bno = sensor == sensor_pkg::BNO055;

  always @(posedge aclk) begin
    cycle <= cycle + 1;
    pace <= (1_000_000 + ppm) * longint'(speedup);
    if (!plugged) {on, plugged_cycle} <= {1'b0, cycle};
    else if (!on) on <= cycle - plugged_cycle >= whole_cycles(1000 * longint'(boot_us));
    if (!(scl && sda)) rise_cycles <= whole_cycles(rise_ns);
    if (scl) stretch_cycles <= whole_cycles(stretch_ns + (is_bno ? own_stretch_ns : 0));
    {scl_spike, sda_spike} <= '0;
    if (spike_ns != 0 && cycle % SPIKE_GAP < whole_cycles(spike_ns))
      {scl_spike, sda_spike} <= cycle / SPIKE_GAP % 2 == 0 ? 2'b10 : 2'b01;
  end

  // A controller's outputs are unknown until its reset, and then count as released.
  open_drain scl_wire (
      .aclk, .rise_cycles_i(rise_cycles), .pulled_i(scl_t_i === 1'b0 || scl_pull || hold_scl), .level_o(scl)
  );
  open_drain sda_wire (
      .aclk, .rise_cycles_i(rise_cycles), .pulled_i(sda_t_i === 1'b0 || sda_pull || hold_sda), .level_o(sda)
  );
  assign scl_o = scl ^ scl_spike;
  assign sda_o = sda ^ sda_spike;

  i2c_checks #(.CLOCK_HZ(CLOCK_HZ)) checks (
      .aclk, .cycle_i(cycle), .limit_khz_i(limit_khz), .rise_cycles_i(rise_cycles), .scl_i(scl), .sda_i(sda),
      .period_ns_o(period_ns)
  );

  i2c_target #(.CLOCK_HZ(CLOCK_HZ)) target (
      .aclk, .on_i(on && (is_mlx || is_amg || is_bno && bno_answering)),
      .address_i(is_mlx ? mlx_address : is_amg ? 7'h69 : 7'h28),
      .general_call_i(is_mlx),
      .nack_byte_i(nack_byte), .miss_restart_i(miss_restart), .stretch_cycles_i(stretch_cycles),
      .scl_i(scl_o), .sda_i(sda_o), .scl_pull_o(scl_pull), .sda_pull_o(sda_pull),
      .write_o(write), .general_o(general), .fetch_o(fetch), .position_o(position), .data_o(written),
      .data_i(is_mlx ? mlx_data : is_amg ? amg_data : bno_data)
  );
  mlx90640 #(.CLOCK_HZ(CLOCK_HZ), .SEED(SEED)) mlx (
      .aclk, .on_i(on && is_mlx), .cycle_i(cycle), .pace_i(pace), .seed_i(seed),
      .period_ns_i(period_ns), .address_o(mlx_address), .general_i(general),
      .write_i(write), .fetch_i(fetch), .position_i(position), .data_i(written), .data_o(mlx_data)
  );
  amg8833 #(.CLOCK_HZ(CLOCK_HZ)) amg (
      .aclk, .on_i(on && is_amg), .cycle_i(cycle), .pace_i(pace), .seed_i(seed),
      .write_i(write), .fetch_i(fetch), .position_i(position), .data_i(written), .data_o(amg_data)
  );
  bno055 #(.CLOCK_HZ(CLOCK_HZ)) bno (
      .aclk, .on_i(on && is_bno), .cycle_i(cycle), .pace_i(pace), .seed_i(seed),
      .answering_o(bno_answering), .stretch_ns_o(own_stretch_ns),
      .write_i(write), .fetch_i(fetch), .position_i(position), .data_i(written), .data_o(bno_data)
  );
endmodule
