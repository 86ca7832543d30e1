// One channel of axi_dma in simple mode, which moves whole beats, a word of memory at a time.
//
// RECEIVING is the direction from the stream to memory. It ends at TLAST, and halts with an internal
// error if the buffer is full before that. handshake_o is its stream's TREADY, or else its TVALID.
module dma_channel_model
  import axi_model_pkg::*;
#(
    parameter RECEIVING = 0,
    parameter integer WIDTH = 32,
    parameter integer LENGTH_BITS = 14
) (
    input  logic             aclk,
    input  logic             aresetn,
    input  logic             soft_reset_i,
    input  logic             write_i,
    input  logic [      9:0] address_i,
    input  logic [     31:0] write_data_i,
    output logic [     31:0] read_data_o,
    output logic             interrupt_o,
    output request_t         request_o,
    input  response_t        response_i,
    output logic             handshake_o,
    input  logic             handshake_i,
    output logic [WIDTH-1:0] data_o,
    input  logic [WIDTH-1:0] data_i,
    output logic             last_o,
    input  logic             last_i
);
  localparam [9:0] CONTROL = 'h00, STATUS = 'h04, ADDRESS = 'h18, LENGTH = 'h28;
  localparam [1:0] RESTING = 0, STREAMING = 1, STARTING = 2, WAITING = 3;

  logic [31:0] start_q, length_q, moved_q, word;
  logic [1:0] state_q;
  logic running_q, enabled_q, idle_q, complete_q, overflow_q, refused_q, last_q, done, error;

  wire [31:0] lane = 8 * moved_q % WIDTH;
  wire halted = !running_q && state_q == RESTING;
  wire ends_beat = lane == WIDTH - 32;

  assign handshake_o = state_q == STREAMING;
  assign last_o = moved_q >= length_q;
  assign interrupt_o = enabled_q && complete_q;
  assign read_data_o = address_i == CONTROL ? {19'b0, enabled_q, 11'b0, running_q}
      : address_i == STATUS ? {19'b0, complete_q, 5'b0, refused_q, 1'b0, overflow_q, 2'b0, idle_q && !halted, halted}
      : address_i == ADDRESS ? start_q : address_i == LENGTH ? length_q : 32'b0;

  master_model memory (
      .aclk, .aresetn, .start_i(state_q == STARTING), .writing_i(RECEIVING != 0), .address_i(start_q + moved_q),
      .data_i(data_o[lane+:32]), .done_o(done), .data_o(word), .error_o(error), .request_o, .response_i
  );

  always @(posedge aclk) begin
    if (write_i && address_i == CONTROL) {enabled_q, running_q} <= {write_data_i[12], write_data_i[0]};
    if (write_i && address_i == STATUS && write_data_i[12]) complete_q <= 1'b0;
    if (write_i && address_i == ADDRESS) start_q <= write_data_i;
    case (state_q)
      RESTING:
      if (write_i && address_i == LENGTH && running_q && write_data_i[LENGTH_BITS-1:0] != 0) begin
        {length_q, moved_q, idle_q} <= {32'(write_data_i[LENGTH_BITS-1:0]), 33'b0};
        state_q <= RECEIVING ? STREAMING : STARTING;
      end
      STREAMING:
      if (handshake_i) begin
        state_q <= STARTING;
        if (RECEIVING) {data_o, last_q} <= {data_i, last_i};
        if (last_o && RECEIVING) {state_q, overflow_q, running_q} <= {RESTING, 2'b10};
        if (last_o && !RECEIVING) {state_q, idle_q, complete_q} <= {RESTING, 2'b11};
      end
      STARTING: state_q <= WAITING;
      WAITING:
      if (done) begin
        moved_q <= moved_q + 4;
        state_q <= ends_beat ? STREAMING : STARTING;
        if (!RECEIVING) data_o[lane+:32] <= word;
        if (error) {state_q, refused_q, running_q} <= {RESTING, 2'b10};
        else if (RECEIVING && ends_beat && last_q)
          {state_q, idle_q, complete_q, length_q} <= {RESTING, 2'b11, moved_q + 32'd4};
      end
    endcase
    if (!aresetn || soft_reset_i)
      {state_q, start_q, length_q, moved_q, running_q, enabled_q, idle_q, complete_q, overflow_q, refused_q} <= '0;
  end
endmodule
