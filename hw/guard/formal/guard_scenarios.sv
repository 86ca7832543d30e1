// Plays five transfers into guard_properties, which keep its assumptions and reach each of its covers.
//
// The covers lie too many cycles deep for a solver to find, so the way there is spelt out and simulated.
module guard_scenarios (
    input logic aclk
);
  // A symbol lasts 16 cycles of 20 MHz. S is a START and R one that the camera misses; 0 and 1 are clocked
  // by the core, and A while the camera pulls SDA; _ lets go of both lines, and x does while SDA is shorted.
  localparam SCRIPT = {
    "__________",
    "S01100110A10000000A00000000A00000000A00110000A0__",
    "S01100110A10000000A00001101A00011011A00000001A0__",
    "S01100110A00100100A00000000A00000000A00000000A0", {30{"_"}},
    "S01100110A00100100A00000000A1R0110011A__",
    "S01100110A00100100A00000000A", {120{"x"}}
  };

  logic [$bits(SCRIPT)-1:0] script_q = SCRIPT;
  logic [3:0] cycle_q = '0;
  logic aresetn = 1'b0, scl_t_q = 1'b1, sda_t_q = 1'b1, pulled_q = 1'b0, held_q = 1'b0;
  wire [7:0] symbol = script_q[$bits(SCRIPT)-1-:8];

  always_ff @(posedge aclk) begin
    aresetn <= 1'b1;
    cycle_q <= cycle_q + 1'b1;
    if (&cycle_q) script_q <= script_q << 8;
    scl_t_q <= cycle_q[3] || !(symbol == "0" || symbol == "1" || symbol == "A");
    if (cycle_q == 4) begin
      sda_t_q  <= !(symbol == "0" || symbol == "S" || symbol == "R");
      pulled_q <= symbol == "A" || symbol == "x";
    end
    held_q <= pulled_q;  // The core's drive also takes a cycle to reach the wire.
  end

  guard_properties #(.CLOCK_HZ(20_000_000)) properties (
      .aclk, .aresetn, .core_scl_t(scl_t_q), .core_sda_t(sda_t_q),
      .scl_held(1'b0), .sda_held(held_q), .overlooked(symbol == "R")
  );
endmodule
