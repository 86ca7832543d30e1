"""The run folder, and updates to it that happen wholly or not at all.

An update is prepared inside the run, so that no rename crosses a file system:

    .edgepinn-staging/new/NAME       what to put in
    .edgepinn-staging/remove/NAME    an empty file for each name to take out
    .edgepinn-staging/old/           receives what was taken out

Renaming `.edgepinn-staging` to `.edgepinn-commit` commits it. Before that the run is untouched, and
whoever comes next sweeps the staging folder away. After it, whoever comes next finishes the moves, each
of which is safe to repeat. The journal is made of directory entries, so it cannot spell a path that
leads out of the run.

Writers hold `flock` on the folder itself: that leaves no file behind, and dies with the process.
"""

import errno
import fcntl
import os
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from edgepinn.errors import RunError
from edgepinn.runtime.files import read_json
from edgepinn.writing import opened, sync

MANIFEST = "run.json"
FORMAT = "edgepinn-run"
IMPORTED = "imported_from"
"""The manifest's key in a run that `compile` made from a QONNX file, and that holds no fit."""

_STAGING = ".edgepinn-staging"
_COMMIT = ".edgepinn-commit"
_PATIENCE = 2.0  # s; outlasts another process that is only finishing or sweeping an update


def open_run(path: str | os.PathLike[str]) -> Path:
    """Return the folder of a whole run, first finishing an update that was committed and then cut short."""
    run = Path(path)
    with _reported(run, "read"):
        if not run.exists():
            raise RunError(f"{run}: no such run; make one with `edgepinn fit MODEL DATA --out {run}`")
        if not run.is_dir():
            raise RunError(f"{run}: this is a file; give the folder that `edgepinn fit --out` wrote")
        _recover(run)
        if defect := _defect(run):
            raise RunError(f"{run}: not a run, since {defect}; give a folder that `edgepinn fit --out` wrote")
    return run


def imported_from(run: Path) -> str | None:
    """The name of the QONNX file that a whole run was compiled from, unless it holds a fit."""
    name: str | None = read_json(run / MANIFEST).get(IMPORTED)
    return name


def check_destination(path: str | os.PathLike[str]) -> None:
    """Raise `RunError` unless `path` is a run, an empty folder or a new name, and can be written."""
    run = Path(path)
    with _reported(run, "read"):
        nearest = next(place for place in (run, *run.parents) if os.path.lexists(place))
        if not nearest.is_dir():
            raise RunError(f"{nearest}: this is not a folder, so it cannot hold a run; choose another --out")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise RunError(f"{nearest}: this folder is read-only; make it writable, or use another one")
        if nearest == run:
            _recover(run)
            _refuse_foreign(run)


@contextmanager
def updating(path: str | os.PathLike[str], replaces: Collection[str] = ()) -> Iterator[Path]:
    """Yield an empty staging folder, and move what it holds into the run if the block succeeds.

    A staged file or folder takes the place of its namesake. The names in `replaces` that were not staged
    are removed, and everything else in the run stays. The run is created if need be, in which case
    `run.json` must be staged. A second writer is refused until the block ends; readers see the earlier run.
    """
    run = Path(path)
    for name in replaces:
        _check_name(name)
    check_destination(run)
    missing = [place for place in (run, *run.parents) if not os.path.lexists(place)]
    try:
        with _reported(run, "write"):
            run.mkdir(parents=True, exist_ok=True)
        with _locked(run):
            try:
                with _reported(run, "write"):
                    _settle(run)
                    _refuse_foreign(run)
                    for part in ("new", "remove", "old"):
                        (run / _STAGING / part).mkdir(parents=True)
                with _reported(run, "write", only=(errno.ENOSPC, errno.EDQUOT, errno.EFBIG)):
                    yield run / _STAGING / "new"
                with _reported(run, "write"):
                    _commit(run, replaces)
                _settle(run)
            except BaseException:
                with suppress(OSError, RunError):
                    _settle(run)
                raise
    except BaseException:
        for place in missing:
            with suppress(OSError):  # rmdir takes only an empty folder
                place.rmdir()
        raise


def _defect(folder: Path) -> str | None:
    """Why the folder is not a run, if it is not."""
    if not (folder / MANIFEST).is_file():
        return f"it has no {MANIFEST}"
    try:
        manifest = read_json(folder / MANIFEST)
    except (ValueError, RecursionError):
        return f"its {MANIFEST} is not valid JSON"
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        return f"its {MANIFEST} was not written by edgepinn"
    return None


def _refuse_foreign(run: Path) -> None:
    if set(os.listdir(run)) - {_STAGING} and (defect := _defect(run)):
        raise RunError(
            f"{run}: this folder is not empty and is not a run, since {defect}; "
            "it was left as it is, so choose a new or empty folder for --out"
        )


def _check_name(name: str) -> None:
    if name in ("", ".", "..", _STAGING, _COMMIT) or "/" in name:
        raise ValueError(f"{name!r} is not a name that an update can put in a run or take out of it")


def _commit(run: Path, replaces: Collection[str]) -> None:
    staging = run / _STAGING
    staged = set(os.listdir(staging / "new"))
    for name in staged:
        _check_name(name)
    if defect := _defect(staging / "new" if MANIFEST in staged or MANIFEST in replaces else run):
        raise ValueError(f"after this update {run} would not be a run, since {defect}")
    for name in set(replaces) - staged:
        (staging / "remove" / name).touch()
    for entry in (*staging.rglob("*"), staging):
        if not entry.is_symlink():
            sync(entry)
    staging.rename(run / _COMMIT)


def _recover(run: Path) -> None:
    """Clear up after a writer that died, without getting in the way of a live one."""
    if os.path.lexists(run / _COMMIT):
        with _locked(run):
            _settle(run)
    elif os.path.lexists(run / _STAGING):
        # The run is whole either way: the staging folder may be in use, or the run read-only.
        with suppress(RunError), _locked(run, patience=0.0):
            _settle(run)


def _settle(run: Path) -> None:
    """Finish a committed update, and discard any other. The caller holds the lock."""
    try:
        _delete(run / _STAGING)
        if os.path.lexists(run / _COMMIT):
            _apply(run)
            # Deleting is not atomic, and half a journal must never pass for a committed one.
            (run / _COMMIT).rename(run / _STAGING)
            _delete(run / _STAGING)
    except OSError as error:
        raise RunError(
            f"{run}: cannot finish the last update ({error.strerror or error}); nothing is lost, "
            "and the next command will finish it once the folder can be written"
        ) from error


def _apply(run: Path) -> None:
    commit = run / _COMMIT
    new, remove, old = commit / "new", commit / "remove", commit / "old"
    if any(part.is_symlink() or not part.is_dir() for part in (commit, new, remove, old)):
        raise RunError(f"{commit}: this record of an update is damaged; delete it, and fit again")
    sync(run)
    for name in os.listdir(remove):
        if os.path.lexists(run / name):
            (run / name).rename(old / name)
    for name in os.listdir(new):
        # A rename swaps one file for another in one step, but a folder has to be moved aside first.
        if os.path.lexists(run / name) and ((run / name).is_dir() or (new / name).is_dir()):
            (run / name).rename(old / name)
        (new / name).replace(run / name)
    sync(run)


def _delete(entry: Path) -> None:
    if entry.is_dir() and not entry.is_symlink():
        shutil.rmtree(entry)
    elif os.path.lexists(entry):
        entry.unlink()


@contextmanager
def _locked(run: Path, patience: float = _PATIENCE) -> Iterator[None]:
    busy = RunError(f"{run}: another edgepinn command is writing this run; wait for it, or use another run")
    deadline = time.monotonic() + patience
    with ExitStack() as lock:
        with _reported(run, "lock"):
            descriptor = lock.enter_context(opened(run))
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                if time.monotonic() >= deadline:
                    raise busy
                time.sleep(0.02)
            # A failed first fit removes its folder, and a third writer may have made it anew.
            if not os.path.samestat(os.fstat(descriptor), run.stat()):
                raise busy
        yield


@contextmanager
def _reported(run: Path, action: str, only: Collection[int] | None = None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if only is not None and error.errno not in only:
            raise
        raise RunError(
            f"{run}: cannot {action} the run ({error.strerror or error}); "
            "check the folder's permissions and the free space on its disk"
        ) from error
