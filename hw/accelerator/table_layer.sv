// The sine or the tanh of PE phases, in two cycles, from a table that each two of them share.
//
// Entries are sampled at the middle of their steps, so inverting a phase's bits mirrors it exactly. A sine
// (WRAPS) stores a quarter wave, and takes the low PHASE_BITS of its input. A tanh stores its positive half, and
// saturates an input beyond PHASE_BITS.
module table_layer #(
    parameter integer WRAPS = 0,
    parameter integer PE = 3,
    parameter integer INPUT_BITS = 16,
    parameter integer PHASE_BITS = 12,
    parameter integer BITS = 12,
    parameter integer TAG_BITS = 2,
    parameter FILE = "table.mem"
) (
    input logic aclk,
    input logic aresetn,
    input logic enable_i,

    input logic                     valid_i,
    input logic [     TAG_BITS-1:0] tag_i,
    input logic [PE*INPUT_BITS-1:0] phases_i,

    output logic                valid_o,
    output logic [TAG_BITS-1:0] tag_o,
    output logic [ PE*BITS-1:0] values_o
);
  localparam integer ADDRESS_BITS = PHASE_BITS - (WRAPS != 0 ? 2 : 1);
  localparam integer ENTRY_BITS = BITS - 1;

  wire [PE*ADDRESS_BITS-1:0] addresses;
  wire [  PE*ENTRY_BITS-1:0] entries;

  delay_line #(.BITS(1 + TAG_BITS), .CYCLES(2)) marks (
      .aclk, .clear_i(!aresetn), .enable_i, .data_i({valid_i, tag_i}), .data_o({valid_o, tag_o})
  );

  for (genvar p = 0; p < PE; p = p + 2) begin : g_pair
    localparam integer PORTS = p + 1 < PE ? 2 : 1;

    table_rom #(.PORTS(PORTS), .ADDRESS_BITS(ADDRESS_BITS), .BITS(ENTRY_BITS), .FILE(FILE)) rom (
        .aclk, .enable_i,
        .addresses_i(addresses[p*ADDRESS_BITS+:PORTS*ADDRESS_BITS]),
        .entries_o  (entries[p*ENTRY_BITS+:PORTS*ENTRY_BITS])
    );
  end

  for (genvar p = 0; p < PE; p++) begin : g_neuron
    wire [INPUT_BITS-1:0] phase = phases_i[p*INPUT_BITS+:INPUT_BITS];
    wire [INPUT_BITS-PHASE_BITS:0] signs = phase[INPUT_BITS-1:PHASE_BITS-1];
    wire negative = WRAPS != 0 ? phase[PHASE_BITS-1] : phase[INPUT_BITS-1];
    wire beyond = WRAPS == 0 && signs != '0 && !(&signs);
    logic negative_q;
    // Otherwise yosys 0.69 moves the negation into one DSP's pre-adder, and other DSPs that read this lose it.
    (* keep *) logic [BITS-1:0] value_q;

    assign addresses[p*ADDRESS_BITS+:ADDRESS_BITS] =
        beyond ? '1 : phase[ADDRESS_BITS-1:0] ^ {ADDRESS_BITS{phase[ADDRESS_BITS]}};

    always_ff @(posedge aclk) begin
      if (enable_i) begin
        negative_q <= negative;
        value_q <= ({1'b0, entries[p*ENTRY_BITS+:ENTRY_BITS]} ^ {BITS{negative_q}}) + BITS'(negative_q);
      end
    end
    assign values_o[p*BITS+:BITS] = value_q;
  end
endmodule
