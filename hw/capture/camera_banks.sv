// One camera's share of the double buffer: seven slots of block RAM, and a table of their roles.
//
// Three slots are the reader's bank, three are the bank that is filling, and the sequencer writes to
// the seventh alone. A commit exchanges that one with the next free slot of the filling bank, and a
// swap exchanges the banks, so nothing is copied and a subpage that is still being read is in neither.
module camera_banks #(
    parameter integer WORD_BITS = 9
) (
    input logic aclk,
    input logic aresetn,

    input  logic [          1:0] write_i,
    input  logic [WORD_BITS-1:0] write_word_i,
    input  logic [         31:0] write_data_i,
    input  logic                 commit_i,  // ignored while turn_i is high
    output logic                 missed_o,  // the filling bank had no room

    input logic turn_i,  // the filling bank begins again, empty
    input logic swap_i,  // with turn_i: the reader gets what it held

    input  logic [          1:0] read_slot_i,
    input  logic [WORD_BITS-1:0] read_word_i,
    output logic [         31:0] read_data_o,
    output logic [          1:0] subpages_o
);
  import capture_pkg::*;

  logic [3*BANK_SLOTS-1:0] reading_q, filling_q;
  logic [2:0] working_q;
  logic [1:0] filled_q;

  wire full = 32'(filled_q) == BANK_SLOTS;
  assign missed_o = commit_i && !turn_i && full;

  always_ff @(posedge aclk) begin
    if (turn_i) begin
      filled_q <= '0;
      if (swap_i) begin
        reading_q  <= filling_q;
        filling_q  <= reading_q;
        subpages_o <= filled_q;
      end
    end else if (commit_i && !full) begin
      filled_q <= filled_q + 1'b1;
      for (integer slot = 0; slot < BANK_SLOTS; slot++)
      if (32'(filled_q) == slot) begin
        filling_q[3*slot+:3] <= working_q;
        working_q <= filling_q[3*slot+:3];
      end
    end

    if (!aresetn) begin
      {working_q, filling_q, reading_q} <= 21'o6_543_210;
      filled_q <= '0;
      subpages_o <= '0;
    end
  end

  // The address map has room for a fourth slot; it reads the eighth of the RAM, which nothing writes.
  wire [3*BANK_SLOTS+2:0] readable = {3'd7, reading_q};

  record_memory #(
      .ADDRESS_BITS(3 + WORD_BITS)
  ) memory (
      .aclk,
      .write_i,
      .write_address_i({working_q, write_word_i}),
      .write_data_i,
      .read_address_i ({readable[3*read_slot_i+:3], read_word_i}),
      .read_data_o
  );
endmodule
