// Block RAM for records: written by half-words or words, read by words one cycle later.
module record_memory #(
    parameter integer ADDRESS_BITS = 12
) (
    input logic aclk,

    input  logic [             1:0] write_i,  // the high and the low half
    input  logic [ADDRESS_BITS-1:0] write_address_i,
    input  logic [            31:0] write_data_i,
    input  logic [ADDRESS_BITS-1:0] read_address_i,
    output logic [            31:0] read_data_o
);
  logic [15:0] low_q[2**ADDRESS_BITS], high_q[2**ADDRESS_BITS];

`ifndef SYNTHESIS  // Block RAM starts as zeros.
  initial for (integer word = 0; word < 2 ** ADDRESS_BITS; word++) {high_q[word], low_q[word]} = '0;
`endif

  always @(posedge aclk) begin
    if (write_i[0]) low_q[write_address_i] <= write_data_i[15:0];
    if (write_i[1]) high_q[write_address_i] <= write_data_i[31:16];
    read_data_o <= {high_q[read_address_i], low_q[read_address_i]};
  end
endmodule
