// Time-coherent capture from CAMERAS cameras and an IMU, each on an I2C bus of its own (docs/capture.md).
//
// Ports that belong to a bus have a bit or a slice for each, the IMU's last. Each bus's AXI IIC stands
// outside: m_axi is its only master, and its pins reach the pads through the guard in here.
module capture #(
    parameter integer CLOCK_HZ = 100_000_000,
    parameter integer CAMERAS  = 5
) (
    input  logic aclk,
    input  logic aresetn,
    output logic irq,

    input  logic [16:0] s_axi_awaddr,
    input  logic        s_axi_awvalid,
    output logic        s_axi_awready,
    input  logic [31:0] s_axi_wdata,
    input  logic [ 3:0] s_axi_wstrb,
    input  logic        s_axi_wvalid,
    output logic        s_axi_wready,
    output logic [ 1:0] s_axi_bresp,
    output logic        s_axi_bvalid,
    input  logic        s_axi_bready,
    input  logic [16:0] s_axi_araddr,
    input  logic        s_axi_arvalid,
    output logic        s_axi_arready,
    output logic [31:0] s_axi_rdata,
    output logic [ 1:0] s_axi_rresp,
    output logic        s_axi_rvalid,
    input  logic        s_axi_rready,

    output logic [  9*CAMERAS+8:0] m_axi_addr,
    output logic [16*CAMERAS+15:0] m_axi_wdata,
    input  logic [16*CAMERAS+15:0] m_axi_rdata,
    output logic [      CAMERAS:0] m_axi_awvalid, m_axi_wvalid, m_axi_arvalid,
    input  logic [      CAMERAS:0] m_axi_awready, m_axi_wready, m_axi_arready, m_axi_bvalid, m_axi_rvalid,

    input  logic [CAMERAS:0] core_scl_t_i, core_sda_t_i, pad_scl_i, pad_sda_i,
    output logic [CAMERAS:0] core_scl_o, core_sda_o, pad_scl_t_o, pad_sda_t_o
);
  import capture_pkg::*;

  logic [16:0] address;
  logic [31:0] write_data, read_data, now, epoch, set_number, swapped, lost;
  logic write, read, done, microsecond, tick, overdue;
  logic restart, take, give_back, held, turn, swap, window_write;
  logic [6:0] imu_head, imu_tail;
  logic [CAMERAS:0] run, load, clear, window, window_done, window_failed;
  logic [32*CAMERAS+31:0] states, records;
  logic [16*CAMERAS+15:0] window_data;

  axil_registers #(.ADDRESS_BITS(17)) slave (
      .*, .write_o(write), .read_o(read), .address_o(address), .write_data_o(write_data),
      .read_data_i(read_data), .done_i(done)
  );

  capture_registers #(.CLOCK_HZ(CLOCK_HZ), .CAMERAS(CAMERAS)) registers (
      .aclk, .aresetn,
      .write_i(write), .read_i(read), .address_i(address), .data_i(write_data), .data_o(read_data), .done_o(done),
      .time_i(now), .epoch_i(epoch), .restart_o(restart), .take_o(take), .give_back_o(give_back),
      .ready_i(irq), .held_i(held), .sequence_i(set_number), .swapped_i(swapped), .lost_i(lost),
      .imu_head_i(imu_head), .imu_tail_o(imu_tail),
      .run_o(run), .load_o(load), .clear_o(clear), .bus_i(states), .records_i(records),
      .window_o(window), .window_write_o(window_write),
      .window_done_i(window_done), .window_failed_i(window_failed), .window_data_i(window_data)
  );

  time_base #(.CLOCK_HZ(CLOCK_HZ)) time_base (
      .aclk, .aresetn,
      .time_o(now), .epoch_o(epoch), .microsecond_o(microsecond), .tick_o(tick), .overdue_o(overdue)
  );

  set_keeper keeper (
      .aclk, .aresetn, .microsecond_i(microsecond), .time_i(now),
      .restart_i(restart), .period_i(write_data[23:0]), .take_i(take), .give_back_i(give_back),
      .turn_o(turn), .swap_o(swap), .ready_o(irq), .held_o(held),
      .sequence_o(set_number), .swapped_o(swapped), .lost_o(lost)
  );

  genvar n;
  for (n = 0; n <= CAMERAS; n++) begin : buses
    logic [BUS_FAULTS_BITS-1:0] faults;
    logic [1:0] record_write, subpages;
    /* verilator lint_off UNUSEDSIGNAL */
    logic [8:0] record_word;  // an IMU record is shorter
    /* verilator lint_on UNUSEDSIGNAL */
    logic [31:0] record_data;
    logic running, commit, missed;

    capture_bus #(.CLOCK_HZ(CLOCK_HZ), .CAMERA(n < CAMERAS ? 1 : 0)) bus (
        .aclk, .aresetn,
        .time_i(now), .epoch_i(epoch), .microsecond_i(microsecond), .tick_i(tick), .overdue_i(overdue),
        .address_i(address[10:2]), .data_i(write_data), .load_i(load[n]), .clear_i(clear[n]),
        .run_i(run[n]), .running_o(running), .faults_o(faults),
        .window_i(window[n]), .window_write_i(window_write), .window_done_o(window_done[n]),
        .window_failed_o(window_failed[n]), .window_data_o(window_data[16*n+:16]),
        .record_write_o(record_write), .record_word_o(record_word), .record_data_o(record_data),
        .commit_o(commit), .commit_ready_i(n == CAMERAS || !turn), .missed_i(missed),
        .m_axi_addr(m_axi_addr[9*n+:9]), .m_axi_awvalid(m_axi_awvalid[n]), .m_axi_awready(m_axi_awready[n]),
        .m_axi_wdata(m_axi_wdata[16*n+:16]), .m_axi_wvalid(m_axi_wvalid[n]), .m_axi_wready(m_axi_wready[n]),
        .m_axi_bvalid(m_axi_bvalid[n]), .m_axi_arvalid(m_axi_arvalid[n]), .m_axi_arready(m_axi_arready[n]),
        .m_axi_rdata(m_axi_rdata[16*n+:16]), .m_axi_rvalid(m_axi_rvalid[n]),
        .core_scl_t_i(core_scl_t_i[n]), .core_scl_o(core_scl_o[n]),
        .core_sda_t_i(core_sda_t_i[n]), .core_sda_o(core_sda_o[n]),
        .pad_scl_i(pad_scl_i[n]), .pad_scl_t_o(pad_scl_t_o[n]),
        .pad_sda_i(pad_sda_i[n]), .pad_sda_t_o(pad_sda_t_o[n])
    );

    assign states[32*n+:32] =
        32'(faults) << BUS_FAULTS | 32'(subpages) << BUS_SUBPAGES | 32'(running) << BUS_RUNNING;

    if (n < CAMERAS) begin : camera
      camera_banks banks (
          .aclk, .aresetn,
          .write_i(record_write), .write_word_i(record_word), .write_data_i(record_data),
          .commit_i(commit), .missed_o(missed), .turn_i(turn), .swap_i(swap),
          .read_slot_i(address[12:11]), .read_word_i(address[10:2]), .read_data_o(records[32*n+:32]),
          .subpages_o(subpages)
      );
    end else begin : imu
      assign subpages = '0;
      imu_fifo fifo (
          .aclk, .aresetn,
          .write_i(record_write), .write_word_i(record_word[3:0]), .write_data_i(record_data),
          .commit_i(commit), .missed_o(missed), .tail_i(imu_tail), .head_o(imu_head),
          .read_address_i(address[12:2]), .read_data_o(records[32*n+:32])
      );
    end
  end
endmodule
