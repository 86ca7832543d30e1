// A wire with a pull-up. It falls at once, and reads high rise_cycles_i after the last driver lets go.
module open_drain (
    input  logic   aclk,
    input  int     rise_cycles_i,
    input  logic   pulled_i,
    output logic   level_o
);
  integer rising_q = 0;

  assign level_o = !pulled_i && rising_q == 0;

  always @(posedge aclk) begin
    if (pulled_i) rising_q <= rise_cycles_i;
    else if (rising_q != 0) rising_q <= rising_q - 1;
  end
endmodule
