import json
import os

import numpy as np
import pytest

from edgepinn.errors import RunError
from edgepinn.runtime import load_deployment, save_deployment
from edgepinn.runtime.files import DEPLOYMENT_FILE, describe, write_document


@pytest.fixture
def path(predictor, tmp_path):
    save_deployment(predictor, tmp_path)
    return tmp_path / DEPLOYMENT_FILE


def test_a_deployment_comes_back_the_same(predictor, path):
    loaded = load_deployment(path.parent)
    rows = np.random.default_rng(0).uniform([290, 0, 0], [354, 8, 2], (200, 3))
    assert (loaded.inputs, loaded.outputs, loaded.zeros) == (predictor.inputs, predictor.outputs, {"T": 1.5})
    assert np.array_equal(loaded.run(rows)[0], predictor.run(rows)[0])


def test_a_missing_file_says_to_quantize(tmp_path):
    with pytest.raises(RunError, match="no such file; run `edgepinn quantize"):
        load_deployment(tmp_path)


def test_a_huge_or_endless_file_is_not_read(path):
    os.truncate(path, 2**28 + 1)
    with pytest.raises(RunError, match="at most 256 MiB"):
        load_deployment(path.parent)
    path.unlink()
    path.symlink_to("/dev/zero")
    with pytest.raises(RunError, match="no plain file"):
        load_deployment(path.parent)


def test_a_later_format_says_to_upgrade(path):
    path.write_text(json.dumps({"format_version": 2}))
    with pytest.raises(RunError, match=r"format 2 is later.*upgrade"):
        load_deployment(path.parent)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: b"\x80\x04\x95",
        lambda data: b"[]",
        lambda data: data.replace(b"354.0", b"355.0"),
    ],
)
def test_damaged_bytes_are_refused(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(RunError, match="damaged"):
        load_deployment(path.parent)


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        (("kind",), "oracle"),
        (("input_bits",), 10.5),
        (("inputs",), []),
        (("inputs", 0, "upper"), 290.0),
        (("inputs", 0, "origin"), 290.0),
        (("layers", 0, "activation", "function"), "tanh"),
        (("layers", 0, "activation", "shifts", 0), -48),
        (("inputs", 1, "name"), "T"),
        (("outputs", 0, "scale"), 0),
        (("zeros",), [1]),
        (("layers",), []),
        (("layers", 0, "weights", 0, 0), 512),
        (("layers", 0, "weights", 0, 0), 1.5),
        (("layers", 0, "weights", 0), [1]),
        (("layers", 0, "bias", 0), 2**70),
        (("layers", 0, "activation"), None),
        (("layers", 0, "activation", "function"), "relu"),
        (("layers", 0, "activation", "phase_bits"), 11),
        (("layers", 0, "activation", "shifts", 0), 64),
        (("layers", 1, "weights"), [[1, 2]]),
    ],
)
def test_wrong_content_is_refused_even_with_a_good_checksum(predictor, path, keys, value):
    content = place = describe(predictor)
    for key in keys[:-1]:
        place = place[key]
    place[keys[-1]] = value
    write_document(path, content)
    with pytest.raises(RunError, match="damaged"):
        load_deployment(path.parent)
