"""The accelerator's streams: one row a beat, as little-endian lanes of two's-complement integers.

An input beyond its bits saturates in the hardware, which then sets the top bit of the row's output beat.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from edgepinn.arrays import Floats, Ints, Mask
from edgepinn.runtime.build import Build
from edgepinn.runtime.deployment import Deployment, Evaluation, Singles
from edgepinn.runtime.widths import largest

Beats = NDArray[np.uint8]
"""(rows, bytes in a beat)."""

_FLAG = 0x80


def pack(build: Build, integers: Ints) -> Beats:
    """Input beats. An integer too large even for its lane goes as the lane's largest."""
    limit = 1 << (build.input_lane - 1)
    return _beats(np.clip(integers, -limit, limit - 1), build.input_lane, build.input_width)


def unpack(build: Build, beats: Beats) -> tuple[Ints, Mask]:
    """The last layer's accumulators, and which rows saturated."""
    lanes = _lanes(beats, build.output_lane)[:, : build.shape[-1]]
    spare = (
        65 - build.output_lane
    )  # The flag may stand in for the last lane's sign, which is repeated below it.
    return lanes << spare >> spare, beats[:, -1] >= _FLAG


def respond(build: Build, network: Callable[[Ints], Ints], beats: Beats) -> Beats:
    """The output beats that the hardware owes for these input beats."""
    integers = _lanes(beats, build.input_lane)[:, : build.shape[0]]
    saturated = (np.abs(integers) > largest(build.input_bits)).any(axis=1)
    answer = _beats(network(integers), build.output_lane, build.output_width)
    answer[:, -1] = answer[:, -1] % _FLAG + _FLAG * saturated
    return answer


def evaluation(build: Build, deployment: Deployment, exchange: Callable[[Beats], Beats]) -> Evaluation:
    """A back end for `Deployment.run`, from a function that sends beats through the hardware."""

    def evaluate(inputs: Floats) -> tuple[Singles, Mask]:
        inside, out_of_range = deployment.saturate(inputs)
        integers = deployment.encode(inside)
        # What is out of range goes one count beyond, so that the hardware's own flags rise.
        moved = (inside != deployment.to_single(inputs)) & ~deployment.periodic
        beyond = moved & (np.abs(integers) == largest(build.input_bits))
        accumulators, saturated = unpack(build, exchange(pack(build, integers + np.sign(integers) * beyond)))
        return deployment.decode(inside, accumulators), out_of_range | saturated

    return evaluate


def _beats(integers: Ints, lane: int, width: int) -> Beats:
    lanes = np.zeros((len(integers), width // lane), dtype=f"<i{lane // 8}")
    lanes[:, : integers.shape[1]] = integers
    return lanes.view(np.uint8)


def _lanes(beats: Beats, lane: int) -> Ints:
    return np.ascontiguousarray(beats).view(f"<i{lane // 8}").astype(np.int64)
