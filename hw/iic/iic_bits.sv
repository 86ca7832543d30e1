// Puts one symbol at a time on the bus: a START, a bit or a STOP. Between symbols it holds SCL low.
//
// One of start_i, bit_i and stop_i stays high until done_o or lost_o. A bit is done at SCL's rise,
// when sda_o is its value on the wire. Each phase is timed by one register, from the edge as it is
// seen on the wire, so stretching and slow edges lengthen the clock and never shorten a phase:
//
//   SDA  ----\________________X=========================X______________/---------
//   SCL  ------------\_______________________/-------\_________/-----------------
//        BUF | HDSTA | HDDAT | LOW | (SUDAT) | HIGH  | ...     | SUSTO | BUF
module iic_bits #(
    parameter integer CLOCK_HZ = 100_000_000
) (
    input logic aclk,
    input logic aresetn,

    input  logic start_i,
    input  logic bit_i,
    input  logic stop_i,
    input  logic value_i,  // 1 releases SDA.
    input  logic ours_i,   // This bit is the controller's to send, so a 0 against its 1 is lost arbitration.
    output logic done_o,
    output logic sda_o,
    output logic lost_o,
    output logic busy_o,

    output logic [                     2:0] timing_index_o,  // Counted from TSUSTA.
    input  logic [iic_pkg::TIMING_BITS-1:0] timing_i,

    input  logic scl_i,
    input  logic sda_i,
    output logic scl_t_o,
    output logic sda_t_o
);
  localparam integer TIMER_BITS = iic_pkg::TIMING_BITS + 1;
  // In the order of the timing registers.
  localparam logic [2:0] SUSTA = 0, SUSTO = 1, HDSTA = 2, SUDAT = 3, BUF = 4, HIGH = 5, LOW = 6, HDDAT = 7;

  logic scl, rose, started, stopped;
  logic [4:0] latency;
  i2c_lines #(.CLOCK_HZ(CLOCK_HZ)) lines (
      .aclk, .scl_i, .sda_i, .scl_o(scl), .sda_o,
      .rose_o(rose), .start_o(started), .stop_o(stopped), .latency_o(latency)
  );

  logic [2:0] phase_q;
  logic waited_q, risen_q;
  // A reset leaves the timer running, so that a soft reset neither shortens nor repeats the bus-free time.
  /* verilator lint_off PROCASSINIT */
  logic [TIMER_BITS-1:0] timer_q = '0;
  logic elapsed_q = 1'b0;
  /* verilator lint_on PROCASSINIT */

  wire padded = phase_q == HIGH || phase_q == LOW || phase_q == SUDAT;
  wire [TIMER_BITS-1:0] limit = TIMER_BITS'(timing_i) + TIMER_BITS'(padded ? iic_pkg::CLOCK_OVERHEAD : 0);

  // Whether the edge that begins the phase has arrived.
  logic begun;
  always_comb begin
    case (phase_q)
      BUF: begun = scl && sda_o && !busy_o;
      HDSTA: begun = !sda_o;
      SUSTA, SUSTO, HIGH: begun = scl;
      default: begun = !scl;
    endcase
  end

  // Another controller, or a short, may end the high phase first.
  wire over = elapsed_q && begun || phase_q == HIGH && risen_q && !scl;
  wire requested = start_i || bit_i || stop_i;
  wire advance = over && (phase_q == BUF ? start_i : phase_q != HDDAT || requested);
  // HDDAT is a part of the low time, so the timer runs on into LOW.
  wire restart = !begun || advance && phase_q != HDDAT;

  wire outvoted = rose && ours_i && sda_t_o && !sda_o;
  // A clock that we did not give has put the target a bit ahead.
  wire slipped = rose && !scl_t_o;
  assign lost_o =
      phase_q == HIGH && (outvoted || started || stopped) || phase_q == SUSTA && scl && !sda_o || slipped;
  assign done_o = phase_q == HIGH ? rose : advance && (phase_q == HDSTA || phase_q == SUSTO);
  assign timing_index_o = phase_q;

  always_ff @(posedge aclk) begin
    // The count starts from the cycles that the edge took to arrive, and one for elapsed_q.
    if (restart) timer_q <= TIMER_BITS'(latency) + 1'b1;
    else if (timer_q != '1) timer_q <= timer_q + 1'b1;
    elapsed_q <= timer_q >= limit && !restart && !advance;
    risen_q <= phase_q == HIGH && scl;
    if (started || stopped) busy_o <= started;
    if (phase_q == HDDAT) waited_q <= waited_q || over && !requested;
    else if (phase_q != LOW) waited_q <= 1'b0;

    if (advance) begin
      case (phase_q)
        BUF, SUSTA: {phase_q, sda_t_o} <= {HDSTA, 1'b0};
        HDSTA, HIGH: {phase_q, scl_t_o} <= {HDDAT, 1'b0};
        HDDAT: {phase_q, sda_t_o} <= {LOW, start_i || bit_i && value_i};
        SUSTO: {phase_q, sda_t_o} <= {BUF, 1'b1};
        default:
        if (phase_q == LOW && waited_q) phase_q <= SUDAT;
        else {phase_q, scl_t_o} <= {start_i ? SUSTA : stop_i ? SUSTO : HIGH, 1'b1};
      endcase
    end

    if (!aresetn || lost_o) {phase_q, scl_t_o, sda_t_o} <= {BUF, 2'b11};
    if (!aresetn) busy_o <= 1'b0;
  end
endmodule
