"""A sine network through alkaid, to Verilog. Runs in alkaid's own environment.

    python alkaid_network.py deployment.json FOLDER TABLE STAGES [--binary-adders] [--shallow]

The integers are those of the deployment file, so the accuracy is equal to the last bit. Writes FOLDER/src/, and
prints the bits of an output.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from alkaid.codegen import RTLModel
from alkaid.trace import FVArray, trace


def bits(value, low, high):
    """value[high - 1 : low], unsigned."""
    return (value * 2.0**-low).quantize(0, high - low, 0)


def mirrored(address, mirror):
    """The address with its bits inverted where the bit `mirror` is set."""
    width = sum(address.kif)
    return (address ^ (-mirror).quantize(0, width, 0)).quantize(0, width, 0)


def sine(phase, width, quarter, table):
    """A half wave, from trough to crest, takes twice the block RAM of a quarter, and needs no negation."""
    second_quarter, second_half = bits(phase, width - 2, width - 1), bits(phase, width - 1, width)
    if table == "half":
        address = mirrored(bits(phase, 0, width - 1), second_quarter ^ second_half)
        return read(np.concatenate([quarter, -quarter[::-1]]), address)
    magnitude = read(quarter, mirrored(bits(phase, 0, width - 2), second_quarter))
    return second_half.msb_mux(-magnitude, magnitude)


def read(entries, address):
    return address.lookup(entries, original_qint=(0, len(entries) - 1, 1))


def traced(network, table, options):
    limit = np.full(len(network["layers"][0]["weights"][0]), 2.0 ** (network["input_bits"] - 1) - 1)
    inputs = x = FVArray.from_lhs(-limit, limit, np.ones_like(limit), solver_options=options)
    for layer in network["layers"]:
        x = x @ np.array(layer["weights"], dtype=float).T + np.array(layer["bias"], dtype=float)
        if activation := layer["activation"]:
            quarter = np.array(activation["entries"], dtype=float)
            phases = [value * 2.0**-shift for value, shift in zip(x, activation["shifts"], strict=True)]
            sines = [sine(phase, activation["phase_bits"], quarter, table) for phase in phases]
            x = FVArray(np.array(sines), options)
    return trace(inputs, x)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("deployment", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("table", choices=("quarter", "half"))
    parser.add_argument("stages", type=int)
    parser.add_argument("--binary-adders", action="store_true")
    parser.add_argument("--shallow", action="store_true", help="more adders, in fewer levels")
    given = parser.parse_args()
    network = json.loads(given.deployment.read_text())["content"]
    logic = traced(network, given.table, {"hard_dc": 2 if given.shallow else -1})
    fused = not given.binary_adders
    RTLModel(logic, given.folder, "network", n_stages=given.stages, ternary_fuse=fused).write()
    print(np.max([qint.kif for qint in logic.out_qint], axis=0).sum())


if __name__ == "__main__":
    main()
