// Turns the TX FIFO's words and the control bits into transfers, in AXI IIC's two modes.
//
// Dynamic mode: a word with the START flag is an address, and a read's next word counts its bytes.
// Standard mode: MSMS, RSTA and TXAK steer. MSMS is looked at as each byte ends, so clearing it while
// the transfer waits for a word to send makes that word the last. After a NACK or lost arbitration,
// nothing starts until the TX FIFO has been emptied.
module iic_bytes (
    input logic aclk,
    input logic aresetn,

    input  logic       msms_i,
    input  logic       transmit_i,
    input  logic       txak_i,
    input  logic       rsta_i,
    output logic       addressing_o,  // The word being taken is an address.
    output logic       refused_o,     // The target did not acknowledge.
    output logic       last_o,        // We did not: this is the last byte of a read.
    output logic       starved_o,
    output logic       active_o,

    input  logic [8:0] tx_word_i,
    input  logic       tx_empty_i,
    output logic       tx_pop_o,
    output logic [7:0] rx_byte_o,
    output logic       rx_push_o,
    input  logic       rx_full_i,

    output logic start_o,
    output logic bit_o,
    output logic stop_o,
    output logic value_o,
    output logic ours_o,
    input  logic done_i,
    input  logic sda_i,
    input  logic lost_i
);
  localparam logic [2:0] IDLE = 0, START = 1, DATA = 2, ACK = 3, SENT = 4, COUNT = 5, RECEIVED = 6, STOP = 7;

  logic [2:0] state_q, bits_q;
  logic [7:0] shift_q, count_q;
  logic dynamic_q, address_q, receiving_q, last_q, failed_q;

  wire flagged = tx_word_i[iic_pkg::TX_FIFO_START];
  wire read_over = state_q == RECEIVED && last_q && !rx_full_i;
  wire between = state_q == SENT || read_over && msms_i;
  wire acknowledged = state_q == ACK && done_i && !lost_i;

  assign addressing_o =
      !tx_empty_i && (state_q == IDLE ? (flagged || msms_i) && !failed_q : between && (flagged || rsta_i));
  assign starved_o = tx_empty_i && (state_q == SENT || state_q == COUNT);
  assign tx_pop_o = addressing_o || !tx_empty_i && (state_q == SENT || state_q == COUNT);
  assign active_o = state_q != IDLE;
  assign refused_o = acknowledged && !receiving_q && sda_i;
  assign rx_push_o = acknowledged && receiving_q;
  assign rx_byte_o = shift_q;
  assign last_o = rx_push_o && last_q;

  assign start_o = state_q == START;
  assign bit_o = state_q == DATA || state_q == ACK;
  assign stop_o = state_q == STOP;
  assign ours_o = receiving_q == (state_q == ACK);
  assign value_o = !ours_o || (receiving_q ? last_q : shift_q[7]);

  always_ff @(posedge aclk) begin
    case (state_q)
      START: if (done_i) state_q <= DATA;
      DATA:
      if (done_i) begin
        shift_q <= {shift_q[6:0], sda_i};
        bits_q  <= bits_q + 1'b1;
        last_q  <= receiving_q && (dynamic_q ? count_q == 8'd1 : txak_i);
        if (&bits_q) state_q <= ACK;
      end
      ACK:
      if (done_i) begin
        address_q <= 1'b0;
        count_q   <= count_q - 1'b1;
        if (receiving_q) state_q <= RECEIVED;
        else if (sda_i) state_q <= STOP;
        else if (address_q && !transmit_i) state_q <= dynamic_q ? COUNT : RECEIVED;
        else state_q <= msms_i ? SENT : STOP;
      end
      SENT: if (!tx_empty_i) state_q <= DATA;
      COUNT: if (!tx_empty_i) {state_q, count_q} <= {RECEIVED, tx_word_i[7:0]};
      RECEIVED:
      if (!rx_full_i) begin
        if (!msms_i && (last_q || !dynamic_q)) state_q <= STOP;
        else if (!last_q) {state_q, receiving_q} <= {DATA, 1'b1};
      end
      STOP: if (done_i) state_q <= IDLE;
      default: ;
    endcase

    if (tx_pop_o) shift_q <= tx_word_i[7:0];
    if (addressing_o) {state_q, bits_q, dynamic_q, address_q, receiving_q} <= {START, 3'd0, flagged, 2'b10};
    failed_q <= refused_o || lost_i || failed_q && !tx_empty_i;

    if (!aresetn || lost_i) state_q <= IDLE;
    if (!aresetn) failed_q <= 1'b0;
  end
endmodule
