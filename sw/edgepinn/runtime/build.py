"""A built accelerator: all that its hardware fixes, which is everything but weights, biases and shifts."""

from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from edgepinn.runtime import engine
from edgepinn.runtime.built_layer import BuiltActivation, BuiltLayer, check_between
from edgepinn.runtime.files import digest, read_document, write_document
from edgepinn.runtime.network import IntegerNetwork

BUILD_FILE = "accelerator.json"
RTL_FOLDER = "rtl"
HARDWARE_VERSION = 1
"""Of the registers, the beats and the order of a reload's words. It goes into the hardware ID."""
MOST_BEAT_BITS = 1024
"""The widest stream of an AXI DMA."""


@dataclass(frozen=True)
class Build:
    layers: tuple[BuiltLayer, ...]
    latency: int
    """Cycles from a row's input beat to its output beat, with no stall."""
    estimate: dict[str, int]
    """Of the chip's resources, by name."""
    controls: int = 0
    """The inputs that its rollout engine commands. With none, there is no engine."""

    def __post_init__(self) -> None:
        if [layer.activation is None for layer in self.layers] != [False] * (len(self.layers) - 1) + [True]:
            raise ValueError("every layer but the last needs a table, and the last has none")
        for before, after in pairwise(self.layers):
            if before.activation and (before.outputs, before.activation.bits) != (
                after.inputs,
                after.operand_bits,
            ):
                raise ValueError("a layer's inputs do not match the outputs of the layer before it")
        check_between("the inputs in a beat", self.shape[0], 1, MOST_BEAT_BITS // self.input_lane)
        check_between("the outputs in a beat", self.shape[-1], 1, MOST_BEAT_BITS // self.output_lane)
        check_between("the latency", self.latency, 1, 1 << 31)
        room = min(self.shape[0] - self.shape[-1] - 1, engine.MOST_CONTROLS)
        check_between("the controls", self.controls, 0, max(0, room) * (self.shape[0] <= engine.MOST_INPUTS))

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.layers[0].inputs, *(layer.outputs for layer in self.layers))

    @property
    def interval(self) -> int:
        """Cycles between two rows."""
        return max(layer.steps for layer in self.layers)

    @property
    def slots(self) -> int:
        """The rollouts that take turns to keep the datapath full."""
        return -(-(self.latency + engine.LOOP_CYCLES) // self.interval)

    @property
    def input_bits(self) -> int:
        return self.layers[0].operand_bits

    @property
    def input_lane(self) -> int:
        """Wider than an input, so that one out of range can be sent."""
        return 16 if self.input_bits < 16 else 32

    @property
    def output_lane(self) -> int:
        """Wider than an output, which leaves the beat's top bit for the flag."""
        return 32 if self.layers[-1].sum_bits < 32 else 64

    @property
    def input_width(self) -> int:
        return _beat_bits(self.shape[0] * self.input_lane)

    @property
    def output_width(self) -> int:
        return _beat_bits(self.shape[-1] * self.output_lane)

    @property
    def first_words(self) -> list[int]:
        """Where each layer's stores start in a reload, at a multiple of their span; and where the last end."""
        starts = [0]
        for layer in self.layers:
            starts[-1] += -starts[-1] % layer.span
            starts.append(starts[-1] + layer.stores * layer.span)
        return starts

    @property
    def words(self) -> int:
        return self.first_words[-1]

    @property
    def hardware_id(self) -> int:
        rollout = [self.controls, self.slots] if self.controls else []
        return int(digest([HARDWARE_VERSION, *map(asdict, self.layers), *rollout])[:8], 16)

    def misfit(self, network: IntegerNetwork) -> str | None:
        """Why the network cannot be loaded into this hardware, if it cannot."""
        if network.shape != self.shape:
            theirs, ours = ("-".join(map(str, shape)) for shape in (network.shape, self.shape))
            return f"the network is {theirs}, and the hardware {ours}"
        layers = zip(self.layers, network.layers, network.operand_bits, strict=True)
        for number, (built, layer, operand_bits) in enumerate(layers, start=1):
            if cause := built.misfit(layer, operand_bits):
                return f"layer {number} {cause}"
        return None


def save_build(build: Build, folder: Path | str) -> None:
    derived = ("hardware_id", "shape", "input_width", "output_width", "interval")
    write_document(
        Path(folder) / BUILD_FILE, {name: getattr(build, name) for name in derived} | asdict(build)
    )


def load_build(folder: Path | str) -> Build:
    """The hardware that `compile` last built for a run, which may since have been given other weights."""
    return read_document(Path(folder) / BUILD_FILE, _parse, command="compile")


def _parse(content: Any) -> Build:
    layers = tuple(_parse_layer(**layer) for layer in content["layers"])
    estimate = {name: int(n) for name, n in content["estimate"].items()}
    build = Build(layers, content["latency"], estimate, content["controls"])
    if build.hardware_id != content["hardware_id"]:
        raise ValueError("its hardware ID is not that of its layers")
    return build


def _parse_layer(activation: Any, **sizes: Any) -> BuiltLayer:
    return BuiltLayer(activation=None if activation is None else BuiltActivation(**activation), **sizes)


def _beat_bits(bits: int) -> int:
    return max(32, 1 << (bits - 1).bit_length())
