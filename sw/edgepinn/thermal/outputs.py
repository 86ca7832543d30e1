"""Files that appear whole or not at all, and replace only their own kind."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edgepinn.errors import DataError


def check_output(path: Path, mark: str) -> None:
    """`mark` is a text near the start of each file of the kind."""
    with _reported(path):
        if path.exists():
            with path.open("rb") if path.is_file() else open(os.devnull, "rb") as file:
                if mark.encode() not in file.read(1024):
                    raise DataError(
                        f"{path} exists, and is no {mark}. Give --out another name, or remove it."
                    )


@contextmanager
def replacing(path: Path, mark: str) -> Iterator[Path]:
    """Yields where to write the draft."""
    check_output(path, mark)
    with _reported(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
            yield Path(folder) / path.name
            (Path(folder) / path.name).replace(path)


@contextmanager
def _reported(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise DataError(
            f"{path}: cannot write it: {cause}. Give a file in a folder you can write to."
        ) from None
