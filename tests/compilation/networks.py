"""Networks and builds for tests: seeded random ones, and two that `make train-quant` made from simulated data."""

import json
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from edgepinn.runtime import Deployment, InputPort, IntegerNetwork, Layer, OutputPort, beats, load_deployment
from edgepinn.runtime.engine import engine_controls
from edgepinn.runtime.files import save_deployment
from edgepinn.runtime.tables import TABLES

STORED = Path(__file__).parent / "stored"


def stored(name):
    """ "pendulum" is a 3-32-2 sine predictor, and "heat" a 3-9-9-9-1 tanh field."""
    return load_deployment(STORED / name)


def random_deployment(seed, shape, weight_bits=10, activation_bits=12, phase_bits=10, function="sine"):
    """Its shifts cover what `quantize` can choose, and most leave a tanh short of saturation."""
    rng = np.random.default_rng(seed)
    limit, table = 2 ** (weight_bits - 1) - 1, TABLES[function].sampled(phase_bits, activation_bits)
    finest = weight_bits + activation_bits + 3 - phase_bits
    layers = []
    for depth, (before, after) in enumerate(pairwise(shape), start=2):
        weights = rng.integers(-limit, limit + 1, (after, before))
        bias = rng.integers(-limit << (activation_bits - 1), limit << (activation_bits - 1), after)
        coarser = np.where(rng.random(after) < 0.7, rng.integers(2, 6, after), rng.integers(0, 13, after))
        layers.append(
            Layer(weights, bias, weight_bits, *((table, finest - coarser) if depth < len(shape) else ()))
        )
    inputs = tuple(InputPort(f"x{n}", "1", -1.0 - n, 2.0) for n in range(shape[0]))
    outputs = tuple(
        OutputPort(f"y{n}", "1", 2.0 ** (2 - weight_bits - activation_bits)) for n in range(shape[-1])
    )
    return Deployment("random", "field", inputs, outputs, IntegerNetwork(activation_bits, tuple(layers)))


def refitted(network, seed):
    """Other weights, biases and shifts, for the same shape and bit widths."""
    first = network.layers[0]
    table = (first.table.phase_bits, first.table.function) if first.table else ()
    return random_deployment(seed, network.shape, first.weight_bits, network.input_bits, *table).network


def built(deployment, interval=None):
    """What `compile` builds, without loading FINN: its accumulators are for the most negative values."""
    from edgepinn.compilation.folding import CLOCK_HZ, plan_build

    network = deployment.network
    sizes = zip(network.layers, network.shape, network.operand_bits, strict=False)
    widths = [inputs.bit_length() + layer.weight_bits + bits - 1 for layer, inputs, bits in sizes]
    return plan_build(network, widths, interval and CLOCK_HZ / (interval + 0.5), engine_controls(deployment))


def random_build(seed, widest=14):
    """A network of random shape and bit widths, and a build of it with a random folding."""
    from edgepinn.compilation.folding import make_build

    rng = np.random.default_rng(seed)
    hidden = rng.integers(1, widest + 1, rng.integers(1, 4))
    shape = [int(size) for size in (rng.integers(1, 7), *hidden, rng.integers(1, 5))]
    bits = (int(rng.integers(least, most + 1)) for least, most in ((2, 18), (2, 22), (4, 14)))
    deployment = random_deployment(seed, shape, *bits, function=("sine", "tanh")[seed % 2])

    def lanes(size):
        return -(-size // int(rng.choice([1, rng.integers(1, size + 1)])))

    layers = [replace(one, pe=lanes(one.outputs), simd=lanes(one.inputs)) for one in built(deployment).layers]
    return deployment, make_build(layers)


def planned_build(seed):
    """A network such as `quantize` makes, and what `compile` builds of it: one time in three, for a lower rate."""
    rng = np.random.default_rng(seed)
    depth = rng.integers(1, 4)
    shape = [
        int(size) for size in (rng.integers(2, 6), *rng.integers(2, 48 // depth, depth), rng.integers(1, 5))
    ]
    bits = (int(rng.integers(least, most + 1)) for least, most in ((7, 15), (10, 17), (10, 15)))
    deployment = random_deployment(seed, shape, *bits, function=("sine", "tanh")[seed % 2])
    slower = seed % 3 == 0 and built(deployment).interval * int(2 ** rng.uniform(1, 8))
    return deployment, built(deployment, slower or None)


def probes(build, rows, seed=0):
    """Input beats: the corners of the range, the values on either side of saturation, and then random rows."""
    rng = np.random.default_rng(seed)
    limit, lane, inputs = 2 ** (build.input_bits - 1) - 1, 2 ** (build.input_lane - 1), build.shape[0]
    corners = list(product((-limit, limit), repeat=inputs))
    edges = rng.choice(
        [0, 1, -1, limit, -limit, limit + 1, -limit - 1, -limit - 2, lane - 1, -lane], (40, inputs)
    )
    return beats.pack(build, np.vstack([corners, edges, rng.integers(-limit, limit + 1, (rows, inputs))]))


def exported(deployment, folder):
    """A run with the files that `compile` and `infer` read."""
    from edgepinn.quantization.brevitas_model import DeployedModel
    from edgepinn.quantization.export import export

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "run.json").write_text(json.dumps({"format": "edgepinn-run"}))
    save_deployment(deployment, folder)
    export(DeployedModel(deployment), deployment, folder)
    return folder
