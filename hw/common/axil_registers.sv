// An AXI4-Lite slave in front of a plain register bus, one access at a time.
//
// write_o or read_o is high for one cycle. address_o and write_data_o then hold until the cycle in
// which done_i is high, which may be that same one; read_data_i is taken in that cycle. Whoever sits
// behind must raise done_i for every address, so that every access completes; the response is OKAY.
// Accesses are whole words: byte strobes and the two low address bits are ignored.
module axil_registers #(
    parameter integer ADDRESS_BITS = 12
) (
    input logic aclk,
    input logic aresetn,

    /* verilator lint_off UNUSEDSIGNAL */
    input  logic [ADDRESS_BITS-1:0] s_axi_awaddr,
    input  logic [ADDRESS_BITS-1:0] s_axi_araddr,
    input  logic [             3:0] s_axi_wstrb,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic                    s_axi_awvalid,
    output logic                    s_axi_awready,
    input  logic [            31:0] s_axi_wdata,
    input  logic                    s_axi_wvalid,
    output logic                    s_axi_wready,
    output logic [             1:0] s_axi_bresp,
    output logic                    s_axi_bvalid,
    input  logic                    s_axi_bready,
    input  logic                    s_axi_arvalid,
    output logic                    s_axi_arready,
    output logic [            31:0] s_axi_rdata,
    output logic [             1:0] s_axi_rresp,
    output logic                    s_axi_rvalid,
    input  logic                    s_axi_rready,

    output logic                    write_o,
    output logic                    read_o,
    output logic [ADDRESS_BITS-1:0] address_o,
    output logic [            31:0] write_data_o,
    input  logic [            31:0] read_data_i,
    input  logic                    done_i
);
  logic busy_q, writing_q;

  // Of a read and a write that both wait, the other kind than the last goes first: neither starves.
  wire idle = !busy_q && !s_axi_bvalid && !s_axi_rvalid;
  wire take_write = idle && s_axi_awvalid && s_axi_wvalid && !(s_axi_arvalid && writing_q);
  wire take_read = idle && s_axi_arvalid && !take_write;

  assign s_axi_awready = write_o;
  assign s_axi_wready = write_o;
  assign s_axi_arready = read_o;
  assign s_axi_bresp = 2'b00;
  assign s_axi_rresp = 2'b00;

  always_ff @(posedge aclk) begin
    write_o <= take_write;
    read_o  <= take_read;
    if (s_axi_bready) s_axi_bvalid <= 1'b0;
    if (s_axi_rready) s_axi_rvalid <= 1'b0;

    if (take_write || take_read) begin
      busy_q <= 1'b1;
      writing_q <= take_write;
      address_o <= {take_write ? s_axi_awaddr[ADDRESS_BITS-1:2] : s_axi_araddr[ADDRESS_BITS-1:2], 2'b00};
      write_data_o <= s_axi_wdata;
    end else if (busy_q && done_i) begin
      busy_q <= 1'b0;
      s_axi_bvalid <= writing_q;
      s_axi_rvalid <= !writing_q;
      s_axi_rdata <= read_data_i;
    end

    if (!aresetn) begin
      write_o <= 1'b0;
      read_o <= 1'b0;
      busy_q <= 1'b0;
      writing_q <= 1'b0;
      s_axi_bvalid <= 1'b0;
      s_axi_rvalid <= 1'b0;
    end
  end
endmodule
