// One control's command in any step of any rollout: the nominal one, perturbed and clamped to its limits.
//
// Rollout 0 is not perturbed. Of the others' numbers, bits 0 to 2 choose the amplitude, bits 3 and 4 how long a
// perturbation is held, and the rest when the first hold ends. command_o follows by ROUNDS / 2 + 5 cycles.
module command_sampler
  import rollout_pkg::*;
#(
    parameter integer CONTROL = 0
) (
    input logic aclk,

    input logic                 write_i,  // To this control's registers.
    input logic [         11:0] address_i,
    input logic [WORD_BITS-1:0] data_i,

    input  logic        [         31:0] seed_i,
    input  logic        [         11:0] rollout_i,
    input  logic        [          7:0] step_i,
    input  logic        [WORD_BITS-1:0] nominal_i,
    output logic signed [WORD_BITS-1:0] command_o
);
  localparam integer NOISE_CYCLES = ROUNDS / 2 + 2, BITS = WORD_BITS + 2;

  logic signed [WORD_BITS-1:0] least_q, most_q;
  logic [3:0] narrowing_q;
  logic [15:0] who_q, when_q;
  logic signed [BITS-1:0] perturbation_q, command_q;

  wire signed [16:0] noise;
  wire signed [WORD_BITS-1:0] nominal;
  wire [4:0] halvings;
  wire unperturbed;
  wire signed [BITS-1:0] widest = BITS'(noise) <<< (WORD_BITS - 16);

  noise_generator #(.ROUNDS(ROUNDS)) generator (.aclk, .seed_i, .x_i(who_q), .y_i(when_q), .noise_o(noise));
  delay_line #(.BITS(6), .CYCLES(NOISE_CYCLES)) amplitudes (
      .aclk, .clear_i(1'b0), .enable_i(1'b1),
      .data_i({rollout_i == '0, 5'(narrowing_q) + 5'(rollout_i[2:0])}), .data_o({unperturbed, halvings})
  );
  delay_line #(.BITS(WORD_BITS), .CYCLES(NOISE_CYCLES + 1)) nominals (
      .aclk, .clear_i(1'b0), .enable_i(1'b1), .data_i(nominal_i), .data_o(nominal)
  );

  always_ff @(posedge aclk) begin
    if (write_i && address_i == 12'(LEAST)) least_q <= data_i;
    if (write_i && address_i == 12'(MOST)) most_q <= data_i;
    if (write_i && address_i == 12'(NARROWING)) narrowing_q <= data_i[3:0];

    who_q <= {4'(CONTROL), rollout_i};
    when_q <= (16'(step_i) + 16'(rollout_i[11:5])) >> 1 >> rollout_i[4:3];
    if (unperturbed) perturbation_q <= '0;
    else perturbation_q <= widest >>> halvings;
    command_q <= BITS'(nominal) + perturbation_q;
    if (command_q < BITS'(least_q)) command_o <= least_q;
    else command_o <= command_q > BITS'(most_q) ? most_q : command_q[WORD_BITS-1:0];
  end
endmodule
