import subprocess
from functools import partial
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="package", autouse=True)
def finn_folders(tmp_path_factory):
    """FINN writes its code to a build folder, and its settings to the home folder."""
    from finn.util import settings

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FINN_BUILD_DIR", str(tmp_path_factory.mktemp("finn")))
        patch.setattr(settings, "_SETTINGS", None)
        with pytest.MonkeyPatch.context() as home:
            home.setenv("HOME", str(tmp_path_factory.mktemp("home")))
            settings.get_settings()
        yield


@pytest.fixture
def c_simulation(program, tmp_path):
    """Compiles the top functions that FINN generated for some layers, and gives each as a Python function."""

    def compiled(layers, optimization="-O1"):
        lines = ['#include "drive.hpp"']
        for index, layer in enumerate(layers):
            name, folder = layer.onnx_node.name, Path(layer.get_nodeattr("code_gen_dir_ipgen"))
            top = f'#include "{folder / f"top_{name}.cpp"}"'
            lines += ["#undef AP_INT_MAX_W", f"namespace layer{index} {{", top, "}"]
        calls = (
            f"drive<layer{i}::Layer, layer{i}::{layer.onnx_node.name}>" for i, layer in enumerate(layers)
        )
        lines.append(f"int (*const LAYERS[])() = {{{', '.join(calls)}}};")
        lines.append("int main(int, char **given) { return LAYERS[std::atoi(given[1])](); }")
        (tmp_path / "main.cpp").write_text("\n".join(lines))
        # FINN's template includes its HLS library, of which the tables use nothing.
        (tmp_path / "bnn-library.h").touch()
        types = distribution("hls4ml").locate_file("hls4ml/templates/vivado/ap_types")
        includes = ["-isystem", types, "-I", HERE, "-I", tmp_path, "-I", folder]
        widest = f"-DAP_INT_MAX_W={max(layer.get_ap_int_max_w() for layer in layers)}"
        flags = ["-std=c++14", optimization, widest]
        subprocess.run([program("g++"), *flags, *includes, "main.cpp"], cwd=tmp_path, check=True, timeout=300)

        def run(index, values):
            given = values.astype(np.int64).tobytes()
            line = [tmp_path / "a.out", str(index)]
            done = subprocess.run(line, input=given, stdout=subprocess.PIPE, check=True, timeout=300)
            return np.frombuffer(done.stdout, dtype=np.int64).reshape(values.shape)

        return {layer.onnx_node.name: partial(run, index) for index, layer in enumerate(layers)}

    return compiled
