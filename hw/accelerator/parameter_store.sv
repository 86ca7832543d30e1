// 2^STEP_BITS reloadable words: a register if there is one, and else a memory that is read in one cycle.
//
// They are the words of a reload from FIRST_WORD, which is a multiple of their number. Until a reload they
// hold INITIAL, its first word lowest. A reset leaves them alone.
module parameter_store #(
    parameter integer BITS = 8,
    parameter integer STEP_BITS = 2,
    parameter integer INDEX_BITS = 6,
    parameter integer FIRST_WORD = 0,
    parameter integer INITIAL_BITS = BITS,  // From one word of INITIAL to the next.
    parameter logic [(INITIAL_BITS<<STEP_BITS)-1:0] INITIAL = '0
) (
    input logic aclk,

    input logic                  load_i,
    input logic [INDEX_BITS-1:0] load_index_i,
    input logic [      BITS-1:0] load_word_i,

    /* verilator lint_off UNUSEDSIGNAL */
    input  logic                                       enable_i,
    input  logic [(STEP_BITS > 0 ? STEP_BITS : 1)-1:0] step_i,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic [                           BITS-1:0] word_o
);
  wire selected = load_i && (load_index_i >> STEP_BITS) == INDEX_BITS'(FIRST_WORD >> STEP_BITS);

  if (STEP_BITS == 0) begin : g_register
    /* verilator lint_off PROCASSINIT */
    logic [BITS-1:0] word_q = INITIAL[BITS-1:0];
    /* verilator lint_on PROCASSINIT */

    always @(posedge aclk) if (selected) word_q <= load_word_i;
    assign word_o = word_q;
  end else begin : g_memory
    logic [BITS-1:0] words[0:(1<<STEP_BITS)-1];
    logic [BITS-1:0] word_q;

    // In blocks, since tools copy the whole constant each time that they take a part of it.
    localparam integer BLOCK = STEP_BITS < 5 ? 1 << STEP_BITS : 32;
    for (genvar first = 0; first < 1 << STEP_BITS; first = first + BLOCK) begin : g_block
      localparam logic [BLOCK*INITIAL_BITS-1:0] PART = INITIAL[first*INITIAL_BITS+:BLOCK*INITIAL_BITS];

      initial for (int n = 0; n < BLOCK; n++) words[first+n] = PART[n*INITIAL_BITS+:BITS];
    end

    always @(posedge aclk) begin
      if (selected) words[load_index_i[STEP_BITS-1:0]] <= load_word_i;
      if (enable_i) word_q <= words[step_i];
    end
    assign word_o = word_q;
  end
endmodule
