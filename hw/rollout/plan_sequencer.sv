// The order of a plan. It waits for the datapath, and then:
//
// ROLL     SLOTS rollouts at a time take turns, a step each, as fast as the datapath and the cost can take them.
//          A rollout's turn comes again only after its last result is back. The last batch is filled up.
// DRAIN    The last costs arrive.
// AVERAGE  For each step, the ELITE rollouts pass by, one a cycle.
// FINISH   The last mean arrives.
module plan_sequencer
  import rollout_pkg::*;
#(
    parameter integer INTERVAL = 2,
    parameter integer SLOTS = 11
) (
    input logic aclk,
    input logic aresetn,

    input logic [12:0] rollouts_i,
    input logic [ 8:0] horizon_i,
    input logic [ 4:0] terms_i,

    input  logic start_i,
    input  logic free_i,
    output logic busy_o,
    output logic owning_o,  // The datapath is the engine's.
    output logic done_o,

    output logic [11:0] rollout_o,
    output logic [ 7:0] step_o,
    output logic        launch_o,
    output logic        first_o,
    output logic        last_o,

    input  logic        costed_i,
    output logic        ranks_o,   // That cost is of a rollout that counts,
    output logic [11:0] ranked_o,  // which is this one.

    output logic       rotate_o,
    output logic       opens_o,
    output logic       closes_o,
    input  logic       averaged_i,
    output logic [7:0] averaged_step_o
);
  localparam logic [2:0] IDLE = 0, WAIT = 1, ROLL = 2, DRAIN = 3, AVERAGE = 4, FINISH = 5;
  localparam integer PAUSE_BITS = $clog2(INTERVAL + MOST_TERMS), TURN_BITS = $clog2(SLOTS + ELITE);
  localparam integer COUNT_BITS = $clog2(2 * MOST_ROLLOUTS + SLOTS);

  logic [2:0] phase_q;
  logic [PAUSE_BITS-1:0] pause_q;
  logic [TURN_BITS-1:0] turn_q;
  logic [COUNT_BITS-1:0] batch_q, costed_q;  // The batch's first rollout, and the next cost's.

  wire [4:0] more_folds = (terms_i - 5'd1) >> $clog2(TERM_LANES);
  wire [7:0] last_step = 8'(horizon_i - 9'd1);
  wire [COUNT_BITS-1:0] next_batch = batch_q + COUNT_BITS'(SLOTS);
  wire last_turn = turn_q == (rotate_o ? TURN_BITS'(ELITE - 1) : TURN_BITS'(SLOTS - 1));
  wire pass_ends = (launch_o || rotate_o) && last_turn && last_o;

  assign busy_o = phase_q != IDLE;
  assign owning_o = phase_q == ROLL || phase_q == DRAIN;
  assign rollout_o = 12'(batch_q + COUNT_BITS'(turn_q));
  assign launch_o = phase_q == ROLL && pause_q == '0;
  assign first_o = step_o == '0;
  assign last_o = step_o == last_step;
  assign ranks_o = costed_i && costed_q < COUNT_BITS'(rollouts_i);
  assign ranked_o = costed_q[11:0];
  assign rotate_o = phase_q == AVERAGE;
  assign opens_o = turn_q == '0;
  assign closes_o = rotate_o && last_turn;

  always_ff @(posedge aclk) begin
    if (!launch_o) pause_q <= phase_q == ROLL ? pause_q - 1'b1 : '0;
    else pause_q <= 32'(more_folds) >= INTERVAL ? PAUSE_BITS'(more_folds) : PAUSE_BITS'(INTERVAL - 1);
    if (launch_o || rotate_o) begin
      turn_q <= last_turn ? '0 : turn_q + 1'b1;
      if (last_turn) step_o <= last_o ? '0 : step_o + 1'b1;
    end
    if (pass_ends) batch_q <= next_batch;
    if (costed_i) costed_q <= costed_q + 1'b1;
    if (averaged_i) averaged_step_o <= averaged_step_o + 1'b1;
    if (start_i) {turn_q, step_o, batch_q, costed_q, averaged_step_o, done_o} <= '0;

    case (phase_q)
      IDLE: if (start_i) phase_q <= WAIT;
      WAIT: if (free_i) phase_q <= ROLL;
      ROLL: if (pass_ends && next_batch >= COUNT_BITS'(rollouts_i)) phase_q <= DRAIN;
      DRAIN: if (costed_q == batch_q) phase_q <= AVERAGE;
      AVERAGE: if (pass_ends) phase_q <= FINISH;
      default: if (averaged_i && averaged_step_o == last_step) {phase_q, done_o} <= {IDLE, 1'b1};
    endcase
    if (!aresetn) {phase_q, done_o} <= {IDLE, 1'b0};
  end
endmodule
