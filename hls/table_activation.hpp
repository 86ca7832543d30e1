// The sine and tanh table layers, for Vitis HLS (C++14): out = table((in + bias) >> shift), PE channels a cycle.
//
// A table spans 2^PHASE_BITS phases and is sampled at the middle of each, so its symmetries are exact. Only
// magnitudes are stored: the sign is the phase's, and a mirrored part is read by inverting the address.
#ifndef EDGEPINN_TABLE_ACTIVATION_HPP
#define EDGEPINN_TABLE_ACTIVATION_HPP

#include <ap_int.h>
#include <hls_stream.h>

namespace edgepinn {

// A quarter wave. The phase wraps.
template <int PHASE_BITS>
struct Sine {
  static constexpr int ADDRESS_BITS = PHASE_BITS - 2;

  template <int WIDTH>
  static ap_int<PHASE_BITS> reduce(ap_int<WIDTH> phase) {
#pragma HLS INLINE
    return phase;
  }
};

// The positive half. The phase saturates.
template <int PHASE_BITS>
struct Tanh {
  static constexpr int ADDRESS_BITS = PHASE_BITS - 1;

  template <int WIDTH>
  static ap_int<PHASE_BITS> reduce(ap_int<WIDTH> phase) {
#pragma HLS INLINE
    constexpr int HALF = 1 << (PHASE_BITS - 1);
    if (phase < -HALF) return -HALF;
    if (phase >= HALF) return HALF - 1;
    return phase;
  }
};

// Layer holds the sizes and the Function. Channel c is lane c % PE of beat c / PE, and lane 0 is lowest.
// A sum first gains Layer::GAIN zeros, so that no shift is negative; Layer::SUM_BITS holds it then.
template <typename Layer>
void table_activation(hls::stream<ap_uint<Layer::PE * Layer::INPUT_BITS>> &in,
                      hls::stream<ap_uint<Layer::PE * Layer::OUTPUT_BITS>> &out,
                      const long long biases[Layer::FOLDS][Layer::PE],
                      const unsigned char shifts[Layer::FOLDS][Layer::PE],
                      const unsigned entries[1 << Layer::Function::ADDRESS_BITS]) {
#pragma HLS INLINE
  using Function = typename Layer::Function;
  constexpr int IN = Layer::INPUT_BITS, OUT = Layer::OUTPUT_BITS, ADDRESS = Function::ADDRESS_BITS;

  for (int vector = 0; vector < Layer::VECTORS; vector++) {
    for (int fold = 0; fold < Layer::FOLDS; fold++) {
#pragma HLS PIPELINE II = 1 style = flp
      const ap_uint<Layer::PE * IN> given = in.read();
      ap_uint<Layer::PE * OUT> values = 0;
      for (int lane = 0; lane < Layer::PE; lane++) {
#pragma HLS UNROLL
        const typename Layer::Input accumulator = given.range((lane + 1) * IN - 1, lane * IN);
        const ap_int<Layer::SUM_BITS> sum = accumulator + ap_int<Layer::SUM_BITS>(biases[fold][lane]);
        const ap_int<Layer::SUM_BITS> shifted = (sum << Layer::GAIN) >> unsigned(shifts[fold][lane]);
        const auto phase = Function::reduce(shifted);

        ap_uint<ADDRESS> address = phase;
        if (phase[ADDRESS]) address = ~address;
        ap_int<OUT> value = ap_uint<OUT - 1>(entries[address]);
        if (phase < 0) value = -value;
        values.range((lane + 1) * OUT - 1, lane * OUT) = value;
      }
      out.write(values);
    }
  }
}

}  // namespace edgepinn

#endif
