// Why guard_properties holds: facts that tie its camera to the guard's state. All are proved, none assumed.
module guard_lemmas #(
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
  guard_properties #(.CLOCK_HZ(CLOCK_HZ)) camera (.*);

  wire idle = !camera.guard.busy;
  wire writing = camera.guard.policy.state_q == camera.guard.policy.WRITING;
  wire checking = camera.guard.policy.state_q == camera.guard.policy.RESTARTED;
  wire reading = camera.guard.policy.state_q == camera.guard.policy.READING;
  wire writable = camera.guard.policy.writable_q, restarted = camera.guard.policy.restarted_q;
  wire [16:0] bits = camera.guard.policy.bits_q;
  wire [6:0] counted = 7'(camera.guard.policy.clocks_q);
  wire [6:0] taken = 7'(9 * camera.byte_q + camera.bits_q);
  wire in_step = taken == counted;
  // SCL has fallen, and its next rise is not counted yet.
  wire owed = !camera.scl_t || camera.scl_past_q != '1;

  // The pointer as the guard has it so far, without the ACK between its bytes, and which bits those are.
  wire [15:0] low = counted > 18 ? 16'((1 << (counted - 18)) - 1) : '0;
  wire [15:0] pointer = counted < 18 ? bits[15:0] : bits[15:0] & low | bits[16:1] & ~low;
  wire [15:0] known = 16'((1 << (counted < 18 ? counted - 9 : counted - 10)) - 1);

  // At most one edge of SCL is on its way through the filter.
  wire [15:0] arrived = (16'(camera.scl_past_q) ^ {16{!camera.scl_t}}) & 16'((2 << camera.DELAY) - 1);

  always_ff @(posedge aclk) begin
    assert ((arrived & (arrived + 1'b1)) == '0);
    assert (camera.guard.scl == camera.scl && camera.guard.sda == camera.sda);
    assert (idle == camera.free_q && camera.guard.policy.state_q <= camera.guard.policy.SUSPECT);
    if (camera.listening_q || !idle && !reading) begin
      assert (counted + 7'(owed) <= (writable ? 52 : restarted ? 40 : 34));
      if (writable) assert (counted >= 27);
      if (restarted) assert (counted >= 19 && !writing);
      if (checking) assert (restarted && counted <= 36);
    end
    if (camera.listening_q) begin
      assert (!reading && camera.bits_q <= 8 && taken <= counted);
      if (writing) assert (in_step);
      if (writing && counted > 9 && counted < 27) assert (((pointer ^ camera.pointer_q) & known) == '0);
      if (writable && in_step && counted < 45) assert (camera.allowed);
      if (restarted && in_step) assert (camera.missed_q);
      if ((writable || restarted) && !in_step) assert (taken + 7'd19 <= counted);
      if (checking && !in_step) assert (taken + (counted < 28 ? 7'd19 : 7'd28) == counted);
      if (checking && (counted == 27 || counted == 36)) assert (!bits[0]);
    end
  end
endmodule
