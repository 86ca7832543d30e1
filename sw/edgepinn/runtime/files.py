"""The files that `quantize` writes. Ours are JSON: a format version, the content, and its SHA-256."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from edgepinn.arrays import Ints
from edgepinn.errors import RunError
from edgepinn.runtime.deployment import Deployment
from edgepinn.runtime.network import IntegerNetwork, Layer
from edgepinn.runtime.ports import InputPort, OutputPort
from edgepinn.runtime.tables import TABLES
from edgepinn.runtime.trunk import Trunk

FORMAT_VERSION = 1
ONNX_FILE = "model.onnx"
DEPLOYMENT_FILE = "deployment.json"
FLOAT_FILE = "float_network.json"
FILES = (ONNX_FILE, DEPLOYMENT_FILE, FLOAT_FILE)
_LARGEST_FILE = 2**28
_TRUNK_ARRAYS = ("sizes", "hidden", "output", "spreads")

Parsed = TypeVar("Parsed")


def missing(path: Path, command: str = "quantize") -> RunError:
    return RunError(f"{path}: no such file; run `edgepinn {command} {path.parent}` first")


def damaged(path: Path, cause: object, command: str = "quantize") -> RunError:
    return RunError(f"{path}: the file is damaged ({cause}); run `edgepinn {command} {path.parent}` again")


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, allow_nan=False).encode()).hexdigest()


def read_json(path: Path) -> Any:
    if path.stat().st_size > _LARGEST_FILE or not path.is_file():
        raise ValueError(f"{path.name} is no plain file of at most {_LARGEST_FILE >> 20} MiB")
    return json.loads(path.read_bytes())


def write_document(path: Path, content: Any) -> None:
    document = {"format_version": FORMAT_VERSION, "sha256": digest(content), "content": content}
    path.write_text(json.dumps(document) + "\n", encoding="utf-8")


def read_document(path: Path, parse: Callable[[Any], Parsed], command: str = "quantize") -> Parsed:
    """`parse` of the content. Anything wrong is a `RunError` that names the `command` that writes the file."""
    try:
        document = read_json(path)
        version = _exactly(int, document["format_version"])
        if version > FORMAT_VERSION:
            raise RunError(
                f"{path}: format {version} is later than the {FORMAT_VERSION} that this edgepinn reads; "
                f"upgrade edgepinn, or {command} again with this one"
            )
        if version < 1:
            raise ValueError(f"there is no format {version}")
        if digest(document["content"]) != document["sha256"]:
            raise ValueError("its checksum does not match")
        return parse(document["content"])
    except (FileNotFoundError, NotADirectoryError):
        raise missing(path, command) from None
    except OSError as error:
        raise RunError(f"{path}: {error.strerror}; check that it is a file that you may read") from None
    except KeyError as error:
        raise damaged(path, f"{error} is missing", command) from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise damaged(path, error, command) from None


def describe(deployment: Deployment) -> dict[str, Any]:
    """The deployment file's content."""
    return {
        "name": deployment.name,
        "kind": deployment.kind,
        "inputs": [_describe_input(port) for port in deployment.inputs],
        "outputs": [asdict(port) for port in deployment.outputs],
        "zeros": dict(deployment.zeros),
        "input_bits": deployment.network.input_bits,
        "layers": [_describe_layer(layer) for layer in deployment.network.layers],
    } | ({"trunk": _describe_trunk(deployment.trunk)} if deployment.trunk else {})


def save_deployment(deployment: Deployment, folder: Path | str) -> None:
    write_document(Path(folder) / DEPLOYMENT_FILE, describe(deployment))


def load_deployment(folder: Path | str) -> Deployment:
    """Read and check a run's deployment file."""
    return read_document(Path(folder) / DEPLOYMENT_FILE, _parse)


def _describe_input(port: InputPort) -> dict[str, Any]:
    """Only an angle that wraps says `periodic`, and only a parameter `fitted`."""
    return {key: value for key, value in asdict(port).items() if value is not None and value is not False}


def _describe_trunk(trunk: Trunk) -> dict[str, Any]:
    ports = {"variables": [_describe_input(port) for port in trunk.variables], "fields": trunk.fields}
    return ports | {name: getattr(trunk, name).tolist() for name in _TRUNK_ARRAYS}


def _describe_layer(layer: Layer) -> dict[str, Any]:
    activation = layer.table and {
        "function": layer.table.function,
        "shifts": layer.shifts.tolist(),
        "phase_bits": layer.table.phase_bits,
        "bits": layer.table.bits,
        "entries": layer.table.entries.tolist(),
    }
    return {
        "weight_bits": layer.weight_bits,
        "weights": layer.weights.tolist(),
        "bias": layer.bias.tolist(),
        "activation": activation,
    }


def _parse(content: Any) -> Deployment:
    layers = tuple(_parse_layer(layer) for layer in content["layers"])
    return Deployment(
        name=_exactly(str, content["name"]),
        kind=content["kind"],
        inputs=tuple(map(_parse_input, content["inputs"])),
        outputs=tuple(
            OutputPort(*_named(p), float(p["scale"]), float(p["offset"])) for p in content["outputs"]
        ),
        network=IntegerNetwork(_exactly(int, content["input_bits"]), layers),
        zeros={name: float(zero) for name, zero in content["zeros"].items()},
        trunk=parse_trunk(content["trunk"]) if "trunk" in content else None,
    )


def parse_trunk(trunk: Any) -> Trunk:
    return Trunk(
        tuple(map(_parse_input, trunk["variables"])),
        tuple((_exactly(str, name), _exactly(str, unit)) for name, unit in trunk["fields"]),
        *(np.array(trunk[name], dtype=np.float64) for name in _TRUNK_ARRAYS),
    )


def _named(port: Any) -> tuple[str, str]:
    return _exactly(str, port["name"]), _exactly(str, port["unit"])


def _parse_input(port: Any) -> InputPort:
    lower, upper, origin = (float(port[key]) for key in ("lower", "upper", "origin"))
    fitted = float(port["fitted"]) if "fitted" in port else None
    return InputPort(*_named(port), lower, upper, origin, _exactly(bool, port.get("periodic", False)), fitted)


def _parse_layer(layer: Any) -> Layer:
    linear = _integers(layer["weights"]), _integers(layer["bias"]), _exactly(int, layer["weight_bits"])
    activation = layer["activation"]
    if activation is None:
        return Layer(*linear)
    if activation["function"] not in TABLES:
        raise ValueError(f"the activation {activation['function']!r} is not known")
    widths = _exactly(int, activation["phase_bits"]), _exactly(int, activation["bits"])
    table = TABLES[activation["function"]](*widths, _integers(activation["entries"]))
    return Layer(*linear, table, _integers(activation["shifts"]))


def _exactly(kind: type[Parsed], value: Any) -> Parsed:
    if type(value) is not kind:
        raise TypeError(f"{value!r} is not of type {kind.__name__}")
    return value


def _integers(values: Any) -> Ints:
    array = np.array(values)
    if array.dtype.kind != "i":
        raise TypeError("an array holds something other than integers")
    return array.astype(np.int64)  # The board's default integer has 32 bits.
