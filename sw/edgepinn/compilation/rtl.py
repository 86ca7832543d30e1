"""The accelerator's RTL as a folder that holds all it needs: our modules, two generated ones, and the tables."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgepinn import sources
from edgepinn.compilation import pipeline
from edgepinn.compilation.design import Design
from edgepinn.runtime import IntegerNetwork
from edgepinn.runtime.build import Build
from edgepinn.runtime.built_layer import BuiltActivation, BuiltLayer
from edgepinn.runtime.engine import rate_drop
from edgepinn.runtime.parameters import parameter_words
from edgepinn.templating import render

TOP = "edgepinn_accelerator"
FILE_LIST = "files.txt"
_PIECE_BITS = 384


@dataclass(frozen=True)
class _Initial:
    """Some words of a reload as one constant, the first lowest, in literals that each fit a line."""

    first_word: int
    bits: int
    pieces: list[str]


@dataclass(frozen=True)
class _Stage:
    layer: BuiltLayer
    chain: int
    phase_bits: int
    step_bits: int
    weights: _Initial
    choices: _Initial


def write_rtl(build: Build, network: IntegerNetwork | None, folder: Path) -> Design:
    """The hardware starts with the network's weights, or with zeros. The list of files is in compiling order."""
    folder.mkdir(parents=True, exist_ok=True)
    fixed = [
        sources.HW / "registers/accelerator_pkg.sv",
        sources.HW / "common/axil_registers.sv",
        *sorted((sources.HW / "accelerator").glob("*.sv")),
    ]
    if build.controls:
        fixed[:0] = [sources.HW / "registers/rollout_pkg.sv"]
        fixed += [sources.HW / "common/fifo.sv", *sorted((sources.HW / "rollout").glob("*.sv"))]
    files = [shutil.copyfile(source, folder / source.name) for source in fixed]

    words = parameter_words(build, network) if network else [0] * build.words
    last = build.layers[-1]
    for name in ("edgepinn_datapath.sv", f"{TOP}.v"):
        text = render(
            __package__,
            f"{name}.j2",
            build=build,
            stages=[_stage(*placed, words) for placed in zip(build.layers, build.first_words, strict=False)],
            index_bits=(build.words - 1).bit_length(),
            word_bits=max(layer.sum_bits for layer in build.layers),
            run=pipeline.RUN,
            rate_drop=rate_drop(last.inputs, last.operand_bits, last.weight_bits),
            table_file=_table_file,
        )
        files.append(folder / name)
        files[-1].write_text(text)
    (folder / FILE_LIST).write_text("".join(f"{file.name}\n" for file in files))

    tables = {_table_file(layer.activation): layer.activation for layer in build.layers if layer.activation}
    for name, activation in tables.items():
        files.append(folder / name)
        np.savetxt(files[-1], activation.table.entries, fmt="%x")
    return Design(TOP, files)


def _table_file(activation: BuiltActivation) -> str:
    return f"{activation.function}_{activation.phase_bits}_{activation.bits}.mem"


def _stage(layer: BuiltLayer, first: int, words: list[int]) -> _Stage:
    middle, end = (first + stores * layer.span for stores in (layer.pe * (layer.simd + 1), layer.stores))
    return _Stage(
        layer,
        pipeline.chain(layer),
        pipeline.phase_bits(layer),
        layer.span.bit_length() - 1,
        _initial(words[first:middle], first, layer.sum_bits),
        _initial(words[middle:end], middle, layer.sum_bits),
    )


def _initial(words: list[int], first: int, word_bits: int) -> _Initial:
    digits = "".join(f"{word:0{word_bits}b}" for word in reversed(words))
    pieces = (digits[start : start + _PIECE_BITS] for start in range(0, len(digits), _PIECE_BITS))
    return _Initial(first, len(digits), [f"{len(piece)}'h{int(piece, 2):x}" for piece in pieces])
