// One core, its guard and a sensor's bus, with the clock and each AXI access made here for speed.
module i2c_bench #(
    parameter integer CLOCK_HZ = 100_000_000
);
  logic aclk = 1'b0, aresetn = 1'b0;
  always #(500_000_000 / CLOCK_HZ) aclk = !aclk;

  // Changing `request` asks for one access, and `served` follows it when that is over.
  logic request = 1'b0, served = 1'b0, asked = 1'b0, writing = 1'b0, valid = 1'b0;
  logic [8:0] offset = '0;
  logic [31:0] value = '0, answer;
  logic awready, arready, bvalid, rvalid, interrupt, gpo;

  always @(posedge aclk) begin
    asked <= request;
    if (asked != request) valid <= 1'b1;
    else if (awready || arready) valid <= 1'b0;
    if (aresetn && (bvalid || rvalid)) served <= asked;
  end

  // The core reaches the wires through a guard for cameras, through one for other sensors, or directly.
  localparam integer PROTECTED = 0, UNPROTECTED = 1, DIRECT = 2;
  integer route = PROTECTED;
  logic scl, sda, scl_t, sda_t;
  wire [2:0] core_scl, core_sda, pad_scl_t, pad_sda_t;
  wire [1:0] idle;
  wire [4:0] faults[2];
  logic [4:0] seen = '0;

  assign {core_scl[DIRECT], core_sda[DIRECT], pad_scl_t[DIRECT], pad_sda_t[DIRECT]} = {scl, sda, scl_t, sda_t};
  always @(posedge aclk) if (aresetn && route != DIRECT && (faults[route] & ~seen) != 0) seen <= seen | faults[route];

  edgepinn_iic #(.CLOCK_HZ(CLOCK_HZ), .IIC_FREQ_KHZ(400)) core (
      .s_axi_aclk(aclk), .s_axi_aresetn(aresetn), .iic2intc_irpt(interrupt), .gpo,
      .s_axi_awaddr(offset), .s_axi_awvalid(valid && writing), .s_axi_awready(awready),
      .s_axi_wdata(value), .s_axi_wstrb(4'hF), .s_axi_wvalid(valid && writing), .s_axi_wready(),
      .s_axi_bresp(), .s_axi_bvalid(bvalid), .s_axi_bready(1'b1),
      .s_axi_araddr(offset), .s_axi_arvalid(valid && !writing), .s_axi_arready(arready),
      .s_axi_rdata(answer), .s_axi_rresp(), .s_axi_rvalid(rvalid), .s_axi_rready(1'b1),
      .scl_i(core_scl[route]), .scl_o(), .scl_t, .sda_i(core_sda[route]), .sda_o(), .sda_t
  );

  genvar kind;
  for (kind = PROTECTED; kind <= UNPROTECTED; kind++) begin : g_guard
    i2c_guard #(.CLOCK_HZ(CLOCK_HZ), .PROTECT(kind == PROTECTED ? 1 : 0), .STRETCH_US(100), .STUCK_US(300)) guard (
        .aclk, .aresetn(aresetn && route == kind),
        .core_scl_t_i(scl_t), .core_sda_t_i(sda_t), .core_scl_o(core_scl[kind]), .core_sda_o(core_sda[kind]),
        .pad_scl_i(scl), .pad_sda_i(sda), .pad_scl_t_o(pad_scl_t[kind]), .pad_sda_t_o(pad_sda_t[kind]),
        .idle_o(idle[kind]), .blocked_o(faults[kind][0]), .recovering_o(faults[kind][1]),
        .sda_stuck_o(faults[kind][2]), .stretched_o(faults[kind][3]), .scl_stuck_o(faults[kind][4])
    );
  end

  sensor_bus #(.CLOCK_HZ(CLOCK_HZ)) bus (
      .aclk, .scl_t_i(pad_scl_t[route]), .sda_t_i(pad_sda_t[route]), .scl_o(scl), .sda_o(sda)
  );
endmodule
