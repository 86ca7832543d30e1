"""Outputs that appear whole or not at all, and that replace only their own kind."""

import errno
import fcntl
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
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
_HIDDEN = ".edgepinn-draft-"
_FORMULA = re.compile(r"[\t\r].|\s*([=@].|[-+](?![\d.,' ]*([eE][-+]?\d+)?\Z))", re.DOTALL)


def check_output(path: Path, kind: Kind) -> None:
    """An empty file holds nothing to lose, so any kind may replace it."""
    with _reported(path):
        if path.exists() and not (path.is_file() and (not path.stat().st_size or kind.describes(path))):
            raise DataError(f"{path} exists, and is no {kind.name}. Give --out another name, or remove it.")
        if path.exists() and not os.access(path, os.W_OK):
            raise OSError("it is read-only")
        folder = next(each for each in _real(path).parents if each.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise OSError(f"{folder.name} is no folder that may be written to")


def check_apart(out: str | os.PathLike[str] | None, source: object) -> None:
    """A result never takes the place of the file that it was made from."""
    if out is not None and isinstance(source, str | os.PathLike):
        with suppress(OSError):
            if os.path.isfile(out) and os.path.samefile(out, source):
                raise DataError(f"--out {out} would replace its own input. Give --out another name.")


def is_vacant(folder: Path) -> bool:
    """Whether it is new, or holds nothing but what a kill left of a draft."""
    return not folder.exists() or (
        folder.is_dir() and all(name.startswith(_HIDDEN) for name in os.listdir(folder))
    )


def as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A hidden folder inside `folder`, so that what is written there can be renamed into place.

    Its owner locks it before writing to it, so one that holds files and no lock was left by a kill.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for left in folder.glob(f"{_HIDDEN}*"):
        with suppress(OSError), opened(left) as descriptor:
            if os.listdir(descriptor):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(left)
    with (
        tempfile.TemporaryDirectory(dir=folder, prefix=_HIDDEN) as hidden,
        opened(Path(hidden)) as descriptor,
    ):
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield Path(hidden)


@contextmanager
def opened(entry: Path) -> Iterator[int]:
    """A descriptor of a file or a folder."""
    descriptor = os.open(entry, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def sync(entry: Path) -> None:
    """Without this, a power cut after a rename can leave the new name on an empty file."""
    with opened(entry) as descriptor:
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network mounts cannot sync a folder
                raise


@contextmanager
def replacing(path: Path, kind: Kind) -> Iterator[Path]:
    """Yields where to write the draft of a file. A link stays, and its target is replaced."""
    check_output(path, kind)
    target = _real(path)
    with _reported(path), staging(target.parent) as hidden:
        yield (draft := hidden / path.name)
        sync(draft)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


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
    target = _real(path)
    with _reported(path):
        if not is_vacant(target):
            raise DataError(f"{path} exists, and nothing is overwritten; give a new or empty folder as --out")
        with staging(target.parent) as hidden:
            (draft := hidden / target.name).mkdir()
            yield draft
            for file in (files := list(draft.iterdir())):
                sync(file)
            if target.exists():  # It may be some process's working folder, so it stays.
                for file in files:
                    file.rename(target / file.name)
            else:
                draft.rename(target)


def _real(path: Path) -> Path:
    """`Path.resolve` raises a RuntimeError for a loop of links."""
    return Path(os.path.realpath(path))


@contextmanager
def _reported(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(
            f"{path}: cannot write it: {error.strerror or error}. Give --out a place that you can write to."
        ) from None
