// Runs one bus's program, which works the bus's AXI IIC and fills records.
//
// The instructions are listed in docs/registers/capture.md. Each takes two cycles, or waits for the
// core. A fault ends its instruction and jumps to the last CATCH, so that a record whose read failed
// is never committed. run_i starts the program from word 0; without it, the program stops at its next
// jump, FINISH or fault, none of which is inside a transfer.
module sequencer (
    input logic aclk,
    input logic aresetn,

    input logic [31:0] time_i,
    input logic [31:0] epoch_i,
    input logic        tick_i,
    input logic        overdue_i,

    input  logic        load_i,
    input  logic [ 8:0] load_word_i,
    input  logic [31:0] load_data_i,
    input  logic        run_i,
    output logic        running_o,
    input  logic        disturbed_i,  // the guard sees a fault; it spoils every transfer up to the next CATCH
    output logic [capture_pkg::BUS_FAULTS_BITS-1:0] faults_o,

    output logic [ 1:0] record_write_o,  // the high and the low half
    output logic [ 8:0] record_word_o,
    output logic [31:0] record_data_o,
    output logic        commit_o,
    input  logic        commit_ready_i,

    output logic        core_request_o,
    output logic        core_write_o,
    output logic [ 8:0] core_offset_o,
    output logic [15:0] core_data_o,
    input  logic        core_done_i,
    input  logic        core_failed_i,
    input  logic [ 7:0] core_data_i
);
  import capture_pkg::*;

  logic [31:0] program_q[PROGRAM_STRIDE/4];
  /* verilator lint_off UNUSEDSIGNAL */
  logic [31:0] instruction_q;
  /* verilator lint_on UNUSEDSIGNAL */
  logic [8:0] counter_q, catch_q;
  logic [15:0] timer_q, word;
  logic [31:0] mark_q, earlier_mark_q;
  logic [1:0] source_q;
  logic [6:0] word_index;
  logic fetched_q, disturbed_q, done, fault, nack, lost_arbitration, timeout, word_valid;

  initial for (integer address = 0; address < PROGRAM_STRIDE / 4; address++) program_q[address] = '0;

  always @(posedge aclk) begin
    if (load_i) program_q[load_word_i] <= load_data_i;
    instruction_q <= program_q[counter_q];
  end

  wire [15:0] op = 16'(fetched_q) << instruction_q[INSTRUCTION_OP+:INSTRUCTION_OP_BITS];  // one-hot
  wire [9:0] place = instruction_q[INSTRUCTION_PLACE+:INSTRUCTION_PLACE_BITS];
  wire [15:0] value = instruction_q[INSTRUCTION_VALUE+:INSTRUCTION_VALUE_BITS];

  wire any = |(word & value);
  wire timing = timer_q != '0;
  wire branch = op[OP_JUMP_IF_NONE] || op[OP_JUMP_IF_ANY] || op[OP_JUMP_IF_TIMER];
  wire jump = op[OP_JUMP_IF_NONE] && !any || op[OP_JUMP_IF_ANY] && any || op[OP_JUMP_IF_TIMER] && timing;
  wire on_core = op[OP_POKE] || op[OP_RECEIVE] || op[OP_FINISH];
  wire over = on_core ? done || fault : fetched_q && (!commit_o || commit_ready_i);

  assign commit_o = op[OP_COMMIT];
  assign core_data_o = value;

  core_driver driver (
      .aclk,
      .aresetn,
      .overdue_i,
      .poke_i(op[OP_POKE]),
      .receive_i(op[OP_RECEIVE]),
      .finish_i(op[OP_FINISH]),
      .offset_i(place[8:0]),
      .value_i(value),
      .disturbed_i(disturbed_q),
      .done_o(done),
      .fault_o(fault),
      .nack_o(nack),
      .lost_arbitration_o(lost_arbitration),
      .timeout_o(timeout),
      .word_valid_o(word_valid),
      .word_index_o(word_index),
      .word_o(word),
      .request_o(core_request_o),
      .write_o(core_write_o),
      .offset_o(core_offset_o),
      .answered_i(core_done_i),
      .failed_i(core_failed_i),
      .data_i(core_data_i)
  );

  always_ff @(posedge aclk) begin
    fetched_q <= running_o && !over;
    if (over) counter_q <= fault ? catch_q : jump ? place[8:0] : counter_q + 1'b1;
    if (op[OP_CATCH]) catch_q <= place[8:0];
    disturbed_q <= disturbed_i || disturbed_q && !op[OP_CATCH];
    if (op[OP_TIMER]) timer_q <= value;
    else if (tick_i && timing) timer_q <= timer_q - 1'b1;
    if (op[OP_MARK]) {earlier_mark_q, mark_q} <= {mark_q, time_i};

    if (run_i) running_o <= 1'b1;
    else if (over && (branch || op[OP_FINISH] || fault)) running_o <= 1'b0;
    if (!running_o) {counter_q, catch_q, timer_q} <= '0;
    if (!aresetn) {running_o, fetched_q} <= '0;
  end

  assign faults_o = BUS_FAULTS_BITS'(
      (op[OP_FLAG] ? 32'(value) : 0) | (nack ? FAULT_NACK : 0) | (timeout ? FAULT_TIMEOUT : 0) |
      (lost_arbitration ? FAULT_LOST_ARBITRATION : 0));

  wire [9:0] half = place + 10'(word_index);
  wire [1:0] source = op[OP_STORE] ? value[1:0] : 2'(SOURCE_WORD);

  always_ff @(posedge aclk) begin
    record_write_o <= !(op[OP_STORE] || word_valid) ? 2'b00 : source == 2'(SOURCE_WORD) ? 2'b01 << half[0] : 2'b11;
    record_word_o <= half[9:1];
    source_q <= source;
  end

  assign record_data_o = source_q == 2'(SOURCE_TIME) ? time_i :
      source_q == 2'(SOURCE_MARK) ? earlier_mark_q : source_q == 2'(SOURCE_EPOCH) ? epoch_i : {word, word};
endmodule
