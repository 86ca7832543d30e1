// A camera behind i2c_guard is never written outside its status and control registers.
//
// The camera below sees only the wires, answers to any address, and shares nothing with the guard.
// The core's two outputs, the reset, and whatever else pulls SDA are free in every cycle. Assumed:
//   - Only the guard makes SCL fall. Anything may keep it low for any time.
//   - SDA has no pulse that the guard would take for a spike. (The camera has no filter at all.)
//   - The camera sees every START on a free bus. It may miss any STOP, and any repeated START.
//   - The camera leaves a transfer at a byte that is not acknowledged.
module guard_properties #(
    parameter integer CLOCK_HZ = 100_000_000
) (
    input logic aclk,
    input logic aresetn,
    input logic core_scl_t,
    input logic core_sda_t,
    input logic scl_held,
    input logic sda_held,
    input logic overlooked
);
  localparam integer SPIKE_CYCLES = (CLOCK_HZ + 19_999_999) / 20_000_000;
  localparam integer DELAY = SPIKE_CYCLES + 3;

  // The wires, now and in the cycles before.
  logic scl_t, sda_t, blocked, sda_stuck;
  logic [DELAY:0] scl_past_q = '1, sda_past_q = '0;
  wire scl_wire = scl_t && (scl_past_q[0] || !scl_held);
  wire sda_wire = sda_t && !sda_held;

  i2c_guard #(.CLOCK_HZ(CLOCK_HZ)) guard (
      .aclk, .aresetn, .core_scl_t_i(core_scl_t), .core_sda_t_i(core_sda_t), .core_scl_o(), .core_sda_o(),
      .pad_scl_i(scl_wire), .pad_sda_i(sda_wire), .pad_scl_t_o(scl_t), .pad_sda_t_o(sda_t),
      .idle_o(), .blocked_o(blocked), .recovering_o(), .sda_stuck_o(sda_stuck), .stretched_o(), .scl_stuck_o()
  );

  always_ff @(posedge aclk) begin
    scl_past_q <= {scl_past_q[DELAY-1:0], scl_wire};
    sda_past_q <= {sda_past_q[DELAY-1:0], sda_wire};
    assume (sda_wire == sda_past_q[0] || sda_past_q[SPIKE_CYCLES:0] == {(SPIKE_CYCLES + 1) {sda_past_q[0]}});
  end

  // The camera only listens, so delaying both its inputs alike hides nothing. It shortens the proof.
  wire scl = scl_past_q[DELAY-1], sda = sda_past_q[DELAY-1];
  wire clock = scl && !scl_past_q[DELAY];
  wire start = scl && !clock && !sda && sda_past_q[DELAY];
  wire stop = scl && !clock && sda && !sda_past_q[DELAY];

  // Byte 0 is the address, 1 and 2 are the pointer, and each later pair is a word.
  logic [2:0] byte_q = '0;
  logic [3:0] bits_q = '0;
  logic [15:0] pointer_q = '0;
  logic listening_q = 1'b0, free_q = 1'b0, missed_q = 1'b0;

  wire byte_taken = listening_q && clock && bits_q == 7;
  wire in_word = listening_q && byte_q >= 3;
  wire word_taken = byte_taken && in_word && !byte_q[0];
  wire allowed = pointer_q == 16'h8000 || pointer_q == 16'h800D;

  always_ff @(posedge aclk) begin
    if (start || stop) free_q <= stop;
    if (start && (free_q || !overlooked)) begin
      {listening_q, byte_q, bits_q, missed_q} <= {1'b1, 8'b0};
    end else if (stop && !overlooked) begin
      listening_q <= 1'b0;
    end else if (start || stop) begin
      missed_q <= 1'b1;
    end else if (clock && bits_q == 8) begin
      bits_q <= '0;
      byte_q <= byte_q == 6 ? 3'd5 : byte_q + 1'b1;
      if (sda) listening_q <= 1'b0;
      if (in_word && !byte_q[0]) pointer_q <= pointer_q + 1'b1;
    end else if (clock) begin
      bits_q <= bits_q + 1'b1;
      if (byte_taken && byte_q == 0 && sda) listening_q <= 1'b0;
      if (byte_q == 1 || byte_q == 2) pointer_q <= {pointer_q[14:0], sda};
    end

    no_forbidden_word : assert (!word_taken || allowed);
    // A camera that misses a repeated START takes the address after it for half a word. No guard can stop that.
    no_forbidden_byte : assert (!(byte_taken && in_word) || allowed || missed_q);

    status_written : cover (word_taken && pointer_q == 16'h8000);
    control_written : cover (word_taken && pointer_q == 16'h800D);
    eeprom_write_blocked : cover (blocked && in_word && pointer_q == 16'h2400 && !missed_q);
    eeprom_half_written : cover (byte_taken && in_word && pointer_q == 16'h2400);
    recovery_clocks_a_write : cover (clock && sda_stuck && in_word && !allowed);
  end
endmodule
