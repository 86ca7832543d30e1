// The accelerator's registers (docs/registers/accelerator.md), and the rule that no row mixes two sets of weights:
// from CONTROL.LOAD until the last of WORDS words is stored no row may enter, and a word is stored only while
// no row is inside. Like the weights, a reload that is under way outlasts a reset.
module accelerator_control #(
    parameter logic [31:0] HARDWARE_ID = '0,
    parameter integer WORDS = 50,
    parameter integer INDEX_BITS = 6,
    parameter integer WORD_BITS = 40,
    parameter integer MOST_ROWS = 9  // In the datapath at once.
) (
    input logic aclk,
    input logic aresetn,

    input  logic        write_i,
    input  logic [11:0] address_i,
    input  logic [31:0] write_data_i,
    output logic [31:0] read_data_o,

    input  logic entering_i,
    input  logic leaving_i,
    input  logic saturated_i,  // Of the row that is leaving.
    input  logic lent_i,       // The rollout engine has the datapath.
    output logic open_o,
    output logic idle_o,

    output logic                  load_o,
    output logic [INDEX_BITS-1:0] load_index_o,
    output logic [ WORD_BITS-1:0] load_word_o
);
  import accelerator_pkg::*;

  localparam integer ROW_BITS = $clog2(MOST_ROWS + 1);

  /* verilator lint_off PROCASSINIT */
  logic loading_q = 1'b0;
  logic load_q = 1'b0;
  /* verilator lint_on PROCASSINIT */
  logic [ROW_BITS-1:0] rows_q;
  logic [31:0] high_q, low_q;
  logic saturated_q;

  wire command = write_i && address_i == 12'(CONTROL);

  assign idle_o = rows_q == '0 && !lent_i;
  assign open_o = aresetn && !loading_q;
  assign load_o = load_q;
  assign load_word_o = WORD_BITS'({high_q, low_q});

  always @(posedge aclk) begin
    low_q  <= write_data_i;
    load_q <= write_i && address_i == 12'(WORD) && loading_q && idle_o;
    if (write_i && address_i == 12'(WORD_HIGH)) high_q <= write_data_i;
    if (load_q) begin
      load_index_o <= load_index_o + 1'b1;
      if (load_index_o == INDEX_BITS'(WORDS - 1)) loading_q <= 1'b0;
    end
    if (command && write_data_i[CONTROL_LOAD]) begin
      loading_q <= 1'b1;
      load_index_o <= '0;
      high_q <= '0;
    end

    if (entering_i != leaving_i) rows_q <= rows_q + (leaving_i ? '1 : ROW_BITS'(1));
    if (command && write_data_i[CONTROL_CLEAR]) saturated_q <= 1'b0;
    if (leaving_i && saturated_i) saturated_q <= 1'b1;
    if (!aresetn) begin
      rows_q <= '0;
      saturated_q <= 1'b0;
    end
  end

  wire [31:0] status = 32'(idle_o) << STATUS_IDLE | 32'(loading_q) << STATUS_LOADING |
      32'(saturated_q) << STATUS_SATURATED;

  assign read_data_o = address_i == 12'(ID) ? HARDWARE_ID : address_i == 12'(STATUS) ? status : '0;
endmodule
