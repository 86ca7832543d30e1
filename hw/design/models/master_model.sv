// Makes one access for each pulse of start_i. done_o pulses with data_o and error_o.
module master_model
  import axi_model_pkg::*;
(
    input  logic        aclk,
    input  logic        aresetn,
    input  logic        start_i,
    input  logic        writing_i,
    input  logic [31:0] address_i,
    input  logic [31:0] data_i,
    output logic        done_o,
    output logic [31:0] data_o,
    output logic        error_o,
    output request_t    request_o,
    input  response_t   response_i
);
  logic [31:0] address_q, data_q;
  logic awvalid_q, wvalid_q, arvalid_q;

  assign request_o = {address_q, awvalid_q, data_q, 4'hF, wvalid_q, 1'b1, address_q, arvalid_q, 1'b1};

  always @(posedge aclk) begin
    if (response_i.awready) awvalid_q <= 1'b0;
    if (response_i.wready) wvalid_q <= 1'b0;
    if (response_i.arready) arvalid_q <= 1'b0;
    if (start_i) begin
      {address_q, data_q} <= {address_i, data_i};
      {awvalid_q, wvalid_q, arvalid_q} <= {writing_i, writing_i, !writing_i};
    end
    done_o  <= response_i.bvalid || response_i.rvalid;
    data_o  <= response_i.rdata;
    error_o <= (response_i.bvalid ? response_i.bresp : response_i.rresp) != 2'b00;
    if (!aresetn) {awvalid_q, wvalid_q, arvalid_q, done_o} <= '0;
  end
endmodule
