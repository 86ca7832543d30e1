// Stands between an I2C controller and its pads: blocks forbidden writes, and recovers the bus.
//
// The core is joined to the pads from its START on a free bus until the STOP. At other times it sees
// only its own drive, so what it sends there ends in a NACK. It is cut off when it asks for a clock that
// i2c_write_policy refuses, or leaves SCL high for 50 us (SMBus's limit); i2c_recovery then ends the
// transfer. PROTECT = 0 is for a bus with no camera. A _t of 1 releases its line.
module i2c_guard #(
    parameter integer CLOCK_HZ = 100_000_000,
    parameter integer PROTECT = 1,
    parameter integer STRETCH_US = 1000,
    parameter integer STUCK_US = 25_000
) (
    input logic aclk,
    input logic aresetn,

    input  logic core_scl_t_i,
    input  logic core_sda_t_i,
    output logic core_scl_o,
    output logic core_sda_o,

    input  logic pad_scl_i,
    input  logic pad_sda_i,
    output logic pad_scl_t_o,
    output logic pad_sda_t_o,

    output logic idle_o,        // The core may start.
    output logic blocked_o,     // For one cycle: the core was refused a clock.
    output logic recovering_o,
    output logic sda_stuck_o,   // The recovery found SDA low, and has not freed it yet.
    output logic stretched_o,   // Something else has held SCL low for STRETCH_US,
    output logic scl_stuck_o    // and for STUCK_US.
);
  // A step outlasts every minimum time of standard mode.
  localparam integer STEP_US = 5, ABANDONED_US = 50;
  localparam integer STEP_CYCLES = (CLOCK_HZ + 999_999) / 1_000_000 * STEP_US;
  localparam integer CYCLE_BITS = $clog2(STEP_CYCLES), STEP_BITS = $clog2((STUCK_US + ABANDONED_US) / STEP_US + 1);
  localparam logic [1:0] FREE = 0, JOINED = 1, RECOVERING = 2, RESTING = 3;

  logic scl, sda, rose, started, stopped, busy, may_clock, may_recover;
  /* verilator lint_off PINCONNECTEMPTY */
  i2c_lines #(.CLOCK_HZ(CLOCK_HZ)) lines (
      .aclk, .scl_i(pad_scl_i), .sda_i(pad_sda_i), .scl_o(scl), .sda_o(sda),
      .rose_o(rose), .start_o(started), .stop_o(stopped), .latency_o()
  );
  /* verilator lint_on PINCONNECTEMPTY */
  i2c_write_policy #(.PROTECT(PROTECT)) policy (
      .aclk, .sda_i(sda), .rose_i(rose), .start_i(started), .stop_i(stopped),
      .busy_o(busy), .may_clock_o(may_clock), .may_recover_o(may_recover)
  );

  logic core_sda_before_q, scl_before_q;
  // The pads must be quiet from the first cycle after the bitstream is loaded, before any reset acts.
  /* verilator lint_off PROCASSINIT */
  logic [1:0] state_q = RESTING;
  logic scl_t_q = 1'b1, sda_t_q = 1'b1;
  /* verilator lint_on PROCASSINIT */

  // The time since SCL last moved or the state changed, in steps and cycles. Our own hold does not count.
  logic [CYCLE_BITS-1:0] cycles_q;
  logic [STEP_BITS-1:0] steps_q;
  logic step_q;
  wire held = !scl && !scl_before_q && scl_t_q;

  logic recovery_scl_t, recovery_sda_t;
  i2c_recovery recovery (
      .aclk, .run_i(recovering_o), .step_i(step_q && !held), .may_clock_i(may_recover), .sda_i(sda),
      .scl_t_o(recovery_scl_t), .sda_t_o(recovery_sda_t), .stuck_o(sda_stuck_o)
  );

  wire joined = state_q == JOINED;
  wire core_starts = core_scl_t_i && !core_sda_t_i && core_sda_before_q;
  // SCL moves again only when its last move has been seen and counted, however fast the core is set.
  wire settled = scl == scl_t_q && !(rose || started || stopped);
  wire refused = joined && !core_scl_t_i && scl_t_q && settled && !may_clock;
  wire abandoned = scl && scl_before_q && steps_q == STEP_BITS'(ABANDONED_US / STEP_US);

  logic [1:0] state_d;
  always_comb begin
    state_d = state_q;
    case (state_q)
      FREE:
      if (busy) state_d = RECOVERING;
      else if (core_starts && idle_o) state_d = JOINED;
      JOINED:
      if (stopped) state_d = FREE;
      else if (refused || abandoned) state_d = RECOVERING;
      RECOVERING: if (!busy) state_d = RESTING;
      RESTING: if (step_q) state_d = FREE;
    endcase
  end

  assign idle_o = state_q == FREE && scl && sda;
  assign recovering_o = state_q == RECOVERING;
  assign core_scl_o = joined ? pad_scl_i : core_scl_t_i;
  assign core_sda_o = joined ? pad_sda_i : core_sda_t_i;
  assign pad_scl_t_o = scl_t_q;
  assign pad_sda_t_o = sda_t_q;

  wire wanted = joined && !core_scl_t_i || recovering_o && !recovery_scl_t;
  wire allowed = !scl_t_q || (joined ? may_clock : may_recover);

  always_ff @(posedge aclk) begin
    state_q <= state_d;
    blocked_o <= refused;
    core_sda_before_q <= core_sda_t_i;
    scl_before_q <= scl;
    if (settled) scl_t_q <= !(wanted && allowed);
    sda_t_q <= joined ? core_sda_t_i : !recovering_o || recovery_sda_t;

    step_q <= cycles_q == CYCLE_BITS'(STEP_CYCLES - 2);
    cycles_q <= step_q ? '0 : cycles_q + 1'b1;
    if (step_q) steps_q <= steps_q + 1'b1;
    if (!aresetn || scl != scl_before_q || state_d != state_q) {step_q, cycles_q} <= '0;
    if (!aresetn || scl != scl_before_q || state_d != state_q || !scl_t_q) steps_q <= '0;

    stretched_o <= held && (stretched_o || steps_q == STEP_BITS'(STRETCH_US / STEP_US));
    scl_stuck_o <= held && (scl_stuck_o || steps_q == STEP_BITS'(STUCK_US / STEP_US));

    if (!aresetn) {state_q, blocked_o, stretched_o, scl_stuck_o} <= {RESTING, 3'b0};
  end
endmodule
