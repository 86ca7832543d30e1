// bias + the sum of TERMS products, modulo 2^SUM_BITS, in one DSP for each term and almost no LUTs.
//
// A DSP's adder takes its own product and one other sum, so the terms form chains of CHAIN, with a register
// after every RUN adders. Term n must therefore come (n % CHAIN) / RUN cycles late, and the bias one cycle late.
// The sum follows term 0 by 1 + ceil(CHAIN / RUN) cycles, and by one more if there are several chains.
module dot_product #(
    parameter integer TERMS = 10,
    parameter integer CHAIN = 8,
    parameter integer RUN = 4,
    parameter integer OPERAND_BITS = 12,
    parameter integer WEIGHT_BITS = 10,
    parameter integer SUM_BITS = 28
) (
    input  logic                          aclk,
    input  logic                          enable_i,
    input  logic [TERMS*OPERAND_BITS-1:0] operands_i,
    input  logic [ TERMS*WEIGHT_BITS-1:0] weights_i,
    input  logic [          SUM_BITS-1:0] bias_i,
    output logic [          SUM_BITS-1:0] sum_o
);
  localparam integer CHAINS = (TERMS + CHAIN - 1) / CHAIN;
  // With its sign extended before the register, synthesis would leave the adder outside the DSP.
  localparam integer WHOLE_BITS = OPERAND_BITS + WEIGHT_BITS;
  localparam integer PRODUCT_BITS = WHOLE_BITS < SUM_BITS ? WHOLE_BITS : SUM_BITS;

  for (genvar n = 0; n < CHAINS * CHAIN; n++) begin : g_term
    wire signed [SUM_BITS-1:0] carried, added, sum;

    if (n % CHAIN == 0) begin : g_head
      assign carried = n == 0 ? bias_i : '0;
    end else begin : g_link
      assign carried = g_term[n-1].sum;
    end

    if (n < TERMS) begin : g_product
      wire signed [OPERAND_BITS-1:0] operand = operands_i[n*OPERAND_BITS+:OPERAND_BITS];
      wire signed [WEIGHT_BITS-1:0] weight = weights_i[n*WEIGHT_BITS+:WEIGHT_BITS];
      logic signed [PRODUCT_BITS-1:0] product_q;

      always_ff @(posedge aclk) if (enable_i) product_q <= weight * operand;
      assign added = carried + SUM_BITS'(product_q);
    end else begin : g_filler
      assign added = carried;
    end

    if (n % CHAIN % RUN == RUN - 1 || n % CHAIN == CHAIN - 1) begin : g_register
      logic signed [SUM_BITS-1:0] sum_q;

      always_ff @(posedge aclk) if (enable_i) sum_q <= added;
      assign sum = sum_q;
    end else begin : g_cascade
      assign sum = added;
    end
  end

  // A binary tree: the chains are its leaves, and node n adds nodes 2n and 2n + 1.
  for (genvar n = 2 * CHAINS - 1; n > 0; n--) begin : g_node
    wire [SUM_BITS-1:0] sum;

    if (n >= CHAINS) begin : g_leaf
      assign sum = g_term[(n-CHAINS+1)*CHAIN-1].sum;
    end else begin : g_adder
      assign sum = g_node[2*n].sum + g_node[2*n+1].sum;
    end
  end

  delay_line #(
      .BITS  (SUM_BITS),
      .CYCLES(CHAINS > 1 ? 1 : 0)
  ) total (
      .aclk,
      .clear_i(1'b0),
      .enable_i,
      .data_i (g_node[1].sum),
      .data_o (sum_o)
  );
endmodule
