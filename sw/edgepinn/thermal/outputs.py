"""Files that appear whole or not at all, and replace only their own kind."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from edgepinn.errors import DataError


@dataclass(frozen=True)
class Kind:
    name: str
    start: bytes
    """A pattern that the first kilobyte of each such file matches."""

    @classmethod
    def log(cls, mark: str) -> "Kind":
        """A CSV file whose first line is a comment that starts with `mark`."""
        return cls(mark, f"# {mark}".encode())

    @classmethod
    def page(cls, title: str) -> "Kind":
        return cls(title, f"<!DOCTYPE html>.*<title>{title}".encode())

    def describes(self, path: Path) -> bool:
        with path.open("rb") as file:
            return bool(re.match(self.start, file.read(1024), re.DOTALL))


def check_output(path: Path, kind: Kind) -> None:
    with _reported(path):
        if path.exists() and not (path.is_file() and kind.describes(path)):
            raise DataError(f"{path} exists, and is no {kind.name}. Give --out another name, or remove it.")
        folder = next(each for each in path.absolute().parents if each.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise OSError(f"{folder.name} is no folder that may be written to")


@contextmanager
def replacing(path: Path, kind: Kind) -> Iterator[Path]:
    """Yields where to write the draft."""
    check_output(path, kind)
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
