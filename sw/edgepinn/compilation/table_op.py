"""The table activation as a layer of FINN's: out = table((x + bias) >> shift), with a bias and a shift a channel."""

from typing import Any

import numpy as np
from finn.custom_op.fpgadataflow import register_custom_op
from finn.custom_op.fpgadataflow.hwcustomop import HWCustomOp
from onnx import GraphProto
from qonnx.core.datatype import BaseDataType, DataType
from qonnx.core.modelwrapper import ModelWrapper

from edgepinn.arrays import Ints
from edgepinn.runtime.tables import TABLES, Table
from edgepinn.runtime.widths import shifted

DOMAIN = "finn.custom_op.fpgadataflow"


@register_custom_op
class TableActivation(HWCustomOp):
    """Biases are attributes, since FINN's initializers are float32, which would round a wide one."""

    def get_nodeattr_types(self) -> dict[str, Any]:
        return super().get_nodeattr_types() | {
            "function": ("s", True, "sine", set(TABLES)),
            "phase_bits": ("i", True, 0),
            "NumChannels": ("i", True, 0),
            "PE": ("i", False, 1),
            "bias": ("ints", True, []),
            "shifts": ("ints", True, []),
            "inputDataType": ("s", True, ""),
            "outputDataType": ("s", True, ""),
            "numInputVectors": ("ints", False, [1]),
        }

    @property
    def table(self) -> Table:
        kind = TABLES[self.get_nodeattr("function")]
        return kind.sampled(self.get_nodeattr("phase_bits"), self.get_output_datatype().bitwidth())

    @property
    def bias(self) -> Ints:
        return np.array(self.get_nodeattr("bias"), dtype=np.int64)

    @property
    def shifts(self) -> Ints:
        return np.array(self.get_nodeattr("shifts"), dtype=np.int64)

    def get_input_datatype(self, ind: int = 0) -> BaseDataType:
        return DataType[self.get_nodeattr("inputDataType")]

    def get_output_datatype(self, ind: int = 0) -> BaseDataType:
        return DataType[self.get_nodeattr("outputDataType")]

    def get_normal_input_shape(self, ind: int = 0) -> tuple[int, ...]:
        return (*self.get_nodeattr("numInputVectors"), self.get_nodeattr("NumChannels"))

    def get_folded_input_shape(self, ind: int = 0) -> tuple[int, ...]:
        *vectors, channels = self.get_normal_input_shape()
        return (*vectors, channels // self.get_nodeattr("PE"), self.get_nodeattr("PE"))

    get_normal_output_shape = get_normal_input_shape
    get_folded_output_shape = get_folded_input_shape

    def get_instream_width(self, ind: int = 0) -> int:
        return self.get_nodeattr("PE") * self.get_input_datatype().bitwidth()

    def get_outstream_width(self, ind: int = 0) -> int:
        return self.get_nodeattr("PE") * self.get_output_datatype().bitwidth()

    def get_exp_cycles(self) -> int:
        return int(np.prod(self.get_folded_input_shape()[:-1]))

    def infer_node_datatype(self, model: ModelWrapper) -> None:
        self.set_nodeattr("inputDataType", model.get_tensor_datatype(self.onnx_node.input[0]).name)
        model.set_tensor_datatype(self.onnx_node.output[0], self.get_output_datatype())

    def execute_node(self, context: dict[str, Any], graph: GraphProto) -> None:
        accumulators = context[self.onnx_node.input[0]].astype(np.int64) + self.bias
        context[self.onnx_node.output[0]] = self.table(shifted(accumulators, self.shifts)).astype(np.float32)
