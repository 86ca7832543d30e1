"""A command's start-up is its imports, so none may load a library that it has no use for."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("name", "unused"),
    [
        ("infer", "sympy lark scipy.linalg torch"),
        ("overlay", "sympy lark scipy.linalg pandas onnx"),
        ("plan", "sympy lark scipy.linalg pandas skimage.transform"),
    ],
)
def test_a_function_loads_only_what_it_needs(name, unused):
    code = f"import sys, edgepinn; edgepinn.{name}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(unused.split()) & set(loaded)
