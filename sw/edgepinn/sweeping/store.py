"""A sweep's folder.

sweep.json       the format and its version
jobs/KEY.json    a finished job's result, with a checksum; the key is a hash of all that went into the job
table.csv        and report.html: rewritten by each sweep, and never read
"""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgepinn import writing
from edgepinn.errors import RunError, SweepError
from edgepinn.runtime.files import read_document, read_json, write_document

MANIFEST, JOBS, TABLE, PAGE = "sweep.json", "jobs", "table.csv", "report.html"
FORMAT, VERSION = "edgepinn-sweep", 1
_DRAFT = ".edgepinn-sweep.part"


@dataclass(frozen=True)
class Store:
    folder: Path

    def get(self, key: str) -> dict[str, Any] | None:
        """A result that is missing, damaged or cut short by a kill is one to compute again."""
        try:
            return read_document(self.folder / JOBS / f"{key}.json", dict)
        except RunError:
            return None

    def put(self, key: str, result: dict[str, Any]) -> None:
        with self._replacing(self.folder / JOBS / f"{key}.json") as draft:
            write_document(draft, result)

    def put_text(self, name: str, text: str) -> None:
        with self._replacing(self.folder / name) as draft:
            draft.write_text(text, encoding="utf-8")

    @contextmanager
    def _replacing(self, path: Path) -> Iterator[Path]:
        with _reported(self.folder):
            path.parent.mkdir(exist_ok=True)
            yield self.folder / _DRAFT
            (self.folder / _DRAFT).replace(path)


@contextmanager
def opened(folder: Path) -> Iterator[Store]:
    """A sweep's folder, or a new or empty one, for this process alone."""
    with ExitStack() as stack:
        with _reported(folder):
            folder.mkdir(parents=True, exist_ok=True)
            descriptor = stack.enter_context(writing.opened(folder))
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SweepError(
                    f"{folder}: another command is writing it; wait, or use another --out"
                ) from None
            if set(os.listdir(folder)) - {_DRAFT}:
                _check(folder)
            (folder / _DRAFT).unlink(missing_ok=True)
        store = Store(folder)
        store.put_text(MANIFEST, json.dumps({"format": FORMAT, "version": VERSION}) + "\n")
        yield store


def _check(folder: Path) -> None:
    try:
        manifest = read_json(folder / MANIFEST)
        version = manifest["version"] if manifest["format"] == FORMAT else None
    except (FileNotFoundError, ValueError, LookupError, TypeError, RecursionError):
        version = None
    if version is None:
        raise SweepError(
            f"{folder}: this folder is not empty and holds no sweep; it was left as it is, so choose a new or "
            "empty folder for --out"
        )
    if version != VERSION:
        raise SweepError(
            f"{folder}: this sweep has format version {version!r:.20}, and this edgepinn reads version "
            f"{VERSION}; upgrade edgepinn, or choose another --out"
        )


@contextmanager
def _reported(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SweepError(
            f"{folder}: cannot write the sweep ({error.strerror}); give --out a folder that you can write to"
        ) from None
