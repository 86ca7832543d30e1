"""The table activation's HLS back end: the constants and the top function for hls/table_activation.hpp."""

import math
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from finn.custom_op.fpgadataflow.hls import register_custom_op
from finn.custom_op.fpgadataflow.hlsbackend import HLSBackend
from onnx import GraphProto
from qonnx.core.modelwrapper import ModelWrapper

from edgepinn.arrays import Ints
from edgepinn.compilation.table_op import TableActivation
from edgepinn.errors import CompileError
from edgepinn.sources import HLS

HEADER = "table_activation.hpp"
CONSTANTS = "constants.hpp"
BRAM18_BITS = 18 * 1024
USUAL_WIDEST = 1024
"""Vitis's own limit on an integer's bits. FINN lowers it to a stream's width, which a sum can exceed."""


@register_custom_op
class TableActivation_hls(TableActivation, HLSBackend):
    def get_nodeattr_types(self) -> dict[str, Any]:
        return TableActivation.get_nodeattr_types(self) | HLSBackend.get_nodeattr_types(self)

    def execute_node(self, context: dict[str, Any], graph: GraphProto) -> None:
        HLSBackend.execute_node(self, context, graph)

    @property
    def gain(self) -> int:
        """The zeros that every sum gains, so that no shift is negative."""
        return -int(self.shifts.min(initial=0))

    @property
    def sum_bits(self) -> int:
        inputs = self.get_input_datatype()
        largest = max(-int(inputs.min()), int(inputs.max())) + int(np.abs(self.bias).max())
        return largest.bit_length() + 1 + self.gain

    def bram_estimation(self, fpgapart: str) -> int:
        """By the table's bits, with a copy for every two lanes."""
        blocks = math.ceil(len(self.table.entries) * (self.table.bits - 1) / BRAM18_BITS)
        return blocks * math.ceil(self.get_nodeattr("PE") / 2)

    def get_ap_int_max_w(self) -> int:
        return max(super().get_ap_int_max_w(), USUAL_WIDEST)

    def generate_params(self, model: ModelWrapper, path: str | Path) -> None:
        """The header is copied, since FINN's Vitis project looks only in its own folders."""
        table, inputs, pe = self.table, self.get_input_datatype(), self.get_nodeattr("PE")
        if len(self.bias) % pe:
            raise CompileError(
                f"{self.onnx_node.name}: PE is {pe}; in the folding, give a divisor of {len(self.bias)}"
            )
        sizes = {
            "VECTORS": np.prod(self.get_nodeattr("numInputVectors")),
            "FOLDS": len(self.bias) // pe,
            "PE": pe,
            "INPUT_BITS": inputs.bitwidth(),
            "OUTPUT_BITS": table.bits,
            "SUM_BITS": self.sum_bits,
            "GAIN": self.gain,
        }
        # A longer shift would leave the same: nothing but the sign.
        shifts = np.minimum(self.shifts + self.gain, self.sum_bits - 1)
        lines = [
            "struct Layer {",
            f"  using Function = edgepinn::{table.function.title()}<{table.phase_bits}>;",
            f"  using Input = {inputs.get_hls_datatype_str()};",
            *(f"  static constexpr int {name} = {size};" for name, size in sizes.items()),
            "};",
            _array("long long", "BIASES", self.bias.reshape(-1, pe)),
            _array("unsigned char", "SHIFTS", shifts.reshape(-1, pe)),
            _array("unsigned", "ENTRIES", table.entries),
        ]
        Path(path, CONSTANTS).write_text("\n".join(lines) + "\n")
        shutil.copyfile(HLS / HEADER, Path(path, HEADER))

    def global_includes(self) -> None:
        self.code_gen_dict["$GLOBALS$"] = [f'#include "{name}"' for name in (HEADER, CONSTANTS)]

    def defines(self, var: str) -> None:
        self.code_gen_dict["$DEFINES$"] = []

    def blackboxfunction(self) -> None:
        self.code_gen_dict["$BLACKBOXFUNCTION$"] = [
            f"void {self.onnx_node.name}(hls::stream<ap_uint<{self.get_instream_width()}>> &in0_V,",
            f"    hls::stream<ap_uint<{self.get_outstream_width()}>> &out0_V)",
        ]

    def pragmas(self) -> None:
        super().pragmas()
        self.code_gen_dict["$PRAGMAS$"] += [
            "#pragma HLS ARRAY_PARTITION variable=BIASES complete dim=2",
            "#pragma HLS ARRAY_PARTITION variable=SHIFTS complete dim=2",
            "#pragma HLS BIND_STORAGE variable=ENTRIES type=ROM_NP",
        ]

    def docompute(self) -> None:
        self.code_gen_dict["$DOCOMPUTE$"] = [
            "edgepinn::table_activation<Layer>(in0_V, out0_V, BIASES, SHIFTS, ENTRIES);"
        ]


def _array(kind: str, name: str, values: Ints) -> str:
    sizes = "".join(f"[{size}]" for size in values.shape)
    body = np.array2string(values, separator=", ", threshold=values.size).translate(str.maketrans("[]", "{}"))
    return f"static const {kind} {name}{sizes} =\n{body};"
