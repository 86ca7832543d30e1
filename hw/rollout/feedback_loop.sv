// Closes the datapath's loop. A step's commands go in beside the state that its rollout has reached, and come
// out again beside the next state. From valid_i until that state can be used takes 7 cycles and the datapath's.
module feedback_loop
  import rollout_pkg::*;
#(
    parameter integer INPUTS = 4,
    parameter integer STATES = 2,
    parameter integer CONTROLS = 1,
    parameter integer INPUT_BITS = 13,
    parameter integer LANE_BITS = 16,
    parameter integer SUM_BITS = 31,
    parameter integer RATE_DROP = 6,
    parameter integer SLOTS = 11
) (
    input logic aclk,
    input logic aresetn,

    input logic                 write_i,
    input logic [          4:0] select_i,
    input logic [         11:0] address_i,
    input logic [WORD_BITS-1:0] data_i,

    input logic                          valid_i,
    input logic                          first_i,
    input logic                          last_i,
    input logic [CONTROLS*WORD_BITS-1:0] commands_i,

    output logic                        row_valid_o,
    output logic [INPUTS*LANE_BITS-1:0] lanes_o,
    input  logic                        sums_valid_i,
    input  logic [ STATES*SUM_BITS-1:0] sums_i,

    output logic                                   valid_o,
    output logic                                   first_o,
    output logic                                   last_o,
    output logic                                   saturated_o,
    output logic [(STATES+CONTROLS)*WORD_BITS-1:0] words_o
);
  localparam integer STATE_BITS = STATES * WORD_BITS, MARK_BITS = 2 + CONTROLS * WORD_BITS;
  localparam integer DEPTH = 1 << $clog2(SLOTS + 1), DROP = WORD_BITS - INPUT_BITS, UPDATE_CYCLES = 5;

  wire [STATE_BITS-1:0] reached, present, previous, next;
  wire [MARK_BITS-1:0] marks;
  wire [CONTROLS*WORD_BITS-1:0] commands;
  wire [STATES-1:0] saturated;

  for (genvar n = 0; n < INPUTS; n++) begin : g_input
    wire signed [WORD_BITS-1:0] word;
    logic [LANE_BITS-1:0] lane_q;

    if (n >= STATES && n < STATES + CONTROLS) begin : g_command
      assign word = commands_i[(n-STATES)*WORD_BITS+:WORD_BITS];
    end else begin : g_given
      logic [WORD_BITS-1:0] given_q;

      always_ff @(posedge aclk) if (write_i && address_i == 12'(INPUT + n * INPUT_STRIDE)) given_q <= data_i;
      if (n < STATES) begin : g_state
        assign word = first_i ? given_q : reached[n*WORD_BITS+:WORD_BITS];
        assign present[n*WORD_BITS+:WORD_BITS] = word;
      end else begin : g_held
        assign word = given_q;
      end
    end

    // Rounded half up. The datapath saturates it.
    always_ff @(posedge aclk) lane_q <= LANE_BITS'((32'(word) + (1 << DROP >> 1)) >>> DROP);
    assign lanes_o[n*LANE_BITS+:LANE_BITS] = lane_q;
  end
  always_ff @(posedge aclk) row_valid_o <= valid_i && aresetn;

  /* verilator lint_off PINMISSING */
  fifo #(.WIDTH(MARK_BITS + STATE_BITS), .DEPTH(DEPTH)) in_flight (
      .aclk, .aresetn, .push_i(valid_i), .data_i({first_i, last_i, commands_i, present}),
      .pop_i(sums_valid_i), .data_o({marks, previous})
  );
  fifo #(.WIDTH(STATE_BITS), .DEPTH(DEPTH)) waiting (
      .aclk, .aresetn, .push_i(valid_o && !last_o), .data_i(next),
      .pop_i(valid_i && !first_i), .data_o(reached)
  );
  /* verilator lint_on PINMISSING */

  for (genvar n = 0; n < STATES; n++) begin : g_update
    wire write = write_i && select_i == 5'(n);
    wire [WORD_BITS-1:0] updated;
    wire [WORD_BITS-1:0] state = previous[n*WORD_BITS+:WORD_BITS];

    state_update #(.SUM_BITS(SUM_BITS), .RATE_DROP(RATE_DROP)) update (
        .aclk, .write_i(write), .address_i, .data_i,
        .sum_i(sums_i[n*SUM_BITS+:SUM_BITS]), .state_i(state), .state_o(updated), .saturated_o(saturated[n])
    );
    assign next[n*WORD_BITS+:WORD_BITS] = updated;
  end
  delay_line #(.BITS(1), .CYCLES(UPDATE_CYCLES)) valids (
      .aclk, .clear_i(!aresetn), .enable_i(1'b1), .data_i(sums_valid_i), .data_o(valid_o)
  );
  delay_line #(.BITS(MARK_BITS), .CYCLES(UPDATE_CYCLES)) late_marks (
      .aclk, .clear_i(1'b0), .enable_i(1'b1), .data_i(marks), .data_o({first_o, last_o, commands})
  );
  assign {saturated_o, words_o} = {|saturated, commands, next};
endmodule
