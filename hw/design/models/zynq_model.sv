// Stands in for the Zynq: its clock and reset, a processor on GP0, and memory behind HP0.
//
// The bench sets address, count, writing and words, and then inverts `asked`. Once that many words have
// been moved, from consecutive addresses, `answered` follows. The memory repeats every 4 MB.
module zynq_model
  import axi_model_pkg::*;
#(
    parameter integer PERIOD_NS = 10
) (
    output logic      clock_o,
    output logic      reset_n_o,
    input  logic      gp0_clock_i,
    output request_t  gp0_request_o,
    input  response_t gp0_response_i,
    input  logic      hp0_clock_i,
    input  request_t  hp0_request_i,
    output response_t hp0_response_o,
    input  logic      irq_i
);
  /* verilator public_flat_rw_on */
  logic reset_n = 1'b0, asked = 1'b0, answered = 1'b0, writing = 1'b0, refused = 1'b0, irq;
  logic [31:0] address = 0, count = 0;
  logic [31:0] words[0:1023];
  logic [31:0] memory[0:(1<<20)-1];
  /* verilator public_off */

  logic [31:0] moved_q = 0, word, stored;
  logic [21:0] place;
  logic busy_q = 1'b0, done, error, store;

  initial clock_o = 1'b0;
  always #(PERIOD_NS / 2.0) clock_o = !clock_o;
  assign reset_n_o = reset_n;
  assign irq = irq_i;

  wire start = asked != answered && !busy_q;

  master_model processor (
      .aclk(gp0_clock_i), .aresetn(reset_n), .start_i(start), .writing_i(writing), .address_i(address + 4 * moved_q),
      .data_i(words[moved_q]), .done_o(done), .data_o(word), .error_o(error),
      .request_o(gp0_request_o), .response_i(gp0_response_i)
  );

  always @(posedge gp0_clock_i)
    if (!reset_n) {busy_q, moved_q, answered} <= {33'b0, asked};
    else if (start) busy_q <= 1'b1;
    else if (done) begin
      {busy_q, refused, moved_q} <= {1'b0, error, moved_q + 32'd1};
      if (!writing) words[moved_q] <= word;
      if (error || moved_q + 1 == count) begin
        moved_q  <= 0;
        answered <= asked;
      end
    end

  slave_model #(.ADDRESS_BITS(22)) port (
      .aclk(hp0_clock_i), .aresetn(reset_n), .request_i(hp0_request_i), .response_o(hp0_response_o),
      .write_o(store), .address_o(place), .write_data_o(stored), .read_data_i(memory[place[21:2]])
  );

  always @(posedge hp0_clock_i) if (store) memory[place[21:2]] <= stored;
endmodule
