"""From a bundled name, a file or text to a checked `Model`."""

import os
from dataclasses import dataclass
from pathlib import Path

from edgepinn.controlling.goal import Goal
from edgepinn.errors import ModelError
from edgepinn.model import limits
from edgepinn.model.declarations import declare
from edgepinn.model.definition import Model
from edgepinn.model.dynamics import build_model
from edgepinn.model.includes import Document, is_file, read_document, read_source, source_of
from edgepinn.model.invariants import check_blocks
from edgepinn.model.source import suggestion

_BUNDLED = Path(__file__).with_name("bundled")


@dataclass(frozen=True)
class Checked:
    label: str
    document: Document
    model: Model | None
    """None for plain Newton, which has no dynamics."""

    def require_model(self) -> Model:
        if self.model is None:
            raise ModelError(
                f"{self.label}: there are no dynamics to solve; add a block such as\n"
                "    decay : dynamics(t: time) -> (x: distance) = { d(x, t) ~ -x / tau }"
            )
        return self.model


def bundled_models() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _BUNDLED.glob("*.nt")))


def load_model(model: str | os.PathLike[str]) -> Model:
    """A bundled model by its name, or a file. Write ./NAME for a file that is named like a bundled model."""
    return read_checked(model).require_model()


def parse_model(text: str, name: str = "model") -> Model:
    return _check(read_document(source_of(text, name), None), name, name).require_model()


def load_goal(model: Model, file: str | os.PathLike[str]) -> Goal:
    """From a file that holds a control block for `model`, or a whole model with one."""
    label, path = os.fspath(file), Path(file)
    definitions = read_document(read_source(path, label), path).definitions
    if not any(node.kind == "dynamics" for node in definitions):
        own = read_document(source_of(model.source, model.name), None).definitions
        definitions = (*(node for node in own if node.kind != "control"), *definitions)
    if not (goal := _check(Document(definitions, ""), model.name, label).require_model().goal):
        raise ModelError(f"{label}: there is no control block; write one, as in pendulum-motor.nt")
    return goal


def read_checked(model: str | os.PathLike[str]) -> Checked:
    label, names = os.fspath(model), bundled_models()
    if isinstance(model, str) and model in names:
        path, label = _BUNDLED / f"{model}.nt", f"{model}.nt"
    elif not is_file(path := Path(model)):
        remedy = suggestion(label, names, "give the path of a .nt file.")
        raise ModelError(
            f"{label} is neither a file nor a bundled model; {remedy} "
            f"The bundled models are {', '.join(names)}."
        )
    return _check(read_document(read_source(path, label), path), path.stem, label)


def _check(document: Document, name: str, label: str) -> Checked:
    declared = declare(document.definitions)
    check_blocks(document.definitions, declared.scope)
    blocks = [node for node in document.definitions if node.kind == "dynamics"]
    if len(blocks) > 1:
        raise blocks[1][0].error(
            "a model has one dynamics block", "list all fields and equations in the first"
        )
    fields = [field for block in blocks for field in block[2].children]
    unknowns = [node for node in document.definitions if node.kind == "unknown"]
    for nodes, most, noun in ((fields, limits.FIELDS, "fields"), (unknowns, limits.UNKNOWNS, "unknowns")):
        if len(nodes) > most:
            raise nodes[most].error(f"a model has at most {most} {noun}", "fit a part of the system")
    controls = [node for node in document.definitions if node.kind == "control"]
    if len(controls) > 1:
        raise controls[1][0].error("a model has one control block", "keep another goal in a file for --goal")
    if controls and not blocks:
        raise controls[0][0].error("there are no dynamics to control", "give this file to control --goal")
    control = next(iter(controls), None)
    model = build_model(blocks[0], control, declared, name, document.text) if blocks else None
    return Checked(label, document, model)
