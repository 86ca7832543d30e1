// Stands in for axi_intc, with level-sensitive inputs and the registers that pynq uses.
module intc_model
  import axi_model_pkg::*;
(
    input  logic        aclk,
    input  logic        aresetn,
    input  request_t    request_i,
    output response_t   response_o,
    input  logic [31:0] lines_i,
    output logic        irq_o
);
  localparam [8:0] ISR = 'h00, IPR = 'h04, IER = 'h08, IAR = 'h0C, SIE = 'h10, CIE = 'h14, MER = 'h1C;

  logic [31:0] status_q, enabled_q, written;
  logic [8:0] address;
  logic [1:0] master_q;
  logic write;

  wire [31:0] pending = status_q & enabled_q;
  assign irq_o = master_q[0] && pending != 0;

  slave_model #(.ADDRESS_BITS(9)) port (
      .aclk, .aresetn, .request_i, .response_o, .write_o(write), .address_o(address), .write_data_o(written),
      .read_data_i(address == ISR ? status_q : address == IPR ? pending : address == IER ? enabled_q
                   : address == MER ? {30'b0, master_q} : 32'b0)
  );

  always @(posedge aclk) begin
    if (master_q[1]) status_q <= status_q | lines_i;
    if (write)
      case (address)
        IER: enabled_q <= written;
        IAR: status_q <= status_q & ~written;
        SIE: enabled_q <= enabled_q | written;
        CIE: enabled_q <= enabled_q & ~written;
        MER: master_q <= written[1:0];
        default: ;
      endcase
    if (!aresetn) {status_q, enabled_q, master_q} <= '0;
  end
endmodule
