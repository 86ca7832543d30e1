// Stands in for axi_dma in simple mode, with the registers that pynq uses. It is far slower than the real one.
module dma_model
  import axi_model_pkg::*;
#(
    parameter integer MM2S_WIDTH = 32,
    parameter integer S2MM_WIDTH = 32,
    parameter integer LENGTH_BITS = 14
) (
    input  logic                  aclk,
    input  logic                  aresetn,
    input  request_t              request_i,
    output response_t             response_o,
    output request_t              mm2s_request_o,
    input  response_t             mm2s_response_i,
    output request_t              s2mm_request_o,
    input  response_t             s2mm_response_i,
    output logic [MM2S_WIDTH-1:0] m_axis_mm2s_tdata,
    output logic                  m_axis_mm2s_tvalid,
    output logic                  m_axis_mm2s_tlast,
    input  logic                  m_axis_mm2s_tready,
    input  logic [S2MM_WIDTH-1:0] s_axis_s2mm_tdata,
    input  logic                  s_axis_s2mm_tvalid,
    input  logic                  s_axis_s2mm_tlast,
    output logic                  s_axis_s2mm_tready,
    output logic                  mm2s_introut,
    output logic                  s2mm_introut
);
  localparam [9:0] S2MM = 'h30;

  logic [31:0] write_data_i, mm2s_data, s2mm_data;
  logic [9:0] address;
  logic write_i;

  // The reset bit of either channel resets both.
  wire soft_reset_i = write_i && (address == 0 || address == S2MM) && write_data_i[2];

  slave_model #(.ADDRESS_BITS(10)) port (
      .aclk, .aresetn, .request_i, .response_o, .write_o(write_i), .address_o(address),
      .write_data_o(write_data_i), .read_data_i(mm2s_data | s2mm_data)
  );
  dma_channel_model #(.RECEIVING(0), .WIDTH(MM2S_WIDTH), .LENGTH_BITS(LENGTH_BITS)) mm2s (
      .aclk, .aresetn, .soft_reset_i, .write_i, .write_data_i, .address_i(address), .read_data_o(mm2s_data),
      .interrupt_o(mm2s_introut), .request_o(mm2s_request_o), .response_i(mm2s_response_i),
      .handshake_o(m_axis_mm2s_tvalid), .handshake_i(m_axis_mm2s_tready),
      .data_o(m_axis_mm2s_tdata), .data_i({MM2S_WIDTH{1'b0}}), .last_o(m_axis_mm2s_tlast), .last_i(1'b0)
  );
  dma_channel_model #(.RECEIVING(1), .WIDTH(S2MM_WIDTH), .LENGTH_BITS(LENGTH_BITS)) s2mm (
      .aclk, .aresetn, .soft_reset_i, .write_i, .write_data_i, .address_i(address - S2MM), .read_data_o(s2mm_data),
      .interrupt_o(s2mm_introut), .request_o(s2mm_request_o), .response_i(s2mm_response_i),
      .handshake_o(s_axis_s2mm_tready), .handshake_i(s_axis_s2mm_tvalid),
      .data_o(), .data_i(s_axis_s2mm_tdata), .last_o(), .last_i(s_axis_s2mm_tlast)
  );
endmodule
