// An AXI4-Lite master for the low 16 bits of an AXI IIC's registers.
//
// The request holds until done_o, which comes within eight microseconds whatever the core does.
// AXI cannot take an access back, so one that timed out stays on the bus, and later requests
// fail until the core has answered it. That late answer is thrown away.
module core_master (
    input logic aclk,
    input logic aresetn,
    input logic microsecond_i,

    input  logic        request_i,
    input  logic        write_i,
    input  logic [ 8:0] offset_i,
    input  logic [15:0] data_i,
    output logic        done_o,
    output logic        failed_o,
    output logic [15:0] data_o,

    output logic [ 8:0] m_axi_addr,  // of reads and writes alike
    output logic        m_axi_awvalid,
    input  logic        m_axi_awready,
    output logic [15:0] m_axi_wdata,
    output logic        m_axi_wvalid,
    input  logic        m_axi_wready,
    input  logic        m_axi_bvalid,
    output logic        m_axi_arvalid,
    input  logic        m_axi_arready,
    input  logic [15:0] m_axi_rdata,
    input  logic        m_axi_rvalid
);
  logic outstanding_q, wanted_q;
  logic [2:0] waited_q;

  wire waiting = request_i && !done_o;
  wire answer = m_axi_bvalid || m_axi_rvalid;
  wire expired = &waited_q && microsecond_i;

  always_ff @(posedge aclk) begin
    if (m_axi_awready) m_axi_awvalid <= 1'b0;
    if (m_axi_wready) m_axi_wvalid <= 1'b0;
    if (m_axi_arready) m_axi_arvalid <= 1'b0;
    if (answer) outstanding_q <= 1'b0;
    if (waiting && !outstanding_q) begin
      m_axi_addr <= offset_i;
      m_axi_wdata <= data_i;
      m_axi_awvalid <= write_i;
      m_axi_wvalid <= write_i;
      m_axi_arvalid <= !write_i;
      outstanding_q <= 1'b1;
      wanted_q <= 1'b1;
    end
    if (expired) wanted_q <= 1'b0;

    waited_q <= waiting ? waited_q + 3'(microsecond_i) : '0;
    done_o   <= waiting && (expired || answer && wanted_q);
    failed_o <= expired;
    data_o   <= m_axi_rdata;

    if (!aresetn) begin
      m_axi_awvalid <= 1'b0;
      m_axi_wvalid <= 1'b0;
      m_axi_arvalid <= 1'b0;
      outstanding_q <= 1'b0;
    end
  end
endmodule
