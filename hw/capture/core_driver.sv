// The instructions that work an AXI IIC in its dynamic mode: POKE, RECEIVE and FINISH.
//
// One of poke_i, receive_i and finish_i holds, with its operands, until done_o or fault_o.
// RECEIVE and FINISH poll as the vendor's driver does:
//
//   STATUS --- a byte waits ---> DATA --- the last ---> done
//     ^  \---- otherwise ------> ERRORS --- bus free (FINISH) ---> CLEAR ---> done
//     '--------------------------'
module core_driver (
    input logic aclk,
    input logic aresetn,
    input logic overdue_i,  // two of these with no progress between them are a time-out

    input  logic        poke_i,
    input  logic        receive_i,
    input  logic        finish_i,
    input  logic [ 8:0] offset_i,
    input  logic [15:0] value_i,
    input  logic        disturbed_i,  // the guard has seen a fault
    output logic        done_o,
    output logic        fault_o,
    output logic        nack_o,
    output logic        lost_arbitration_o,
    output logic        timeout_o,

    output logic        word_valid_o,
    output logic [ 6:0] word_index_o,
    output logic [15:0] word_o,  // changes in the cycle after word_valid_o

    output logic       request_o,
    output logic       write_o,
    output logic [8:0] offset_o,
    input  logic       answered_i,
    input  logic       failed_i,
    input  logic [7:0] data_i
);
  import iic_pkg::*;

  localparam logic [1:0] STATUS = 0, ERRORS = 1, DATA = 2, CLEAR = 3;

  logic [1:0] state_q;
  logic [7:0] bytes_q;
  logic last_q, free_q, stalled_q, overdue_q;

  wire [7:0] next_bytes = bytes_q + 1'b1;
  wire answer = answered_i && !failed_i;

  assign request_o = (poke_i || receive_i || finish_i) && !done_o && !fault_o;
  assign write_o = poke_i || state_q == CLEAR;
  assign offset_o = poke_i ? offset_i : 9'(state_q == STATUS ? SR : state_q == DATA ? RX_FIFO : ISR);
  assign word_valid_o = answer && state_q == DATA && bytes_q[0];
  assign word_index_o = bytes_q[7:1];

  // The core reports a read's own final NACK as an error. It comes with the last byte, and the FINISH
  // after a read names it in its value, which is then written back to clear it.
  wire checking = answer && state_q == ERRORS;
  wire refused = data_i[ISR_NACK];
  wire nack = checking && refused && !(receive_i ? last_q : value_i[ISR_NACK]);
  wire lost_arbitration = checking && data_i[ISR_ARBITRATION_LOST];
  wire timeout = answered_i && failed_i || checking && overdue_q;
  wire fault = nack || lost_arbitration || timeout || checking && disturbed_i;

  always_ff @(posedge aclk) begin
    {fault_o, nack_o, lost_arbitration_o, timeout_o} <= {fault, nack, lost_arbitration, timeout};
    last_q <= next_bytes == {value_i[6:0], 1'b0};
    if (overdue_i) {overdue_q, stalled_q} <= {stalled_q, 1'b1};
    done_o <= 1'b0;

    if (answer && !fault) begin
      state_q <= STATUS;
      if (write_o) done_o <= 1'b1;
      else if (state_q == STATUS) begin
        free_q  <= finish_i && data_i[SR_TX_EMPTY] && !data_i[SR_BUSY];
        state_q <= receive_i && !data_i[SR_RX_EMPTY] ? DATA : ERRORS;
      end else if (state_q == DATA) begin
        word_o <= {word_o[7:0], data_i};
        bytes_q <= next_bytes;
        done_o <= last_q;
        {overdue_q, stalled_q} <= '0;
      end else if (free_q) begin
        if (refused) state_q <= CLEAR;
        else done_o <= 1'b1;
      end
    end

    if (!request_o) begin
      state_q <= STATUS;
      bytes_q <= '0;
      {overdue_q, stalled_q} <= '0;
    end
    if (!aresetn) word_o <= '0;
  end
endmodule
