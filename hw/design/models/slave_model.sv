// A stand-in's slave port, as a register bus that answers at once.
module slave_model
  import axi_model_pkg::*;
#(
    parameter integer ADDRESS_BITS = 32
) (
    input  logic                    aclk,
    input  logic                    aresetn,
    input  request_t                request_i,
    output response_t               response_o,
    output logic                    write_o,
    output logic [ADDRESS_BITS-1:0] address_o,
    output logic [            31:0] write_data_o,
    input  logic [            31:0] read_data_i
);
  wire [31:0] awaddr, araddr, s_axi_wdata, s_axi_rdata;
  wire [3:0] s_axi_wstrb;
  wire [1:0] s_axi_bresp, s_axi_rresp;
  wire s_axi_awvalid, s_axi_wvalid, s_axi_bready, s_axi_arvalid, s_axi_rready;
  wire s_axi_awready, s_axi_wready, s_axi_bvalid, s_axi_arready, s_axi_rvalid;

  assign {awaddr, s_axi_awvalid, s_axi_wdata, s_axi_wstrb, s_axi_wvalid, s_axi_bready,
          araddr, s_axi_arvalid, s_axi_rready} = request_i;
  assign response_o = {s_axi_awready, s_axi_wready, s_axi_bresp, s_axi_bvalid,
                       s_axi_arready, s_axi_rdata, s_axi_rresp, s_axi_rvalid};

  axil_registers #(.ADDRESS_BITS(ADDRESS_BITS)) registers (
      .s_axi_awaddr(awaddr[ADDRESS_BITS-1:0]), .s_axi_araddr(araddr[ADDRESS_BITS-1:0]),
      .read_o(), .done_i(1'b1), .*
  );
endmodule
