// Triangular noise as a function of two counters and a seed, so that any sample can be drawn again.
//
// The counters go through ROUNDS rounds of Speck32 (Beaulieu et al., 2013), with the seed's halves in turn as
// keys, and are added. That takes ROUNDS / 2 + 1 cycles, and no multiplier.
module noise_generator #(
    parameter integer ROUNDS = 8
) (
    input  logic               aclk,
    input  logic        [31:0] seed_i,
    input  logic        [15:0] x_i,
    input  logic        [15:0] y_i,
    output logic signed [16:0] noise_o
);
  function automatic [31:0] mixed(input [31:0] pair, input [15:0] key);
    logic [15:0] x;
    x = ({pair[22:16], pair[31:23]} + pair[15:0]) ^ key;
    mixed = {x, {pair[13:0], pair[15:14]} ^ x};
  endfunction

  logic [ROUNDS/2*32-1:0] pairs_q;
  wire [(ROUNDS/2+1)*32-1:0] pairs = {pairs_q, x_i, y_i};
  wire signed [15:0] x = pairs[ROUNDS/2*32+16+:16], y = pairs[ROUNDS/2*32+:16];

  always_ff @(posedge aclk) begin
    for (int n = 0; n < ROUNDS / 2; n++) begin
      pairs_q[n*32+:32] <= mixed(mixed(pairs[n*32+:32], seed_i[15:0]), seed_i[31:16]);
    end
    noise_o <= 17'(x) + 17'(y);
  end
endmodule
