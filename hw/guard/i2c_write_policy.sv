// Follows each transfer on the wires, and says whether SCL may be pulsed once more.
//
// An MLX90640 takes a write as its address, a pointer, and words of 16 bits. Counting SCL's rises:
//
//   1..8     9    10..17  18   19..26  27   28..35  36   37..44  45   46..53
//   address  ACK  pointer ACK  pointer ACK  word    ACK  word    ACK  the next register's word
//
// Whatever the device address, only the status and control registers get as far as clock 35, and nothing
// gets to 53. A repeated START is trusted only once its read bit was high and its ACK low: a camera
// that missed it would have taken eight data bits, and pulled that read bit low as its own ACK.
// There is no reset, since the camera has none in mid-transfer.
/* verilator lint_off PROCASSINIT */
module i2c_write_policy #(
    parameter integer PROTECT = 1  // 0 lets the core do anything, and only keeps the recovery from writing.
) (
    input logic aclk,

    input  logic sda_i,
    input  logic rose_i,
    input  logic start_i,
    input  logic stop_i,
    output logic busy_o,
    output logic may_clock_o,   // For the core: the transfer is still one that is allowed.
    output logic may_recover_o  // For the recovery: another clock cannot complete a forbidden write.
);
  localparam logic [2:0] IDLE = 0, WRITING = 1, RESTARTED = 2, READING = 3, SUSPECT = 4;
  localparam logic [15:0] STATUS = 16'h8000, CONTROL = 16'h800D;

  // The bitstream may have been loaded in mid-transfer. Until a STOP, nine clocks are left to end that.
  logic [ 2:0] state_q = SUSPECT;
  logic [ 5:0] clocks_q = PROTECT != 0 ? 6'd24 : 6'd15;
  logic [ 3:0] slot_q = 4'd1;  // In the byte, counted from the last START of any kind. 9 is the ACK.
  logic [16:0] bits_q = '0;
  logic writable_q = 1'b0, restarted_q = 1'b0;

  wire [15:0] pointer = {bits_q[16:9], bits_q[7:0]};

  assign busy_o = state_q != IDLE;

  always_comb begin
    case (state_q)
      // The clock after the last ACK carries the STOP or the repeated START.
      WRITING: may_clock_o = clocks_q < (writable_q ? 6'd46 : 6'd28);
      SUSPECT: may_clock_o = restarted_q && (clocks_q == 6'd28 || clocks_q == 6'd37);
      default: may_clock_o = busy_o;
    endcase
    if (PROTECT == 0) may_clock_o = busy_o;
  end

  // The recovery never rests in an ACK, where the target would hold SDA for ever.
  wire [5:0] last = PROTECT == 0 ? 6'd24 : writable_q ? 6'd51 : restarted_q ? 6'd39 : 6'd33;
  wire acknowledging = slot_q == 4'd9 && (PROTECT == 0 || clocks_q == last);
  assign may_recover_o = state_q == READING || busy_o && (clocks_q < last || acknowledging);

  always_ff @(posedge aclk) begin
    if (rose_i) begin
      bits_q <= {bits_q[15:0], sda_i};
      slot_q <= slot_q == 4'd9 ? 4'd1 : slot_q + 1'b1;
      if (clocks_q != '1) clocks_q <= clocks_q + 1'b1;
      if (state_q == WRITING && clocks_q == 6'd7 && sda_i) state_q <= READING;
      if (state_q == WRITING && clocks_q == 6'd26) writable_q <= pointer == STATUS || pointer == CONTROL;
      if (state_q == RESTARTED && (clocks_q == 6'd27 || clocks_q == 6'd36))
        state_q <= bits_q[0] && !sda_i ? READING : SUSPECT;
    end

    if (start_i) begin
      slot_q <= '0;
      if (PROTECT == 0 || state_q == IDLE || state_q == READING)
        {state_q, clocks_q, writable_q, restarted_q} <= {WRITING, 8'b0};
      else if (state_q == WRITING && (clocks_q == 6'd19 || clocks_q == 6'd28))
        {state_q, restarted_q} <= {RESTARTED, 1'b1};
      else state_q <= SUSPECT;
    end
    if (stop_i) state_q <= IDLE;
  end
endmodule
/* verilator lint_on PROCASSINIT */
