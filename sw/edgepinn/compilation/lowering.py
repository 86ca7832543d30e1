"""From QONNX to FINN's hardware layers: FINN's own passes, with ours for the tables among them."""

import warnings

from finn.transformation.fpgadataflow.convert_to_hw.quantized_matrix_vector_activation import (
    InferQuantizedMatrixVectorActivation,
)
from finn.transformation.qonnx.convert_qonnx_to_finn import ConvertQONNXtoFINN
from finn.transformation.streamline.collapse_repeated import CollapseRepeatedAdd, CollapseRepeatedMul
from finn.transformation.streamline.reorder import MoveAddPastMul, MoveScalarMulPastMatMul
from onnx import helper
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.transformation.batchnorm_to_affine import BatchNormToAffine
from qonnx.transformation.fold_constants import FoldConstants
from qonnx.transformation.general import (
    ConvertDivToMul,
    ConvertSubToAdd,
    GiveReadableTensorNames,
    GiveUniqueNodeNames,
)
from qonnx.transformation.infer_datatypes import InferDataTypes
from qonnx.transformation.infer_shapes import InferShapes

from edgepinn.compilation.absorption import AbsorbScales
from edgepinn.compilation.extraction import extract_network
from edgepinn.compilation.recognition import InferTableActivation, MakeInputInteger
from edgepinn.compilation.table_op import DOMAIN


def lower(model: ModelWrapper) -> ModelWrapper:
    """Integers, through MVAU and TableActivation in turn, to a last MVAU, the Add of its bias, and a Mul."""
    model = extract_network(model)
    model.model.opset_import.append(helper.make_opsetid(DOMAIN, 1))
    passes = (
        MakeInputInteger(),
        InferTableActivation(),
        ConvertQONNXtoFINN(filter_function=lambda *_: False),
        FoldConstants(),
        # The steps of FINN's Streamline that bear on a perceptron. The whole of it would also delete any Add
        # of less than 1e-5, which a bias of a few counts is.
        ConvertSubToAdd(),
        ConvertDivToMul(),
        BatchNormToAffine(),
        MoveScalarMulPastMatMul(),
        MoveAddPastMul(),
        CollapseRepeatedAdd(),
        CollapseRepeatedMul(),
        AbsorbScales(),
        InferShapes(),
        InferDataTypes(),
        InferQuantizedMatrixVectorActivation(),
        GiveUniqueNodeNames(),
        GiveReadableTensorNames(),
    )
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Assuming 2D input is NC|The GemmToMatMul transformation only offers"
        )
        for step in passes:
            model = model.transform(step)
    return model
