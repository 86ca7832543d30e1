"""Outputs that appear whole or not at all, and that replace only their own kind."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from edgepinn.errors import DataError


@dataclass(frozen=True)
class Kind:
    name: str
    start: bytes = b""
    """A pattern that the first kilobyte of each such file matches."""
    suffix: str = ""

    @classmethod
    def log(cls, mark: str) -> "Kind":
        """A CSV file whose first line is a comment that starts with `mark`."""
        return cls(mark, f"# {mark}".encode())

    @classmethod
    def page(cls, title: str) -> "Kind":
        return cls(title, f"<!DOCTYPE html>.*<title>{title}".encode())

    def describes(self, path: Path) -> bool:
        with path.open("rb") as file:
            head = file.read(1024)
        return path.name.lower().endswith(self.suffix) and bool(re.match(self.start, head, re.DOTALL))


_TABLE = Kind(".csv file", suffix=".csv")


def check_output(path: Path, kind: Kind) -> None:
    """An empty file holds nothing to lose, so any kind may replace it."""
    with _reported(path):
        if path.exists() and not (path.is_file() and (not path.stat().st_size or kind.describes(path))):
            raise DataError(f"{path} exists, and is no {kind.name}. Give --out another name, or remove it.")
        folder = next(each for each in path.resolve().parents if each.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise OSError(f"{folder.name} is no folder that may be written to")


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A hidden folder inside `folder`, so that what is written there can be renamed into place."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as hidden:
        yield Path(hidden)


@contextmanager
def replacing(path: Path, kind: Kind) -> Iterator[Path]:
    """Yields where to write the draft of a file. A link stays, and its target is replaced."""
    check_output(path, kind)
    target = path.resolve()
    with _reported(path), staging(target.parent) as hidden:
        yield hidden / path.name
        (hidden / path.name).replace(target)


@contextmanager
def table_stream(path: Path) -> Iterator[TextIO]:
    """For a CSV table. A pipe or a device is written to, and not replaced."""
    with _reported(path):
        direct = path.exists() and not path.is_file()
        with (
            nullcontext(path) if direct else replacing(path, _TABLE) as draft,
            draft.open("w", encoding="utf-8", newline="") as stream,
        ):
            yield stream


@contextmanager
def filling(path: Path) -> Iterator[Path]:
    """Yields where to write the files of a new or empty folder."""
    target = path.resolve()
    with _reported(path):
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise DataError(f"{path} exists, and nothing is overwritten; give a new or empty folder as --out")
        with staging(target.parent) as hidden:
            (draft := hidden / target.name).mkdir()
            yield draft
            if target.exists():  # It may be some process's working folder, so it stays.
                for file in list(draft.iterdir()):
                    file.rename(target / file.name)
            else:
                draft.rename(target)


@contextmanager
def _reported(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(
            f"{path}: cannot write it: {error.strerror or error}. Give --out a place that you can write to."
        ) from None
