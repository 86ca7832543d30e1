// A ring of IMU records, which the reader sees whole: those from tail_i up to head_o are complete.
// When it is full the newest record is lost, so none that the reader may be copying is written.
module imu_fifo #(
    parameter integer RECORD_BITS = 7,
    parameter integer WORD_BITS   = 4
) (
    input logic aclk,
    input logic aresetn,

    input  logic [          1:0] write_i,
    input  logic [WORD_BITS-1:0] write_word_i,
    input  logic [         31:0] write_data_i,
    input  logic                 commit_i,
    output logic                 missed_o,

    input  logic [          RECORD_BITS-1:0] tail_i,
    output logic [          RECORD_BITS-1:0] head_o,
    input  logic [RECORD_BITS+WORD_BITS-1:0] read_address_i,
    output logic [                     31:0] read_data_o
);
  wire [RECORD_BITS-1:0] next = head_o + 1'b1;
  assign missed_o = commit_i && next == tail_i;

  always_ff @(posedge aclk) begin
    if (commit_i && !missed_o) head_o <= next;
    if (!aresetn) head_o <= '0;
  end

  record_memory #(
      .ADDRESS_BITS(RECORD_BITS + WORD_BITS)
  ) memory (
      .aclk,
      .write_i,
      .write_address_i({head_o, write_word_i}),
      .write_data_i,
      .read_address_i,
      .read_data_o
  );
endmodule
