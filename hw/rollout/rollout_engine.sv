// One plan of MPPI around the accelerator's datapath (docs/rollout.md, docs/registers/rollout.md).
//
//   sampler -> datapath -> update -> cost -> elite list -> weight -> mean
//      |          ^----------'                   |                    ^
//      |<--------------- the elite's numbers ----'                    |
//      '---------------- their commands, drawn again -----------------'
//
// A reset ends a plan, and keeps the settings. The datapath must never be stalled while owning_o is high.
module rollout_engine
  import rollout_pkg::*;
#(
    parameter integer INPUTS = 4,
    parameter integer STATES = 2,
    parameter integer CONTROLS = 1,
    parameter integer INPUT_BITS = 13,
    parameter integer LANE_BITS = 16,
    parameter integer SUM_BITS = 31,
    parameter integer RATE_DROP = 6,
    parameter integer INTERVAL = 2,
    parameter integer SLOTS = 11  // The rollouts that fill the loop; see feedback_loop.
) (
    input logic aclk,
    input logic aresetn,

    input  logic        write_i,
    input  logic [11:0] address_i,
    input  logic [31:0] write_data_i,
    output logic [31:0] read_data_o,   // Zero at others' addresses.

    output logic busy_o,  // No other row may enter.
    input  logic free_i,  // None is inside, and the weights are whole.
    output logic owning_o,

    output logic                        row_valid_o,
    output logic [INPUTS*LANE_BITS-1:0] lanes_o,
    input  logic                        sums_valid_i,
    input  logic [ STATES*SUM_BITS-1:0] sums_i
);
  localparam integer SAMPLE_CYCLES = ROUNDS / 2 + 5, WEIGHT_CYCLES = 5;
  localparam integer CONTROL_BITS = CONTROLS > 1 ? $clog2(CONTROLS) : 1;

  logic [31:0] seed_q, elapsed_q;
  logic [12:0] rollouts_q;
  logic [8:0] horizon_q;
  logic [4:0] terms_q, select_q;

  wire [CONTROLS*WORD_BITS-1:0] commands;
  wire [WORD_BITS-1:0] nominals[0:CONTROLS-1];
  wire [(STATES+CONTROLS)*WORD_BITS-1:0] words;
  wire [COST_BITS-1:0] cost, elite_cost, least;
  wire [11:0] rollout, ranked, elite, early_weight, weight;
  wire [7:0] step, averaged_step;
  wire [CONTROLS-1:0] averaged;
  wire done, launch, first, last, costed, ranks, rotate, opens, closes;
  wire drawn, drawn_first, drawn_last, drawn_opens, drawn_closes, moved, moved_first, moved_last, saturated;

  wire write = write_i && !busy_o;
  wire start = write && address_i == 12'(START);
  wire [WORD_BITS-1:0] data = write_data_i[WORD_BITS-1:0];
  wire at_command = address_i[11:10] == 2'(COMMAND >> 10);

  always_ff @(posedge aclk) begin
    if (write && address_i == 12'(ROLLOUTS)) rollouts_q <= data[12:0];
    if (write && address_i == 12'(HORIZON)) horizon_q <= data[8:0];
    if (write && address_i == 12'(TERMS)) terms_q <= data[4:0];
    if (write && address_i == 12'(SELECT)) select_q <= data[4:0];
    if (start) {seed_q, elapsed_q} <= {write_data_i, 32'd0};
    else if (busy_o) elapsed_q <= elapsed_q + 1'b1;
  end

  assign read_data_o =
      at_command ? 32'(nominals[CONTROL_BITS'(select_q)]) :
      address_i == 12'(PROGRESS) ? 32'(busy_o) << PROGRESS_BUSY | 32'(done) << PROGRESS_DONE :
      address_i == 12'(ELAPSED) ? elapsed_q :
      address_i == 12'(COST_LOW) ? least[31:0] :
      address_i == 12'(COST_HIGH) ? 32'(least[COST_BITS-1:32]) : '0;

  plan_sequencer #(.INTERVAL(INTERVAL), .SLOTS(SLOTS)) sequencer (
      .aclk, .aresetn, .rollouts_i(rollouts_q), .horizon_i(horizon_q), .terms_i(terms_q),
      .start_i(start), .free_i, .busy_o, .owning_o, .done_o(done),
      .rollout_o(rollout), .step_o(step), .launch_o(launch), .first_o(first), .last_o(last),
      .costed_i(costed), .ranks_o(ranks), .ranked_o(ranked),
      .rotate_o(rotate), .opens_o(opens), .closes_o(closes), .averaged_i(&averaged), .averaged_step_o(averaged_step)
  );
  delay_line #(.BITS(5), .CYCLES(SAMPLE_CYCLES)) marks (
      .aclk, .clear_i(!aresetn), .enable_i(1'b1), .data_i({launch, first, last, opens, closes}),
      .data_o({drawn, drawn_first, drawn_last, drawn_opens, drawn_closes})
  );

  for (genvar n = 0; n < CONTROLS; n++) begin : g_control
    logic [WORD_BITS-1:0] sequence_q[0:MOST_STEPS-1];
    wire [WORD_BITS-1:0] command, mean;
    wire [WORD_BITS-1:0] nominal = sequence_q[busy_o ? step : address_i[9:2]];
    wire selected = write && select_q == 5'(n);

    // A step's mean comes after its last sample, so it can take the nominal command's place.
    always_ff @(posedge aclk) begin
      if (averaged[n] || (selected && at_command))
        sequence_q[busy_o ? averaged_step : address_i[9:2]] <= busy_o ? mean : data;
    end
    assign commands[n*WORD_BITS+:WORD_BITS] = command;
    assign nominals[n] = nominal;

    command_sampler #(.CONTROL(n)) sampler (
        .aclk, .write_i(selected), .address_i, .data_i(data),
        .seed_i(seed_q), .rollout_i(rotate ? elite : rollout), .step_i(step), .nominal_i(nominal), .command_o(command)
    );
    weighted_mean average (
        .aclk, .aresetn, .opens_i(drawn_opens), .closes_i(drawn_closes), .value_i(command), .weight_i(weight),
        .valid_o(averaged[n]), .mean_o(mean)
    );
  end

  feedback_loop #(
      .INPUTS(INPUTS), .STATES(STATES), .CONTROLS(CONTROLS), .INPUT_BITS(INPUT_BITS), .LANE_BITS(LANE_BITS),
      .SUM_BITS(SUM_BITS), .RATE_DROP(RATE_DROP), .SLOTS(SLOTS)
  ) loop (
      .aclk, .aresetn, .write_i(write), .select_i(select_q), .address_i, .data_i(data),
      .valid_i(drawn), .first_i(drawn_first), .last_i(drawn_last), .commands_i(commands),
      .row_valid_o, .lanes_o, .sums_valid_i(sums_valid_i && owning_o), .sums_i,
      .valid_o(moved), .first_o(moved_first), .last_o(moved_last), .saturated_o(saturated), .words_o(words)
  );
  rollout_cost #(.WORDS(STATES + CONTROLS), .SLOTS(SLOTS)) costs (
      .aclk, .aresetn, .write_i(write), .select_i(select_q[3:0]), .address_i, .data_i(data), .terms_i(terms_q),
      .valid_i(moved), .first_i(moved_first), .last_i(moved_last), .saturated_i(saturated), .words_i(words),
      .valid_o(costed), .cost_o(cost)
  );
  elite_list ranking (
      .aclk, .clear_i(start), .valid_i(ranks), .cost_i(cost), .rollout_i(ranked),
      .rotate_i(rotate), .cost_o(elite_cost), .rollout_o(elite), .front_o(least)
  );
  elite_weight weighing (.aclk, .opens_i(opens), .least_i(least), .cost_i(elite_cost), .weight_o(early_weight));
  delay_line #(.BITS(12), .CYCLES(SAMPLE_CYCLES - WEIGHT_CYCLES)) weights (
      .aclk, .clear_i(1'b0), .enable_i(1'b1), .data_i(early_weight), .data_o(weight)
  );
endmodule
