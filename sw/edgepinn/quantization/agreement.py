"""The check that Brevitas, qonnx and the integer reference give the same integers."""

import itertools

import numpy as np
import torch

from edgepinn.arrays import Floats
from edgepinn.quantization.brevitas_model import DeployedModel
from edgepinn.quantization.graph import ACCUMULATORS, FLAGS, OUTPUTS, Graph
from edgepinn.quantization.result import Agreement
from edgepinn.runtime import Deployment
from edgepinn.runtime.widths import largest

RANDOM_ROWS = 100_000
AWKWARD_ROWS = 2048
MOST_CORNERS = 4096
BLOCK_ROWS = 32_768


def probe_rows(deployment: Deployment, rng: np.random.Generator) -> Floats:
    """Random rows, the range's corners, ties between two input integers, and rows out of range."""
    lower, upper = np.array([(port.lower, port.upper) for port in deployment.inputs]).T
    shape = (AWKWARD_ROWS, len(lower))
    corners = list(itertools.islice(itertools.product(*zip(lower, upper, strict=True)), MOST_CORNERS))
    counts = 2 * (largest(deployment.network.input_bits) + 1)
    ties = lower + (upper - lower) * (rng.integers(counts, size=shape) + 0.5) / counts
    beyond = lower + (upper - lower) * rng.uniform(-0.5, 1.5, shape)
    wild = rng.choice([np.nan, np.inf, -np.inf, 1e30, -1e30, 1e300, 0.0], shape)
    beyond = np.where(rng.random(shape) < 0.2, wild, beyond)
    return np.vstack([rng.uniform(lower, upper, (RANDOM_ROWS, len(lower))), corners, ties, beyond])


@torch.no_grad()
def check_agreement(deployment: Deployment, model: DeployedModel, graph: Graph, rows: Floats) -> Agreement:
    mismatches, largest_difference = [0, 0], 0
    for block in np.array_split(rows, -(-len(rows) // BLOCK_ROWS)):
        inside, flags = deployment.saturate(block)
        integers = deployment.network(deployment.encode(inside))
        outputs = deployment.decode(inside, integers)
        single = torch.from_numpy(deployment.to_single(block))
        tensors = graph.tensors(block)
        in_brevitas = [tensor.numpy() for tensor in (model.accumulate(model.wrap(single))[1], *model(single))]
        in_qonnx = [tensors[name] for name in (ACCUMULATORS, OUTPUTS, FLAGS)]
        for k, (accumulators, their_outputs, their_flags) in enumerate([in_brevitas, in_qonnx]):
            difference = np.abs(accumulators.astype(np.float64) / model.network.output_step - integers)
            differs = ((difference != 0) | (their_outputs != outputs)).any(axis=1) | (
                their_flags[:, 0] != flags
            )
            mismatches[k] += int(differs.sum())
            largest_difference = max(largest_difference, int(np.ceil(difference.max())))
    return Agreement(len(rows), mismatches[0], mismatches[1], largest_difference)
