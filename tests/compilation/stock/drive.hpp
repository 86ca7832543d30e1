// Runs a table layer's top function on the 64-bit integers of standard input, to standard output.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "table_activation.hpp"

template <typename Layer>
using Top = void(hls::stream<ap_uint<Layer::PE * Layer::INPUT_BITS>> &,
                 hls::stream<ap_uint<Layer::PE * Layer::OUTPUT_BITS>> &);

template <typename Layer, Top<Layer> top>
int drive() {
  constexpr int PE = Layer::PE, IN = Layer::INPUT_BITS, OUT = Layer::OUTPUT_BITS;
  hls::stream<ap_uint<PE * IN>> in;
  hls::stream<ap_uint<PE * OUT>> out;
  std::int64_t frame[Layer::VECTORS * Layer::FOLDS][PE];
  while (std::fread(frame, sizeof frame, 1, stdin)) {
    for (auto &beat : frame) {
      ap_uint<PE * IN> word = 0;
      for (int lane = 0; lane < PE; lane++) word.range(lane * IN + IN - 1, lane * IN) = ap_uint<IN>(beat[lane]);
      in.write(word);
    }
    top(in, out);
    if (!in.empty() || out.size() != Layer::VECTORS * Layer::FOLDS) return 1;
    for (auto &beat : frame) {
      const auto word = out.read();
      for (int lane = 0; lane < PE; lane++) beat[lane] = ap_int<OUT>(word.range(lane * OUT + OUT - 1, lane * OUT));
    }
    std::fwrite(frame, sizeof frame, 1, stdout);
  }
  return 0;
}
