"""The stored build of the pendulum predictor: its file, its beats and its reload."""

import json
import struct
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgepinn.errors import RunError
from edgepinn.runtime import beats
from edgepinn.runtime.build import BUILD_FILE, load_build, save_build
from edgepinn.runtime.files import digest
from tests.compilation.networks import STORED, random_deployment, stored

BUILD, DEPLOYMENT = load_build(STORED / "pendulum"), stored("pendulum")


def test_the_stored_build_is_read_and_written_alike(tmp_path):
    assert (BUILD.shape, BUILD.input_width, BUILD.output_width) == ((3, 32, 2), 64, 64)
    assert BUILD.misfit(DEPLOYMENT.network) is None
    save_build(BUILD, tmp_path)
    assert (tmp_path / BUILD_FILE).read_text() == (STORED / "pendulum" / BUILD_FILE).read_text()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda file: file.update(format_version=2), "later than.*compile again"),
        (lambda file: file["content"]["layers"][0].update(pe="1); $system()"), "PE must be"),
        (lambda file: file["content"]["layers"][0]["activation"].update(function='"'), "not known"),
        (lambda file: file["content"]["layers"][0].update(pe=16), "hardware ID"),
        (lambda file: file["content"]["layers"][0].update(activation=0), "must be a mapping"),
        (lambda file: file["content"].update(layers=[]), "damaged"),
    ],
)
def test_a_later_or_altered_build_is_refused(change, cause, tmp_path):
    file = json.loads((STORED / "pendulum" / BUILD_FILE).read_text())
    change(file)
    (tmp_path / BUILD_FILE).write_text(json.dumps(file | {"sha256": digest(file["content"])}))
    with pytest.raises(RunError, match=cause):
        load_build(tmp_path)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-(2**40), 2**40), min_size=3, max_size=3))
def test_inputs_are_little_endian_lanes_that_never_wrap(row):
    held = (max(-32768, min(value, 32767)) for value in row)
    assert beats.pack(BUILD, np.array([row], dtype=np.int64)).tobytes() == struct.pack("<4h", *held, 0)


@settings(derandomize=True, deadline=None)
@given(st.integers(-(2**25), 2**25 - 1), st.integers(-(2**25), 2**25 - 1), st.booleans())
def test_the_flag_takes_the_top_bit_and_spoils_no_output(first, second, flag):
    data = struct.pack("<iI", first, second % 2**31 + (flag << 31))
    outputs, flags = beats.unpack(BUILD, np.frombuffer(data, dtype=np.uint8)[None])
    assert (outputs.tolist(), flags.tolist()) == ([[first, second]], [flag])


def test_rows_out_of_range_are_sent_so_that_the_hardware_flags_them():
    rows, seen = np.array([[0, 0, 0.01], [9, 0, 0.01], [0, np.nan, 0.01], [0, 0, 0]]), []

    def exchange(sent):
        seen.append(beats.respond(BUILD, DEPLOYMENT.network, sent))
        return seen[0]

    found = DEPLOYMENT.run(rows, evaluate=beats.evaluation(BUILD, DEPLOYMENT, exchange))
    np.testing.assert_array_equal(found[0], DEPLOYMENT.run(rows)[0])
    assert beats.unpack(BUILD, seen[0])[1].tolist() == [False, True, True, False]


def changed(number, **fields):
    layers = list(DEPLOYMENT.network.layers)
    layers[number] = replace(layers[number], **fields)
    return replace(DEPLOYMENT.network, layers=tuple(layers))


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (random_deployment(0, (3, 31, 2), 9, 11, 14).network, "3-31-2"),
        (random_deployment(0, (3, 32, 2), 10, 11, 14).network, "weights of 10 bits"),
        (random_deployment(0, (3, 32, 2), 9, 12, 14).network, "inputs of 12 bits"),
        (random_deployment(0, (3, 32, 2), 9, 11, 13).network, "13-bit phase"),
        (random_deployment(0, (3, 32, 2), 9, 11, 14, "tanh").network, "has a tanh"),
        (changed(0, shifts=np.full(32, 10, dtype=np.int64)), "shift outside"),
        (changed(0, shifts=np.full(32, -4, dtype=np.int64)), "shift outside"),
        (changed(1, bias=np.array([0, 2**25], dtype=np.int64)), "overflow"),
    ],
)
def test_a_network_that_does_not_fit_is_named(network, cause):
    assert cause in BUILD.misfit(network)
