// A table in block RAM, read in one cycle at one address or at two. FILE has an entry a line, in hexadecimal.
module table_rom #(
    parameter integer PORTS = 2,
    parameter integer ADDRESS_BITS = 10,
    parameter integer BITS = 11,
    parameter FILE = "table.mem"
) (
    input  logic                          aclk,
    input  logic                          enable_i,
    input  logic [PORTS*ADDRESS_BITS-1:0] addresses_i,
    output logic [        PORTS*BITS-1:0] entries_o
);
  (* rom_style = "block" *) logic [BITS-1:0] entries[0:(1<<ADDRESS_BITS)-1];

  initial $readmemh(FILE, entries);

  for (genvar n = 0; n < PORTS; n++) begin : g_port
    logic [BITS-1:0] entry_q;

    always_ff @(posedge aclk) if (enable_i) entry_q <= entries[addresses_i[n*ADDRESS_BITS+:ADDRESS_BITS]];
    assign entries_o[n*BITS+:BITS] = entry_q;
  end
endmodule
