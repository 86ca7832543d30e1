// Runs the accelerator from files, with no Python in the loop: first the register writes in writes.hex, an offset
// and a value a line, and then the beats in rows.hex. answers.hex gets each output beat, below the cycles since
// the first input beat. Either side is willing in +offered and +taken of 65536 cycles.
// Between the writes and the beats come +false_start cycles of random rows, which a reset of one cycle cuts off.
//
// done rises once +rows answers have come, or after +patience cycles in which a willing consumer got none.
module accelerator_harness #(
    parameter integer INPUT_BITS  = 64,
    parameter integer OUTPUT_BITS = 64
);
  logic aclk = 1'b0, aresetn = 1'b0, done = 1'b0, written = 1'b0, streaming = 1'b0;
  logic awvalid = 1'b0, s_axis_tvalid = 1'b0, m_axis_tready = 1'b0;
  logic [11:0] awaddr, offset;
  logic [31:0] wdata, value, noise = 32'd1;
  logic [63:0] cycle = '0;
  logic [INPUT_BITS-1:0] s_axis_tdata, row;
  wire [OUTPUT_BITS-1:0] m_axis_tdata;
  wire awready, s_axis_tready, m_axis_tvalid;
  integer writes, inputs, answers, found, rows, offered, taken, patience, false_start;
  integer sent = 0, answered = 0, waited = 0;

  edgepinn_accelerator accelerator (
      .aclk, .aresetn,
      .s_axi_awaddr(awaddr), .s_axi_awvalid(awvalid), .s_axi_awready(awready),
      .s_axi_wdata(wdata), .s_axi_wstrb(4'hF), .s_axi_wvalid(awvalid), .s_axi_wready(),
      .s_axi_bresp(), .s_axi_bvalid(), .s_axi_bready(1'b1),
      .s_axi_araddr(12'h0), .s_axi_arvalid(1'b0), .s_axi_arready(),
      .s_axi_rdata(), .s_axi_rresp(), .s_axi_rvalid(), .s_axi_rready(1'b1),
      .s_axis_tdata, .s_axis_tvalid, .s_axis_tready, .s_axis_tlast(1'b0),
      .m_axis_tdata, .m_axis_tvalid, .m_axis_tready, .m_axis_tlast()
  );

  always #5 aclk = !aclk;

  initial begin
    if (!($value$plusargs("rows=%d", rows) && $value$plusargs("patience=%d", patience) &&
          $value$plusargs("offered=%d", offered) && $value$plusargs("taken=%d", taken) &&
          $value$plusargs("false_start=%d", false_start)))
      $fatal(1, "a plusarg is missing");
    writes  = $fopen("writes.hex", "r");
    inputs  = $fopen("rows.hex", "r");
    answers = $fopen("answers.hex", "w");
  end

  always @(posedge aclk) begin
    aresetn <= 1'b1;
    if (aresetn && !written && (!awvalid || awready)) begin
      found = $fscanf(writes, "%h %h", offset, value);
      {awaddr, wdata, awvalid, written} <= {offset, value, found == 2, found != 2};
    end

    noise = noise ^ noise << 13;  // Marsaglia's xorshift32, so that every simulator stalls alike.
    noise = noise ^ noise >> 17;
    noise = noise ^ noise << 5;
    m_axis_tready <= noise[31:16] < taken;
    if (written && false_start > 0) begin
      false_start = false_start - 1;
      if (!s_axis_tvalid || s_axis_tready) s_axis_tdata <= {INPUT_BITS / 32{noise}};
      {s_axis_tvalid, aresetn} <= {2{false_start > 0}};
    end else streaming <= written;
    if (streaming && (!s_axis_tvalid || s_axis_tready)) begin
      s_axis_tvalid <= 1'b0;
      if (sent < rows && noise[15:0] < offered) begin
        found = $fscanf(inputs, "%h", row);
        {s_axis_tdata, s_axis_tvalid} <= {row, 1'b1};
        sent = sent + 1;
      end
    end

    if (cycle != 0 || (streaming && s_axis_tvalid && s_axis_tready)) cycle <= cycle + 1;
    if (streaming && m_axis_tvalid && m_axis_tready) begin
      $fwrite(answers, "%h%h\n", cycle, m_axis_tdata);
      answered = answered + 1;
      waited   = 0;
    end else if (m_axis_tready && (sent > answered || !streaming)) waited = waited + 1;
    if (answered == rows || waited > patience) begin
      $fflush(answers);
      done <= 1'b1;
    end
  end
endmodule
