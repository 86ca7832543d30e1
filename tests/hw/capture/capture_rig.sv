// The capture block with our cores and a sensor on each bus, its clock, and a host that does the AXI accesses.
module capture_rig #(
    parameter integer CLOCK_HZ = 100_000_000,
    parameter integer CAMERAS  = 5
) (
    input  logic             aresetn,
    input  logic [CAMERAS:0] deaf,        // the core takes no access
    input  logic [     55:0] first_time,  // of the time base, after a reset
    output logic             irq,

    // When `go` differs from `gone`, `count` words from `address` on are read into `words`, or written from there.
    input  logic        go,
    output logic        gone,
    input  logic        write,
    input  logic [16:0] address,
    input  logic [11:0] count
);
  logic [31:0] words[2048];
  longint first_cycle;  // by the sensor models' count, when the time was first_time

  // The clock falls in the instant that it rises, which halves the simulator's steps.
  logic aclk = 1'b0;
  always #(1_000_000_000 / CLOCK_HZ) aclk <= 1'b1;
  always @(posedge aclk) aclk <= 1'b0;

  logic [11:0] index;
  logic [31:0] rdata, wdata;
  logic [16:0] word_address;
  logic awvalid, arvalid, waiting, awready, arready, bvalid, rvalid, was_reset;

  always @(posedge aclk) begin
    if (!aresetn) {gone, index, awvalid, arvalid, waiting} <= {go, 15'b0};
    else if (go != gone) begin
      if (awready || arready) {awvalid, arvalid} <= '0;
      if (bvalid || rvalid) {index, waiting} <= {index + 1'b1, 1'b0};
      if (rvalid) words[index] <= rdata;
      if (index == count) {gone, index} <= {go, 12'b0};
      else if (!waiting) begin
        {awvalid, arvalid, waiting} <= {write, !write, 1'b1};
        word_address <= address + {index, 2'b00};
        wdata <= words[index];
      end
    end
    was_reset <= !aresetn;
    if (was_reset && aresetn) begin
      system.block.time_base.now_q <= first_time;
      first_cycle <= system.buses[0].wires.cycle;
    end
  end

  capture_system #(.CLOCK_HZ(CLOCK_HZ), .CAMERAS(CAMERAS)) system (.*);
endmodule

// Apart from the top, whose every signal a simulator keeps visible, at a cost in each cycle.
module capture_system #(
    parameter integer CLOCK_HZ = 100_000_000,
    parameter integer CAMERAS  = 5
) (
    input  logic aclk, aresetn, awvalid, arvalid,
    input  logic [CAMERAS:0] deaf,
    input  logic [16:0] word_address,
    input  logic [31:0] wdata,
    output logic [31:0] rdata,
    output logic irq, awready, arready, bvalid, rvalid
);
  wire [9*CAMERAS+8:0] m_axi_addr;
  wire [16*CAMERAS+15:0] m_axi_wdata, m_axi_rdata;
  wire [CAMERAS:0] m_axi_awvalid, m_axi_wvalid, m_axi_arvalid;
  wire [CAMERAS:0] m_axi_awready, m_axi_wready, m_axi_arready, m_axi_bvalid, m_axi_rvalid;
  wire [CAMERAS:0] core_scl_t_i, core_sda_t_i, pad_scl_i, pad_sda_i, core_scl_o, core_sda_o, pad_scl_t_o, pad_sda_t_o;

  capture #(.CLOCK_HZ(CLOCK_HZ), .CAMERAS(CAMERAS)) block (
      .*,
      .s_axi_awaddr(word_address), .s_axi_awvalid(awvalid), .s_axi_awready(awready),
      .s_axi_wdata(wdata), .s_axi_wstrb(4'hF), .s_axi_wvalid(awvalid), .s_axi_wready(),
      .s_axi_bresp(), .s_axi_bvalid(bvalid), .s_axi_bready(1'b1),
      .s_axi_araddr(word_address), .s_axi_arvalid(arvalid), .s_axi_arready(arready),
      .s_axi_rdata(rdata), .s_axi_rresp(), .s_axi_rvalid(rvalid), .s_axi_rready(1'b1)
  );

  logic [CAMERAS:0] hearing;
  always @(posedge aclk) hearing <= ~deaf;

  genvar n;
  for (n = 0; n <= CAMERAS; n++) begin : buses
    wire [31:0] core_rdata;
    assign m_axi_rdata[16*n+:16] = core_rdata[15:0];

    edgepinn_iic #(.CLOCK_HZ(CLOCK_HZ)) core (
        .s_axi_aclk(aclk), .s_axi_aresetn(aresetn), .iic2intc_irpt(), .gpo(),
        .s_axi_awaddr(m_axi_addr[9*n+:9]), .s_axi_awvalid(m_axi_awvalid[n] && hearing[n]),
        .s_axi_awready(m_axi_awready[n]), .s_axi_wdata({16'b0, m_axi_wdata[16*n+:16]}), .s_axi_wstrb(4'hF),
        .s_axi_wvalid(m_axi_wvalid[n]), .s_axi_wready(m_axi_wready[n]),
        .s_axi_bresp(), .s_axi_bvalid(m_axi_bvalid[n]), .s_axi_bready(1'b1),
        .s_axi_araddr(m_axi_addr[9*n+:9]), .s_axi_arvalid(m_axi_arvalid[n] && hearing[n]),
        .s_axi_arready(m_axi_arready[n]), .s_axi_rdata(core_rdata), .s_axi_rresp(),
        .s_axi_rvalid(m_axi_rvalid[n]), .s_axi_rready(1'b1),
        .scl_i(core_scl_o[n]), .scl_o(), .scl_t(core_scl_t_i[n]),
        .sda_i(core_sda_o[n]), .sda_o(), .sda_t(core_sda_t_i[n])
    );

    sensor_bus #(
        .CLOCK_HZ(CLOCK_HZ), .SENSOR(n < CAMERAS ? sensor_pkg::MLX90640 : sensor_pkg::BNO055), .SEED(n)
    ) wires (
        .aclk, .scl_t_i(pad_scl_t_o[n]), .sda_t_i(pad_sda_t_o[n]), .scl_o(pad_scl_i[n]), .sda_o(pad_sda_i[n])
    );
  end
endmodule
