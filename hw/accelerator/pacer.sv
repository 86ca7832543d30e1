// Keeps rows INTERVAL enabled cycles apart. Every layer is done with a row by then and takes a fixed time,
// so the layers need no handshakes among themselves.
module pacer #(
    parameter integer INTERVAL = 3
) (
    input  logic aclk,
    input  logic aresetn,
    input  logic enable_i,
    input  logic valid_i,
    output logic ready_o,
    output logic taken_o
);
  localparam integer BITS = $clog2(INTERVAL + 1);

  logic [BITS-1:0] wait_q;

  assign ready_o = INTERVAL == 1 || wait_q == '0;

  always_ff @(posedge aclk) begin
    if (!aresetn) begin
      wait_q  <= '0;
      taken_o <= 1'b0;
    end else if (enable_i) begin
      if (!ready_o) wait_q <= wait_q - 1'b1;
      else if (valid_i) wait_q <= BITS'(INTERVAL - 1);
      taken_o <= valid_i && ready_o;
    end
  end
endmodule
