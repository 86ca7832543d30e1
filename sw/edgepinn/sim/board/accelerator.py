"""Fast models of the accelerator's registers, and of the DMA that feeds it."""

from collections.abc import Iterator

import numpy as np

from edgepinn.arrays import Ints
from edgepinn.board import dma
from edgepinn.board.dma import Status
from edgepinn.board.registers.accelerator import CONTROL, ID, STATUS, WORD, WORD_HIGH
from edgepinn.board.registers.rollout import START
from edgepinn.runtime import beats
from edgepinn.runtime.build import Build
from edgepinn.runtime.built_layer import BuiltLayer
from edgepinn.runtime.widths import largest, shifted, signed
from edgepinn.sim.board.engine import EngineModel


class AcceleratorModel:
    """It computes from the words of the last reload, as the hardware does, and starts with zeros."""

    def __init__(self, build: Build) -> None:
        self.build = build
        self._words = np.zeros(build.words, np.int64)
        self._filled, self._high, self._saturated = build.words, 0, False
        self._tables = [layer.activation.table if layer.activation else None for layer in build.layers]
        self._engine = EngineModel(build, self._evaluate) if build.controls else None

    @property
    def loading(self) -> bool:
        return self._filled < len(self._words)

    def read(self, offset: int) -> int:
        if self._engine and offset >= START.at():
            return self._engine.read(offset)
        status = STATUS.word(IDLE=1, LOADING=self.loading, SATURATED=self._saturated)
        return {ID.at(): self.build.hardware_id, STATUS.at(): status}.get(offset, 0)

    def write(self, offset: int, value: int) -> None:
        if offset == CONTROL.at():
            self._saturated &= not CONTROL["CLEAR"].of(value)
            if CONTROL["LOAD"].of(value):
                self._filled = self._high = 0
        elif offset == WORD_HIGH.at():
            self._high = value
        elif offset == WORD.at() and self.loading:
            self._words[self._filled] = self._high << 32 | value
            self._filled += 1
        elif self._engine:
            self._engine.write(offset, value)

    def answer(self, question: bytes) -> bytes:
        rows = np.frombuffer(question, np.uint8).reshape(-1, self.build.input_width // 8)
        answers = beats.respond(self.build, self._evaluate, rows)
        self._saturated |= bool(beats.unpack(self.build, answers)[1].any())
        return answers.tobytes()

    def _evaluate(self, x: Ints) -> Ints:
        x = np.clip(x, -largest(self.build.input_bits), largest(self.build.input_bits))
        for layer, table, first in zip(self.build.layers, self._tables, self.build.first_words, strict=False):
            stores = self._words[first : first + layer.stores * layer.span].reshape(layer.stores, -1)
            weights, bias, choices = _contents(layer, stores[:, : layer.steps])
            x = signed(x @ signed(weights, layer.stored_bits).T + bias, layer.sum_bits)
            if layer.activation and table:
                shifts = layer.activation.highest_shift - choices * (layer.headroom + 1)
                x = table(shifted(x, shifts))
        return x


def _contents(layer: BuiltLayer, stores: Ints) -> Iterator[Ints]:
    """Each neuron's weights, bias and choice of shift: the inverse of `parameters.stores`."""
    count = layer.pe * (layer.simd + 1)
    terms = stores[:count].reshape(layer.pe, layer.simd + 1, layer.neuron_folds, -1).transpose(2, 0, 3, 1)
    terms = terms.reshape(-1, layer.synapse_folds, layer.simd + 1)[: layer.outputs]
    yield terms[:, :, :-1].reshape(layer.outputs, -1)[:, : layer.inputs]
    yield terms[:, 0, -1]
    yield (
        stores[count:].T.ravel()[: layer.outputs] if layer.choices > 1 else np.zeros(layer.outputs, np.int64)
    )


class DmaModel:
    """A transfer ends as soon as both channels have been given a length."""

    def __init__(self, accelerator: AcceleratorModel, memory: bytearray, length_bits: int) -> None:
        self._accelerator, self._memory, self._length_bits = accelerator, memory, length_bits
        self._reset()

    def read(self, offset: int) -> int:
        return int(self._registers.get(offset, 0))

    def write(self, offset: int, value: int) -> None:
        channel = dma.RECEIVE if offset >= dma.RECEIVE else dma.SEND
        register, registers = offset - channel, self._registers
        if register == dma.CONTROL and value & dma.RESET:
            self._reset()
        elif register == dma.CONTROL:
            registers[offset], registers[channel + dma.STATUS] = (
                value,
                0 if value & dma.RUN else Status.HALTED,
            )
        elif register == dma.ADDRESS:
            registers[offset] = value
        elif register == dma.LENGTH and not registers[channel + dma.STATUS] & Status.HALTED:
            registers[offset], registers[channel + dma.STATUS] = value % (1 << self._length_bits), 0
            self._waiting.add(channel)
            if len(self._waiting) == 2 and not self._accelerator.loading:
                self._transfer()

    def _reset(self) -> None:
        self._registers: dict[int, int] = {
            channel + dma.STATUS: Status.HALTED for channel in (dma.SEND, dma.RECEIVE)
        }
        self._waiting: set[int] = set()

    def _transfer(self) -> None:
        registers = self._registers
        source, sink = registers[dma.SEND + dma.ADDRESS], registers[dma.RECEIVE + dma.ADDRESS]
        answer = self._accelerator.answer(
            bytes(self._memory[source : source + registers[dma.SEND + dma.LENGTH]])
        )
        kept = answer[: registers[dma.RECEIVE + dma.LENGTH]]
        self._memory[sink : sink + len(kept)] = kept
        registers[dma.RECEIVE + dma.LENGTH], registers[dma.SEND + dma.STATUS] = len(kept), Status.IDLE
        registers[dma.RECEIVE + dma.STATUS] = (
            Status.IDLE if kept == answer else Status.HALTED | Status.INTERNAL_ERROR
        )
        self._waiting.clear()
