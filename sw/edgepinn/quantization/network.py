"""The network before quantization."""

from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.quantization.activations import ACTIVATIONS, SINE, Activation
from edgepinn.runtime import Deployment, IntegerNetwork
from edgepinn.runtime.files import FLOAT_FILE, read_document, write_document


@dataclass(frozen=True, eq=False)
class FloatNetwork:
    """Each layer is a matrix [weights | bias]. All but the last give a phase, and take its activation."""

    layers: tuple[Floats, ...]
    activation: Activation = SINE

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.layers[0].shape[1] - 1, *(len(layer) for layer in self.layers))

    @property
    def parameters(self) -> Floats:
        return np.concatenate([layer.ravel() for layer in self.layers])

    def with_parameters(self, parameters: Floats) -> "FloatNetwork":
        parts = np.split(parameters, np.cumsum([layer.size for layer in self.layers[:-1]]))
        layers = tuple(part.reshape(old.shape) for part, old in zip(parts, self.layers, strict=True))
        return replace(self, layers=layers)

    def scaled_by(self, factors: Floats, offsets: Floats) -> "FloatNetwork":
        """With each output multiplied by its factor, and its offset added."""
        last = self.layers[-1] * factors[:, None]
        last[:, -1] += offsets
        return replace(self, layers=(*self.layers[:-1], last))

    def __call__(self, x: Floats) -> Floats:
        for layer in self.layers[:-1]:
            x = self.activation(affine(layer, x))
        return affine(self.layers[-1], x)


def evaluate_float(network: FloatNetwork, deployment: Deployment, inputs: Floats) -> tuple[Floats, Mask]:
    """The float back end: `network`, from scaled inputs to values in SI, between a deployment's ports."""
    lower, upper = np.array([(port.lower, port.upper) for port in deployment.inputs]).T
    inside = np.minimum(np.fmax(deployment.wrap(inputs), lower), upper)
    values = network((2 * inside - lower - upper) / (upper - lower))
    return deployment.complete(inside, values), deployment.saturate(inputs)[1]


def affine(layer: Floats, x: Floats) -> Floats:
    return x @ layer[:, :-1].T + layer[:, -1]


def save_float_network(network: FloatNetwork, folder: Path) -> None:
    write_document(
        folder / FLOAT_FILE,
        {"activation": network.activation.name, "layers": [layer.tolist() for layer in network.layers]},
    )


def load_float_network(folder: Path, integers: IntegerNetwork) -> FloatNetwork:
    def parse(content: Any) -> FloatNetwork:
        layers = tuple(np.array(layer, dtype=np.float64) for layer in content["layers"])
        if [layer.shape for layer in layers] != [(b, a + 1) for a, b in pairwise(integers.shape)]:
            raise ValueError("its shape is not the integer network's")
        return FloatNetwork(layers, ACTIVATIONS[content["activation"]])

    return read_document(folder / FLOAT_FILE, parse)
