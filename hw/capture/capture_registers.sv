// The capture block's address map (docs/registers/capture.md), on a plain register bus.
// A read of an address that holds nothing gives zero, and a write to one does nothing.
module capture_registers #(
    parameter integer CLOCK_HZ = 100_000_000,
    parameter integer CAMERAS  = 5
) (
    input logic aclk,
    input logic aresetn,

    input  logic        write_i,
    input  logic        read_i,
    input  logic [16:0] address_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  logic [31:0] data_i,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic [31:0] data_o,
    output logic        done_o,

    input  logic [31:0] time_i,
    input  logic [31:0] epoch_i,
    output logic        restart_o,
    output logic        take_o,
    output logic        give_back_o,
    input  logic        ready_i,
    input  logic        held_i,
    input  logic [31:0] sequence_i,
    input  logic [31:0] swapped_i,
    input  logic [31:0] lost_i,
    input  logic [ 6:0] imu_head_i,
    output logic [ 6:0] imu_tail_o,

    // A bit or a slice for each bus.
    output logic [        CAMERAS:0] run_o,
    output logic [        CAMERAS:0] load_o,
    output logic [        CAMERAS:0] clear_o,
    input  logic [32*CAMERAS+31:0] bus_i,
    input  logic [32*CAMERAS+31:0] records_i,  // at address_i, a cycle later
    output logic [        CAMERAS:0] window_o,
    output logic                     window_write_o,
    input  logic [        CAMERAS:0] window_done_i,
    input  logic [        CAMERAS:0] window_failed_i,
    input  logic [16*CAMERAS+15:0] window_data_i
);
  import capture_pkg::*;

  // Whether the address lies in the index-th of a row of regions, each a power of two in size.
  function automatic logic inside_region(input logic [16:0] address, input integer base, size, index);
    inside_region = (32'(address) & ~(size - 1)) == base + index * size;
  endfunction

  wire [31:0] address = 32'(address_i);
  logic [CAMERAS:0] at_bus, at_core, at_program, at_records, at_records_q;
  logic [31:0] register_q;
  logic accessed_q;

  for (genvar n = 0; n <= CAMERAS; n++) begin : decode
    assign at_bus[n] = inside_region(address_i, BUS, BUS_STRIDE, n);
    assign at_core[n] = inside_region(address_i, CORE, CORE_STRIDE, n);
    assign at_program[n] = inside_region(address_i, PROGRAM, PROGRAM_STRIDE, n);
    assign at_records[n] = n < CAMERAS ? inside_region(address_i, BANK, BANK_STRIDE, n) :
        inside_region(address_i, IMU, IMU_COUNT * IMU_STRIDE, 0);
  end

  assign done_o = window_o != '0 ? |(window_o & window_done_i) : accessed_q;

  always_ff @(posedge aclk) begin
    accessed_q <= write_i || read_i;
    if (write_i || read_i) begin
      window_o <= at_core;
      window_write_o <= write_i;
    end else if (done_o) window_o <= '0;

    load_o <= write_i ? at_program : '0;
    clear_o <= write_i ? at_bus : '0;
    restart_o <= write_i && address == PERIOD;
    take_o <= write_i && address == SET && data_i[SET_HELD];
    give_back_o <= write_i && address == SET && !data_i[SET_HELD];
    if (write_i && address == RUN) run_o <= data_i[CAMERAS:0];
    if (write_i && address == IMU_TAIL) imu_tail_o <= data_i[6:0];
    if (!aresetn) {run_o, window_o, imu_tail_o} <= '0;

    if (read_i) begin
      at_records_q <= at_records;
      case (address)
        ID: register_q <= HARDWARE_ID;
        CAMERA_COUNT: register_q <= CAMERAS;
        CLOCK: register_q <= CLOCK_HZ;
        TIME: register_q <= time_i;
        EPOCH: register_q <= epoch_i;
        RUN: register_q <= 32'(run_o);
        SET: register_q <= 32'(held_i) << SET_HELD | 32'(ready_i) << SET_READY;
        SEQUENCE: register_q <= sequence_i;
        SWAPPED: register_q <= swapped_i;
        LOST: register_q <= lost_i;
        IMU_HEAD: register_q <= 32'(imu_head_i);
        IMU_TAIL: register_q <= 32'(imu_tail_o);
        default: register_q <= '0;
      endcase
      for (integer n = 0; n <= CAMERAS; n++) if (at_bus[n]) register_q <= bus_i[32*n+:32];
    end
  end

  always @* begin
    data_o = register_q;
    for (integer n = 0; n <= CAMERAS; n++) begin
      if (at_records_q[n]) data_o |= records_i[32*n+:32];
      if (window_o[n]) data_o |= window_failed_i[n] ? '1 : 32'(window_data_i[16*n+:16]);
    end
  end
endmodule
