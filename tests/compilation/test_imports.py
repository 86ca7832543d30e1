"""A user's own Brevitas network, held to what torch computes of it."""

import numpy as np
import onnx
import pytest
import torch
from brevitas.nn import QuantIdentity, QuantLinear, QuantReLU
from brevitas.quant import (
    Int8ActPerTensorFixedPoint,
    Int8WeightPerChannelFloat,
    Int8WeightPerTensorFixedPoint,
    Int32Bias,
)
from torch.nn import BatchNorm1d, Linear, Sequential

import edgepinn
from edgepinn.errors import CompileError, RunError
from edgepinn.quantization import QuantSine, QuantTanh
from edgepinn.quantization.export import export_qonnx
from edgepinn.runtime import load_deployment


def narrow():
    return QuantIdentity(narrow_range=True)


def fixed_point():
    linear = {"weight_quant": Int8WeightPerTensorFixedPoint, "bias_quant": Int32Bias}
    return Sequential(
        QuantIdentity(Int8ActPerTensorFixedPoint, return_quant_tensor=True, narrow_range=True),
        QuantLinear(3, 9, **linear),
        QuantSine(10, 10, return_quant_tensor=True),
        QuantLinear(9, 2, **linear),
    )


class Times(torch.nn.Module):
    def forward(self, x):
        return -4.7 * x


NETWORKS = {
    "defaults": lambda: Sequential(QuantIdentity(), QuantLinear(3, 16), QuantSine(), QuantLinear(16, 2)),
    "deep": lambda: Sequential(
        narrow(),
        QuantLinear(3, 7),
        QuantTanh(),
        QuantLinear(7, 5, bias=False),
        QuantSine(),
        QuantLinear(5, 1),
    ),
    "factors": lambda: Sequential(
        narrow(), QuantLinear(3, 6), BatchNorm1d(6), Times(), QuantSine(), QuantLinear(6, 2), Times()
    ),
    "float weights": lambda: Sequential(narrow(), Linear(3, 6), QuantTanh(), Linear(6, 2)),
    "few bits": lambda: Sequential(
        QuantIdentity(bit_width=4, narrow_range=True),
        QuantLinear(3, 8, weight_bit_width=2),
        QuantTanh(8, 3),
        QuantLinear(8, 2, weight_bit_width=2),
    ),
    "a scale a channel": lambda: Sequential(
        narrow(),
        QuantLinear(3, 5, bias=False, weight_quant=Int8WeightPerChannelFloat),
        QuantTanh(),
        QuantLinear(5, 2, weight_quant=Int8WeightPerChannelFloat),
    ),
    "one layer": lambda: Sequential(narrow(), QuantLinear(3, 2)),
}
REFUSED = {
    "Relu": lambda: Sequential(narrow(), QuantLinear(3, 4), QuantReLU(), QuantLinear(4, 1)),
    "quantizer": lambda: Sequential(QuantLinear(3, 4), QuantSine(), QuantLinear(4, 1)),
    "does not end in a linear layer": lambda: Sequential(narrow(), QuantLinear(3, 4), QuantSine()),
    "a Quant stands": lambda: Sequential(
        narrow(), QuantLinear(3, 4), QuantSine(), narrow(), QuantLinear(4, 1)
    ),
    "would be off by": lambda: Sequential(
        QuantIdentity(bit_width=2), QuantLinear(3, 4), QuantSine(), QuantLinear(4, 1)
    ),
}


def export(make, path):
    torch.manual_seed(0)
    model, rows = make(), torch.rand(2000, 3) * 2 - 1
    model(rows)  # Sets the input's scale.
    export_qonnx(model.eval(), rows[:4], str(path), dynamo=False)
    return model


def errors(model, folder):
    rows = np.random.default_rng(5).uniform(-0.95, 0.95, (5000, 3)).astype(np.float32)
    expected = model(torch.from_numpy(rows)).detach().numpy()
    return np.abs(load_deployment(folder).run(rows)[0] - expected) / (np.ptp(expected, axis=0) / 2)


def test_powers_of_two_compile_exactly(tmp_path):
    model = export(fixed_point, tmp_path / "net.onnx")
    result = edgepinn.compile(tmp_path / "net.onnx")
    assert result.difference.worst == 0
    assert not errors(model, tmp_path / "net").any()


@pytest.mark.parametrize("name", NETWORKS)
def test_other_scales_compile_within_the_stated_error(name, tmp_path):
    model = export(NETWORKS[name], tmp_path / "net.onnx")
    result = edgepinn.compile(tmp_path / "net.onnx", tmp_path / "out")
    rms = np.sqrt((errors(model, tmp_path / "out") ** 2).mean(axis=0)).max()
    assert rms < min(1e-3, 2 * result.difference.rms)
    assert "differ from qonnx" in "\n".join(result.lines())


def test_the_folder_is_a_run_with_no_fit(tmp_path):
    export(NETWORKS["defaults"], tmp_path / "net.onnx")
    first = edgepinn.compile(tmp_path / "net.onnx")
    assert edgepinn.compile(tmp_path / "net").build == first.build
    assert list(edgepinn.infer(tmp_path / "net", {"x0": [0.1], "x1": [0.2], "x2": [9]})["out_of_range"]) == [
        1
    ]
    with pytest.raises(RunError, match="holds no fit"):
        edgepinn.load_run(tmp_path / "net")
    for backend in ("float", "onnx"):
        with pytest.raises(RunError, match="choose the back end integer"):
            edgepinn.infer(tmp_path / "net", {"x0": [0], "x1": [0], "x2": [0]}, backend=backend)


def test_a_network_that_cannot_fit_is_refused_before_any_row_is_run(tmp_path, monkeypatch):
    export(NETWORKS["defaults"], tmp_path / "net.onnx")
    monkeypatch.delattr("edgepinn.compilation.imported.execute_onnx")
    with pytest.raises(CompileError, match="ask for at most"):
        edgepinn.compile(tmp_path / "net.onnx", rate="1GHz")


@pytest.mark.parametrize("cause", REFUSED)
def test_what_has_no_hardware_is_refused(cause, tmp_path):
    export(REFUSED[cause], tmp_path / "net.onnx")
    with pytest.raises(CompileError, match=rf"net\.onnx: .*{cause}"):
        edgepinn.compile(tmp_path / "net.onnx")
    assert not (tmp_path / "net").exists()


def test_a_changed_table_is_refused(tmp_path):
    def changed():
        model = NETWORKS["defaults"]()
        model[2].unfolded[7] += 0.25
        return model

    export(changed, tmp_path / "net.onnx")
    with pytest.raises(CompileError, match="not edgepinn's sine"):
        edgepinn.compile(tmp_path / "net.onnx")


def test_a_nodes_domain_is_never_imported(tmp_path, monkeypatch):
    export(NETWORKS["defaults"], tmp_path / "net.onnx")
    (tmp_path / "planted.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    proto = onnx.load(tmp_path / "net.onnx")
    proto.graph.node[0].domain = "planted"
    onnx.save(proto, tmp_path / "net.onnx")
    with pytest.raises(CompileError, match="no hardware"):
        edgepinn.compile(tmp_path / "net.onnx")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("content", [b"", b"t,phi\n0,1\n", bytes(range(256))])
def test_a_file_that_is_no_model_is_refused(content, tmp_path):
    (tmp_path / "net.onnx").write_bytes(content)
    with pytest.raises(CompileError, match="not an ONNX model"):
        edgepinn.compile(tmp_path / "net.onnx")


def test_neither_a_fit_nor_a_foreign_folder_is_overwritten(tmp_path):
    export(NETWORKS["one layer"], tmp_path / "net.onnx")
    for name, content in (("run.json", '{"format": "edgepinn-run"}'), ("notes.txt", "mine")):
        out = tmp_path / name.partition(".")[0]
        out.mkdir()
        (out / name).write_text(content)
        with pytest.raises(edgepinn.EdgepinnError, match="left as it is"):
            edgepinn.compile(tmp_path / "net.onnx", out)
        assert [path.name for path in out.iterdir()] == [name]
