// AXI IIC's registers, FIFOs and interrupts around the transfer logic, on a plain register bus.
//
// Every access takes one cycle. The core is a controller only, with 7-bit addresses.
module iic_core #(
    parameter integer CLOCK_HZ = 100_000_000,
    parameter integer IIC_FREQ_KHZ = 100
) (
    input logic aclk,
    input logic aresetn,

    input  logic        write_i,
    input  logic        read_i,
    input  logic [ 8:0] address_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  logic [31:0] write_data_i,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic [31:0] read_data_o,

    output logic interrupt_o,
    output logic gpo_o,
    input  logic scl_i,
    input  logic sda_i,
    output logic scl_t_o,
    output logic sda_t_o
);
  import iic_pkg::*;

  logic running_q, engine_running_q, gie_q;
  logic [7:0] isr_q, ier_q;
  logic [6:0] cr_q;
  logic [3:0] threshold_q;

  wire [31:0] offset = 32'(address_i);
  wire timing_access = offset >= TSUSTA && offset <= THDDAT;
  wire [2:0] timing_index = address_i[4:2] - 3'(TSUSTA / 4);
  wire [TIMING_BITS-1:0] timing_value = write_data_i[TIMING_BITS-1:0];
  wire tx_push = write_i && offset == TX_FIFO, rx_pop = read_i && offset == RX_FIFO;
  wire flush = cr_q[CR_TX_RESET], msms = cr_q[CR_MSMS], transmit = cr_q[CR_TRANSMIT];
  wire txak = cr_q[CR_TXAK], rsta = cr_q[CR_RSTA];

  logic [2:0] phase;
  logic [TIMING_BITS-1:0] timing_data, phase_cycles;
  iic_timing #(.CLOCK_HZ(CLOCK_HZ), .IIC_FREQ_KHZ(IIC_FREQ_KHZ)) timing (
      .aclk, .aresetn(running_q), .write_i(write_i && timing_access), .index_i(timing_index),
      .data_i(timing_value), .data_o(timing_data), .phase_i(phase), .cycles_o(phase_cycles)
  );

  logic tx_pop, tx_empty, tx_full, rx_push, rx_empty, rx_full;
  logic [9:0] tx_word;
  logic [7:0] rx_byte, rx_oldest;
  logic [3:0] tx_occupancy, rx_occupancy;
  fifo #(.WIDTH(10), .DEPTH(FIFO_DEPTH)) tx_fifo (
      .aclk, .aresetn(running_q && !flush),
      .push_i(tx_push), .data_i(write_data_i[9:0]), .pop_i(tx_pop), .data_o(tx_word),
      .empty_o(tx_empty), .full_o(tx_full), .behind_o(tx_occupancy)
  );
  fifo #(.WIDTH(8), .DEPTH(FIFO_DEPTH)) rx_fifo (
      .aclk, .aresetn(running_q),
      .push_i(rx_push), .data_i(rx_byte), .pop_i(rx_pop), .data_o(rx_oldest),
      .empty_o(rx_empty), .full_o(rx_full), .behind_o(rx_occupancy)
  );
  wire at_threshold = !rx_empty && rx_occupancy == threshold_q;

  logic addressing, refused, last, starved, active, start, clock, stop, value, ours, done, sda, lost, bus_busy;
  iic_bytes bytes (
      .aclk, .aresetn(engine_running_q),
      .msms_i(msms), .transmit_i(transmit), .txak_i(txak), .rsta_i(rsta),
      .addressing_o(addressing), .refused_o(refused), .last_o(last), .starved_o(starved), .active_o(active),
      .tx_word_i(tx_word[8:0]), .tx_empty_i(tx_empty || !engine_running_q), .tx_pop_o(tx_pop),
      .rx_byte_o(rx_byte), .rx_push_o(rx_push), .rx_full_i(at_threshold || rx_full),
      .start_o(start), .bit_o(clock), .stop_o(stop), .value_o(value), .ours_o(ours),
      .done_i(done), .sda_i(sda), .lost_i(lost)
  );
  iic_bits #(.CLOCK_HZ(CLOCK_HZ)) bits (
      .aclk, .aresetn(engine_running_q),
      .start_i(start), .bit_i(clock), .stop_i(stop), .value_i(value), .ours_i(ours),
      .done_o(done), .sda_o(sda), .lost_o(lost), .busy_o(bus_busy),
      .timing_index_o(phase), .timing_i(phase_cycles), .scl_i, .sda_i, .scl_t_o, .sda_t_o
  );

  // A read's last NACK shows in the same cycle as its byte, which is how drivers tell it from an error.
  logic nack_q;
  logic [7:0] causes, status;
  always_comb begin
    status = '0;
    status[SR_BUSY] = active || bus_busy;
    status[SR_TX_FULL] = tx_full;
    status[SR_RX_FULL] = rx_full;
    status[SR_RX_EMPTY] = rx_empty;
    status[SR_TX_EMPTY] = tx_empty;
    causes = '0;
    causes[ISR_ARBITRATION_LOST] = lost;
    causes[ISR_NACK] = nack_q;
    causes[ISR_TX_EMPTY] = starved;
    causes[ISR_RX_FULL] = at_threshold;
    causes[ISR_BUS_FREE] = !active && !bus_busy;
    causes[ISR_NOT_ADDRESSED] = 1'b1;
    causes[ISR_TX_HALF] = tx_occupancy < 4'(FIFO_DEPTH / 2);
  end

  always_comb begin
    case (offset)
      GIE: read_data_o = 32'(gie_q) << GIE_ENABLE;
      ISR: read_data_o = 32'(isr_q);
      IER: read_data_o = 32'(ier_q);
      CR: read_data_o = 32'(cr_q);
      SR: read_data_o = 32'(status);
      RX_FIFO: read_data_o = rx_empty ? '0 : 32'(rx_oldest);
      TX_OCCUPANCY: read_data_o = 32'(tx_occupancy);
      RX_OCCUPANCY: read_data_o = 32'(rx_occupancy);
      RX_THRESHOLD: read_data_o = 32'(threshold_q);
      GPO: read_data_o = 32'(gpo_o);
      default: read_data_o = timing_access ? 32'(timing_data) : '0;
    endcase
  end

  wire resetting = !aresetn || write_i && offset == SOFTR && write_data_i[3:0] == 4'(RESET_KEY);

  always_ff @(posedge aclk) begin
    running_q <= !resetting;
    engine_running_q <= !resetting && running_q && cr_q[CR_ENABLE];
    nack_q <= running_q && (refused || last);
    interrupt_o <= running_q && gie_q && |(isr_q & ier_q);
    isr_q <= isr_q ^ (write_i && offset == ISR ? write_data_i[7:0] : '0) | causes;

    if (write_i) begin
      case (offset)
        GIE: gie_q <= write_data_i[GIE_ENABLE];
        IER: ier_q <= write_data_i[7:0];
        CR: cr_q <= write_data_i[6:0];
        RX_THRESHOLD: threshold_q <= write_data_i[3:0];
        GPO: gpo_o <= write_data_i[0];
        default: ;
      endcase
    end

    if (addressing) cr_q[CR_RSTA] <= 1'b0;
    if (addressing && tx_word[TX_FIFO_START]) {cr_q[CR_MSMS], cr_q[CR_TRANSMIT]} <= {1'b1, !tx_word[0]};
    if (refused || lost || tx_pop && tx_word[TX_FIFO_STOP]) cr_q[CR_MSMS] <= 1'b0;

    if (!running_q) {gie_q, isr_q, ier_q, cr_q, threshold_q, gpo_o} <= '0;
  end
endmodule
