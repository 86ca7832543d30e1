// The reader's bank is never written, and does not change while it is held.
//
// Every input is free: the sequencer may write and commit, and software take, give back and restart, in
// any cycle. Cameras share only the keeper, so one stands for all, and two words a slot for any number.
module double_buffer_proof (
    input logic aclk, reset_i, microsecond_i, restart_i, take_i, give_back_i, commit_i, write_word_i, read_word_i,
    input logic [1:0] write_i, read_slot_i,
    input logic [23:0] period_i,
    input logic [31:0] write_data_i, time_i
);
  logic started_q = 1'b0;
  wire aresetn = started_q && !reset_i;

  logic turn, swap, held;
  logic [1:0] subpages;
  logic [31:0] number;

  set_keeper keeper (
      .*, .turn_o(turn), .swap_o(swap), .ready_o(), .held_o(held), .sequence_o(number), .swapped_o(), .lost_o()
  );
  camera_banks #(.WORD_BITS(1)) banks (
      .*, .missed_o(), .turn_i(turn), .swap_i(swap), .read_data_o(), .subpages_o(subpages)
  );

  wire [20:0] roles = {banks.working_q, banks.filling_q, banks.reading_q};
  logic [7:0] taken;
  always_comb begin
    taken = '0;
    for (integer role = 0; role < 7; role++) taken[roles[3*role+:3]] = 1'b1;
  end

  wire [42:0] lent = {banks.reading_q, subpages, number};
  logic [42:0] lent_q;
  logic was_held_q = 1'b0;

  always_ff @(posedge aclk) begin
    started_q <= 1'b1;
    was_held_q <= held && aresetn;
    lent_q <= lent;
    if (started_q) begin
      // Seven roles have seven different slots. This is what makes the rest inductive.
      assert (taken == 8'h7F);
      // Wherever the reader looks, the RAM's write port is in another slot.
      assert (banks.memory.write_address_i[3:1] != banks.memory.read_address_i[3:1]);
      if (was_held_q) assert (lent == lent_q);
      cover (held && subpages == 3 && banks.filled_q == 3 && turn && write_i != 0);
    end
  end
endmodule
