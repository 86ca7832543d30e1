// All of one I2C bus but its core: the sequencer, the core's one master, the guard, and the faults seen.
// Software reaches the core through the window only while the program is stopped.
module capture_bus #(
    parameter integer CLOCK_HZ = 100_000_000,
    parameter integer CAMERA   = 1
) (
    input logic aclk,
    input logic aresetn,

    input logic [31:0] time_i,
    input logic [31:0] epoch_i,
    input logic        microsecond_i,
    input logic        tick_i,
    input logic        overdue_i,

    input  logic [10:2] address_i,
    input  logic [31:0] data_i,
    input  logic        load_i,
    input  logic        clear_i,  // the faults in data_i
    input  logic        run_i,
    output logic        running_o,
    output logic [capture_pkg::BUS_FAULTS_BITS-1:0] faults_o,

    input  logic        window_i,  // holds until window_done_o
    input  logic        window_write_i,
    output logic        window_done_o,
    output logic        window_failed_o,
    output logic [15:0] window_data_o,

    output logic [ 1:0] record_write_o,
    output logic [ 8:0] record_word_o,
    output logic [31:0] record_data_o,
    output logic        commit_o,
    input  logic        commit_ready_i,
    input  logic        missed_i,

    output logic [ 8:0] m_axi_addr,
    output logic        m_axi_awvalid,
    input  logic        m_axi_awready,
    output logic [15:0] m_axi_wdata,
    output logic        m_axi_wvalid,
    input  logic        m_axi_wready,
    input  logic        m_axi_bvalid,
    output logic        m_axi_arvalid,
    input  logic        m_axi_arready,
    input  logic [15:0] m_axi_rdata,
    input  logic        m_axi_rvalid,

    input  logic core_scl_t_i,
    input  logic core_sda_t_i,
    output logic core_scl_o,
    output logic core_sda_o,
    input  logic pad_scl_i,
    input  logic pad_sda_i,
    output logic pad_scl_t_o,
    output logic pad_sda_t_o
);
  import capture_pkg::*;

  logic [BUS_FAULTS_BITS-1:0] program_faults;
  logic [8:0] offset;
  logic [15:0] value;
  logic request, write, done, failed, blocked, recovering, sda_stuck, stretched, scl_stuck;

  sequencer sequencer (
      .*,
      .load_word_i(address_i),
      .load_data_i(data_i),
      .disturbed_i(blocked || recovering || sda_stuck || stretched || scl_stuck),
      .faults_o(program_faults),
      .core_request_o(request),
      .core_write_o(write),
      .core_offset_o(offset),
      .core_data_o(value),
      .core_done_i(done),
      .core_failed_i(failed),
      .core_data_i(window_data_o[7:0])
  );

  core_master master (
      .*,
      .request_i(running_o ? request : window_i),
      .write_i(running_o ? write : window_write_i),
      .offset_i(running_o ? offset : {address_i[8:2], 2'b00}),
      .data_i(running_o ? value : data_i[15:0]),
      .done_o(done),
      .failed_o(failed),
      .data_o(window_data_o)
  );

  assign window_done_o   = running_o || done;
  assign window_failed_o = running_o || failed;

  // No camera stretches the clock. The BNO055 does, for how long its datasheet does not say.
  /* verilator lint_off PINCONNECTEMPTY */
  i2c_guard #(
      .CLOCK_HZ(CLOCK_HZ),
      .PROTECT(CAMERA),
      .STRETCH_US(CAMERA != 0 ? 1_000 : 10_000)
  ) guard (
      .*,
      .idle_o(),
      .blocked_o(blocked),
      .recovering_o(recovering),
      .sda_stuck_o(sda_stuck),
      .stretched_o(stretched),
      .scl_stuck_o(scl_stuck)
  );
  /* verilator lint_on PINCONNECTEMPTY */

  wire [BUS_FAULTS_BITS-1:0] raised = program_faults | BUS_FAULTS_BITS'(
      (missed_i ? FAULT_MISSED : 0) | (blocked ? FAULT_BLOCKED_WRITE : 0) | (stretched ? FAULT_TIMEOUT : 0) |
      (sda_stuck ? FAULT_STUCK_SDA : 0) | (scl_stuck ? FAULT_STUCK_SCL : 0));

  always_ff @(posedge aclk) begin
    faults_o <= raised | faults_o & ~(clear_i ? data_i[BUS_FAULTS+:BUS_FAULTS_BITS] : '0);
    if (!aresetn) faults_o <= '0;
  end
endmodule
